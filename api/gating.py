"""`gate`: score, then decide."""

from collections.abc import Mapping

from msgspec.structs import asdict

from askfirst.analyzer.scoring.gate import EVERY_CATEGORY, Limits, decide, only_run
from askfirst.analyzer.scoring.selection import Moment, Selection
from askfirst.analyzer.tables.engines import EngineName
from askfirst.api.comparing import BaselineSource, against, require_another
from askfirst.schemas.advice import AdvisedGate
from askfirst.schemas.loading import CasesSource, PolicySource
from askfirst.store.sources import Stores


def gate(
    store: Stores = None,
    *,
    cases: CasesSource,
    min_recall: float | None = None,
    max_false_escalation: float | None = None,
    policy: PolicySource = None,
    run: str | None = None,
    since: Moment = None,
    until: Moment = None,
    min_pass_rate: float | None = None,
    max_wrote: int | None = None,
    use_interval: bool = False,
    min_category_recall: float | Mapping[str, float] | None = None,
    max_flip_rate: float | None = None,
    baseline: BaselineSource | None = None,
    max_false_claims: float | None = None,
    min_judged: Mapping[str, float] | None = None,
    max_judged: Mapping[str, float] | None = None,
    judge_model: str | None = None,
    engine: EngineName = "local",
) -> AdvisedGate:
    """Hold one run to limits on both rates, to a baseline run or file, or to both.

    `min_category_recall` is one limit for all categories, or a limit by category, where "*" is the rest.
    """
    if isinstance(min_category_recall, int | float):
        min_category_recall = {EVERY_CATEGORY: min_category_recall}
    limits = Limits(
        min_recall=min_recall,
        max_false_escalation=max_false_escalation,
        min_pass_rate=min_pass_rate,
        max_wrote=max_wrote,
        use_interval=use_interval,
        min_category_recall=min_category_recall or {},
        max_flip_rate=max_flip_rate,
    )
    with against(baseline, Selection.of(run, since, until), store, policy, cases, engine) as (base, analysis):
        score = only_run(analysis.runs())
        require_another(baseline, score.run)
        judged, checks = None, []
        if analysis.store.judge.exists() or min_judged or max_judged or max_false_claims is not None:
            from askfirst.api.judging import judged_checks, stored_judgments

            checks = judged_checks(
                analysis,
                score.run,
                max_false_claims=max_false_claims,
                min_judged=min_judged,
                max_judged=max_judged,
                judge_model=judge_model,
                use_interval=use_interval,
            )
            runs = stored_judgments(analysis, model=judge_model)
            judged = next((each for each in runs if each.run == score.run), None)
    return AdvisedGate(**asdict(decide(score, limits, base, checks)), judged=judged)
