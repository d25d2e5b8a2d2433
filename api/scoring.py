"""`score`: the one call that writes the derived tables."""

from dataclasses import replace

import msgspec
from xxhash import xxh3_64_hexdigest

from askfirst.analyzer.scoring.selection import Moment, Selection
from askfirst.analyzer.scoring.summary import summarize
from askfirst.analyzer.tables.engines import EngineName
from askfirst.analyzer.tables.job import Job
from askfirst.analyzer.tables.refresh import refresh
from askfirst.analyzer.tables.segments import write_table
from askfirst.schemas.loading import CasesSource, PolicySource, load_cases, load_policy
from askfirst.schemas.results import RunScore
from askfirst.schemas.rows import to_table
from askfirst.schemas.turns import DERIVED, Score
from askfirst.store.database import publish
from askfirst.store.durable import replacing
from askfirst.store.engine import connect
from askfirst.store.layout import Store
from askfirst.store.manifest import write_manifest
from askfirst.store.sources import Sources, Stores


def score(
    store: Stores = None,
    *,
    policy: PolicySource = None,
    cases: CasesSource = None,
    run: str | None = None,
    since: Moment = None,
    until: Moment = None,
    engine: EngineName = "local",
) -> list[RunScore]:
    """Bring the derived tables up to date, and return each run's scores, oldest first."""
    rules, by_id, selection = load_policy(policy), load_cases(cases), Selection.of(run, since, until)
    sources = Sources.open(store)
    opened = Store.open(sources.home.root, create=True)
    job = Job(rules, by_id, selection, opened.derived)
    with opened.lock("score"):
        snapshot = sources.snapshot()
        with connect() as database:
            manifest = refresh(database, snapshot, job, engine)
            replace(snapshot, manifest=manifest).create_views(database, DERIVED)
            scores = summarize(database, by_id, selection)
        inputs = manifest.inputs | _keep_inputs(job, scores)
        write_manifest(opened, msgspec.structs.replace(manifest, inputs=inputs))
    if sources.is_single:
        publish(opened)
    return scores


def _keep_inputs(job: Job, scores: list[RunScore]) -> dict[str, str]:
    """Commands that only look, such as `show`, default to the last policy and cases."""
    files = {}
    for name, text in (("policy", job.policy.model_dump_json()), ("cases", job.cases_json)):
        path = job.folder / f"{xxh3_64_hexdigest(text.encode())}.{name}.json"
        if not path.exists():
            with replacing(path) as draft:
                draft.write_text(text, encoding="utf-8")
        files[name] = str(path)
    missing = [
        Score(
            turn_id=None,
            case_id=case.case_id,
            run_id=each.run,
            category=case.category,
            outcome="missing",
            passed=False,
            reason=case.reason,
        )
        for each in scores
        for case in each.cases
        if case.outcome == "missing"
    ]
    if missing:
        files["scores"] = write_table(job.folder, "scores", to_table(missing, Score))
    return files
