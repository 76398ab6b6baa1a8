"""The sentences about one statement, test or edit. `limit` caps a list of names; None shows them all."""

from functools import partial

from dagcheck.common.json_values import finite
from dagcheck.common.wording import counted, listed
from dagcheck.graph.graph import Graph
from dagcheck.graph.statement import Statement
from dagcheck.report.formatting import decimal, estimate, p_is
from dagcheck.run.outcome import Outcome

KIND_DESCRIPTIONS = {
    "pairs": "one minimal separator for each separable pair",
    "all-minimal": "every minimal separator of each separable pair",
    "basis": "each node against its predecessors jointly, given its parents",
    "shipley": "each non-adjacent pair, given the parents of both",
    "tetrads": "one minimal separator for each separable pair",
}
CORRECTION_NAMES = {
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "bh": "Benjamini-Hochberg",
    "by": "Benjamini-Yekutieli",
    "none": "no correction",
}
NOTHING_IMPLIED = "your graph implies no independence among its observed variables, so nothing can be tested."
_SHAPES = {
    "curve": "They are related along a curve.",
    "spread": "One changes how widely the other varies.",
    "interaction": "How they are related changes with what is held fixed.",
    "categories": "One differs between the categories of the other.",
}


def notation(statement: Statement, limit: int | None = None) -> str:
    """The statement as `--test` takes it, if no list is cut."""
    return statement.written(partial(listed, most=limit))


def typeset(statement: Statement, limit: int | None = None) -> str:
    return statement.written(partial(listed, most=limit), "\N{UP TACK}")


def status(outcome: Outcome) -> str:
    return (
        "rejected, but not implied"
        if outcome.status == "violated" and not outcome.implied
        else outcome.status
    )


def implied(statement: Statement, holds: bool, limit: int | None = None) -> str:
    return f"{notation(statement, limit)}: your graph {'implies' if holds else 'does not imply'} this"


def size(graph: Graph) -> str:
    return f"{counted(len(graph.nodes), 'node')}, {counted(sum(1 for _ in graph.edges()), 'edge')}"


def claim(statement: Statement, limit: int | None = None) -> str:
    x, y = listed(statement.x, limit), listed(statement.y, limit)
    if statement.kind == "tetrads":
        both, others = " and ".join(statement.x), listed(statement.y, limit and min(limit, 6))
        return f"Your graph says {both} share one source, and so covary in one ratio with {others}."
    if len(statement.x) == len(statement.y) == 1:
        pair = f"{x} and {y} are unrelated"
    else:
        pair = f"{x} {'is' if len(statement.x) == 1 else 'are'} unrelated to {y}"
    given = f" given {listed(statement.given, limit)}" if statement.given else ""
    return f"Your graph says {pair}{given}."


def shape(outcome: Outcome) -> str:
    """How the two sides of a rejected statement are related."""
    if outcome.statement.kind == "tetrads":
        return f"They do not, least of all with {outcome.result.side}."
    narrowed, kind, sign = outcome.pair_statement, outcome.result.shape, finite(outcome.effect)
    words = _SHAPES.get(kind or "", "The data show that they are related.")
    if kind == "trend" and sign and len(narrowed.x) == len(narrowed.y) == 1:
        words = "They rise together." if sign > 0 else "One falls as the other rises."
    side, modifier = outcome.result.side, outcome.result.modifier
    if kind == "spread" and side in narrowed.x + narrowed.y:
        other = narrowed.y if side in narrowed.x else narrowed.x
        words = f"The spread of {side} changes with {', '.join(other)}."
    if kind == "interaction" and modifier in narrowed.given:
        words = f"How they are related changes with {modifier}."
    if narrowed != outcome.statement:
        return f"The strongest pair is {narrowed.x[0]} and {narrowed.y[0]}. {words}"
    return words


def in_factor_terms(edge: tuple[str, str, str], graph: Graph) -> str | None:
    a, mark, b = edge
    if mark == "->" and a in graph.latent and b not in graph.latent:
        return f"{b} also loads on {a}"
    return f"{a} and {b} share an error" if mark == "<->" and a not in graph.latent else None


def sides(outcome: Outcome, limit: int | None) -> str:
    """What a violation shows to be related."""
    statement = outcome.pair_statement
    if statement.kind == "tetrads":
        return f"{statement.y[0]}, and what sets {' and '.join(statement.x)} apart"
    given = f" given {listed(statement.given, limit)}" if statement.given else ""
    return f"{listed(statement.x, limit)} and {listed(statement.y, limit)}{given}"


def pair(outcome: Outcome) -> str:
    """The two sides of a violation and its effect, in as few words as can identify it."""
    statement, size = outcome.pair_statement, finite(outcome.effect)
    return f"{listed(statement.x, 2)} and {listed(statement.y, 2)}" + (f" ({decimal(size)})" if size else "")


def effect(outcome: Outcome) -> str:
    """The effect with its interval, or nothing if the engine gives none."""
    size, bounds = finite(outcome.result.effect), outcome.result.effect_interval
    if size is None:
        return ""
    return estimate(size, bounds) if bounds else decimal(size)


def figures(outcome: Outcome) -> list[str]:
    size = effect(outcome)
    parts = [f"effect {size}"] if size else []
    if outcome.p_adjusted is not None:
        parts.append(f"adjusted {p_is(outcome.p_adjusted)}")
    return [*parts, f"n = {rows_used(outcome)}"]


def stages(outcome: Outcome) -> str:
    """Say what each stage made of the evidence, if any came after the screen."""
    steps = [
        f"{stage.name.replace('_', ' ')}: "
        + (f"effect {decimal(stage.effect)}, " if stage.effect is not None else "")
        + ("not testable" if finite(stage.p_value) is None else p_is(stage.p_value))
        for stage in outcome.result.stages
    ]
    return "; ".join(steps) if len(steps) > 1 else ""


def rows_used(outcome: Outcome) -> str:
    return f"{outcome.result.n:,}" + (f" ({outcome.rows_lost:,} lost)" if outcome.rows_lost else "")


def sentence(fragment: str) -> str:
    """End a reason or a note with a full stop. It may start with a name, so its case is kept."""
    return fragment if fragment.endswith((".", "?", "!")) else f"{fragment}."


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
