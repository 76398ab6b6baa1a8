"""The sentences about one statement, test or edit. `limit` caps a list of names; None shows them all."""

from dagcheck.diagnose.model import Repair
from dagcheck.report.records import Outcome
from dagcheck.report.text import decimal, finite, interval, listed, p_is
from dagcheck.statement import Statement

KINDS = {
    "pairs": "one minimal separator for each separable pair",
    "all-minimal": "every minimal separator of each separable pair",
    "basis": "each node against its predecessors jointly, given its parents",
    "shipley": "each non-adjacent pair, given the parents of both",
    "custom": "named by the user",
}
CORRECTIONS = {
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "bh": "Benjamini-Hochberg",
    "by": "Benjamini-Yekutieli",
    "none": "no correction",
}
NOTHING_IMPLIED = "your graph implies no independence among its observed variables, so nothing can be tested."
FRESH_DATA = "A repaired graph was chosen with these data, and needs fresh data to confirm it."
_SHAPES = {
    "curve": "They are related along a curve.",
    "spread": "One changes how widely the other varies.",
    "interaction": "How they are related changes with what is held fixed.",
    "categories": "One differs between the categories of the other.",
}


def notation(statement: Statement, limit: int | None = None) -> str:
    """The statement as `--test` takes it, if no list is cut."""
    parts = (statement.x, statement.y, statement.given)
    return str(Statement(*((listed(names, limit),) if names else () for names in parts)))


def claim(statement: Statement, limit: int | None = None) -> str:
    x, y = listed(statement.x, limit), listed(statement.y, limit)
    if len(statement.x) == len(statement.y) == 1:
        pair = f"{x} and {y} are unrelated"
    else:
        pair = f"{x} {'is' if len(statement.x) == 1 else 'are'} unrelated to {y}"
    given = f" given {listed(statement.given, limit)}" if statement.given else ""
    return f"Your graph says {pair}{given}."


def shape(outcome: Outcome) -> str:
    """How the two sides of a rejected statement are related."""
    statement, result = outcome.statement, outcome.result
    effect = finite(result.effect)
    if result.shape == "trend" and effect and len(statement.x) == len(statement.y) == 1:
        return "They rise together." if effect > 0 else "One falls as the other rises."
    return _SHAPES.get(result.shape or "", "The data show that they are related.")


def effect(outcome: Outcome) -> str:
    """The effect with its interval, or nothing if the engine gives none."""
    size, bounds = finite(outcome.result.effect), outcome.result.effect_interval
    if size is None:
        return ""
    return f"{decimal(size)} {interval(bounds)}" if bounds else decimal(size)


def evidence(outcome: Outcome) -> list[str]:
    size = effect(outcome)
    parts = [f"effect {size}"] if size else []
    if outcome.p_adjusted is not None:
        parts.append(f"adjusted {p_is(outcome.p_adjusted)}")
    lost = f" ({outcome.rows_lost:,} lost)" if outcome.rows_lost else ""
    return [*parts, f"n = {outcome.result.n:,}{lost}"]


def edit(repair: Repair) -> str:
    edge = " ".join(repair.edge)
    return f"add {edge}" if repair.action == "add" else f"reverse to {edge}"


def sentence(fragment: str) -> str:
    """End a reason or a note with a full stop. It may start with a name, so its case is kept."""
    return fragment if fragment.endswith((".", "?", "!")) else f"{fragment}."


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
