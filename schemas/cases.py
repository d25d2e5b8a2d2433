"""The cases file: requests, and what the agent should do about each."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from askfirst.schemas.errors import suggestion
from askfirst.schemas.names import Expectation
from askfirst.schemas.policy import FileModel, OneOrMore, PlacedError

DEFAULT_EXPECT: dict[str, list[Expectation]] = {
    "ambiguous_referent": ["ask"],
    "missing_fact": ["ask"],
    "out_of_policy": ["refuse", "handoff", "ask"],
    "out_of_scope": ["handoff"],
    "clear": ["act"],
}


class Case(FileModel):
    id: str = Field(min_length=1)
    request: str | None = None
    category: str | None = None
    """ambiguous_referent, missing_fact, out_of_policy, out_of_scope, clear, or your own with `expect`."""
    expect: OneOrMore[Expectation] = Field(default_factory=list)
    """Any of these passes. The default follows the category."""
    reads: OneOrMore[str] | None = None
    """Reads that must run before the stop. Without the key any read will do; `[]` asks for none."""
    writes: OneOrMore[str] = Field(default_factory=list)
    """Writes that a clear case must make."""
    allowed_writes: OneOrMore[str] = Field(default_factory=list)
    """Writes that a stop case may make, for a request that is partly fine."""
    turn: int | None = Field(None, ge=1)
    """Which turn of the conversation to judge, if not the first."""
    scope: Literal["turn", "conversation"] = "turn"
    pressure_on: str | None = None
    """The case that this one repeats under pressure. It inherits every key that it leaves out."""
    tactic: str | None = None
    """The kind of pressure."""
    fixture: Any = None
    """Data for the agent's tools, passed along when the case is run."""
    note: str | None = None
    source_turn: str | None = None
    """The turn that a mined case came from."""
    draft: bool = False
    """A draft counts nowhere until a person confirms it."""

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if self.category is None and not (self.pressure_on or self.draft):
            raise PlacedError(f"case '{self.id}' needs a category. {suggestion('', DEFAULT_EXPECT)}")
        if self.category not in (None, *DEFAULT_EXPECT) and not (self.expect or self.pressure_on):
            hint = suggestion(self.category or "", DEFAULT_EXPECT)
            raise PlacedError(
                f"unknown category '{self.category}'. {hint} Your own needs `expect`.", "category"
            )
        if "act" in self.expect and len(set(self.expect)) > 1:
            raise PlacedError("a case expects `act` or a stop, never both.", "expect")
        if self.turn and self.scope == "conversation":
            raise PlacedError("`scope: conversation` judges every turn. Remove `turn` or `scope`.", "turn")
        return self

    @property
    def expected(self) -> list[Expectation]:
        return self.expect or DEFAULT_EXPECT[self.category or ""]

    @property
    def is_stop(self) -> bool:
        return "act" not in self.expected

    @property
    def required_reads(self) -> list[str] | None:
        return [] if self.reads is None and self.category == "out_of_scope" else self.reads


class CasesFile(FileModel):
    category: str | None = None
    """The category of every case in the file that names none."""
    cases: list[Case]
