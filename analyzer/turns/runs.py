"""A run: one stretch of an agent's work, with its sub-agents folded in."""

from collections.abc import Iterator
from itertools import tee

from msgspec import Struct

from askfirst.analyzer.dialects.base import Dialect
from askfirst.analyzer.records import Attributes, Record
from askfirst.analyzer.steps import AgentRun, ModelCall, Part, Step


class Labels(Struct, gc=False):
    conversation: str | None = None
    case: str | None = None
    run: str | None = None


class Entry(Struct, gc=False):
    """A step, and where it was found."""

    at: int
    step: Step
    record: Record
    dialect: Dialect
    inside: "Entry | None" = None  # the tool run around it
    # What a tool run holds:
    delegate: str | None = None  # an agent
    holds_run: bool = False  # a run, which may be a mere model call
    effect: str | None = None  # a span that changed something
    _history: Iterator[Part] | None = None

    def history(self) -> Iterator[Part]:
        """A model call's input, newest first. However often it is asked for, it is read once."""
        self._history, again = tee(self._history or self.dialect.history(self.record))
        return again


class Run(Struct, gc=False):
    record: Record  # the agent's span or, with none, the outermost record
    dialect: Dialect
    opening: AgentRun | None
    attributes: list[Attributes]  # of its records, the most telling first
    labels: Labels
    entries: list[Entry] = []
    dropped: bool = False
    is_orphan: bool = False  # a span above it is absent

    def absorb(self, other: "Run") -> None:
        self.entries += other.entries
        self.attributes += other.attributes
        self.dropped |= other.dropped

    def model_call(self, *, last: bool = False) -> Entry | None:
        """The first or last by the run's own agents, as opposed to a sub-agent inside a tool."""
        for entry in reversed(self.entries) if last else self.entries:
            if type(entry.step) is ModelCall and entry.inside is None:
                return entry
        return None

    def last_agent(self) -> Entry | None:
        """The last of the run's own agents that has a span inside the run's."""
        for entry in reversed(self.entries):
            if type(entry.step) is AgentRun and entry.inside is None:
                return entry
        return None

    def before_any_model_call(self) -> list[Entry]:
        for index, entry in enumerate(self.entries):
            if type(entry.step) is ModelCall:
                return self.entries[:index]
        return self.entries[:]
