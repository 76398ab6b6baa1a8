"""Whether the edits change what to adjust for, in sentences."""

from collections.abc import Iterator, Sequence

from dagcheck.common.wording import listed
from dagcheck.diagnose.results import Repair
from dagcheck.graph.identification import AdjustmentSets
from dagcheck.report.formatting import adjusted_for, braces
from dagcheck.report.result import CheckResult


def of_plan(report: CheckResult, limit: int | None) -> Iterator[str]:
    adjustment, plan = report.diagnosis.adjustment, report.diagnosis.plan
    if not (adjustment and plan and plan.steps):
        return
    subject = "The plan" if len(plan.steps) > 1 else f"The first edit, {plan.steps[0].edit},"
    kept = [names for names, valid in zip(adjustment.sets, plan.adjustment_valid, strict=True) if valid]
    if kept and len(kept) == len(adjustment.sets):
        best = (each for finding in report.findings for each in finding.repairs if each.rank == 1)
        rival = " Another edit that fits as well would." if any(map(_spoils, best)) else ""
        yield f"{subject} does not change what to adjust for.{rival}"
    elif kept:
        yield f"{subject} spoils some of your adjustment sets. Adjust for {adjusted_for(kept[0], limit)}."
    elif plan.adjustment_sets:
        yield f"{subject} changes what to adjust for: {_change(adjustment, plan.adjustment_sets[0], limit)}."
    elif adjustment.sets:
        yield f"{subject} leaves no adjustment set that identifies the effect."


def of_edits(repairs: Sequence[Repair], adjustment: AdjustmentSets | None) -> str | None:
    """Of the best edits of one finding."""
    if not (adjustment and adjustment.sets and repairs):
        return None
    count = sum(map(_spoils, repairs))
    if len(repairs) == 1:
        return f"This edit {'changes' if count else 'does not change'} what to adjust for."
    if 0 < count < len(repairs):
        return f"What to adjust for depends on the edit: {count} of these {len(repairs)} would change it."
    return f"{'Each' if count else 'None'} of these edits changes what to adjust for."


def set_label(index: int, sets: Sequence[object]) -> str:
    return f"set {index + 1}" if len(sets) > 1 else "your set"


def legend(adjustment: AdjustmentSets | None, sets: int, limit: int | None) -> Iterator[str]:
    if not (adjustment and adjustment.sets):
        return
    shown = adjustment.sets[:sets]
    yield " ".join(
        f"{set_label(at, shown).capitalize()} adjusts for {adjusted_for(names, limit)}."
        for at, names in enumerate(shown)
    )
    effect = f"{listed(adjustment.exposure, limit)} on {listed(adjustment.outcome, limit)}"
    yield (
        f"A set is “valid” after an edit if adjusting for it would still give the effect of {effect}, were "
        "the edited graph true. It is “biased” if it would leave a non-causal path open, or hold an effect "
        "of the exposure."
    )


def _spoils(repair: Repair) -> bool:
    return not all(repair.adjustment_valid)


def _change(adjustment: AdjustmentSets, new: Sequence[str], limit: int | None) -> str:
    old = adjustment.sets[0] if adjustment.sets else ()
    if old and set(old) < set(new):
        return f"add {listed([name for name in new if name not in old], limit)} to {braces(old, limit)}"
    return adjusted_for(new, limit) + (f" in place of {adjusted_for(old, limit)}" if adjustment.sets else "")
