"""Adjustment sets, instruments and what else to measure, in words. They need no data."""

from collections.abc import Iterator

from dagcheck.common.wording import counted, listed
from dagcheck.graph.graph import Graph
from dagcheck.graph.identification import AdjustmentSets, Instrument, OwnSet
from dagcheck.graph.instruments import worth_measuring
from dagcheck.graph.separation import Nodes
from dagcheck.graph.tetrads import would_help
from dagcheck.report.formatting import braces, few

BRIEF = 20  # names in a list
WEAK_INSTRUMENT = 10  # the rule of thumb of Staiger and Stock (1997)
_PROBLEMS = {
    "latent": "it holds what was not measured: {names}",
    "mediator": "it holds a mediator, and so blocks part of the effect: {names}",
    "effect": "it holds an effect of the outcome or of a mediator: {names}",
    "collider": "holding {names} fixed opens a collider on the path {path}",
    "open_path": "it leaves the path {path} open",
    "unidentified": "no set can identify this effect",
}


def adjustment(found: AdjustmentSets, limit: int | None) -> Iterator[str]:
    effect = f"the effect of {listed(found.exposure, limit)} on {listed(found.outcome, limit)}"
    own, others = found.adjusted, ", among others" if found.truncated else ""
    if own and own.valid:
        yield f"For {effect}, your own adjustment set {braces(own.names, limit)} is valid in your graph."
    elif own:
        yield f"For {effect}, your own adjustment set {braces(own.names, limit)} fails: {_why(own, limit)}."
        if found.sets:
            yield f"Complete it to {_either(found.sets, limit)}{others}."
        elif own.instead == ((),):
            yield "No set that holds it works. This effect needs no adjustment."
        elif own.instead:
            yield f"No set that holds it works. Adjust for {_either(own.instead, limit)} instead."
        else:
            yield "No other set works either."
    elif not found.sets:
        yield f"In your graph, no adjustment set identifies {effect}."
    elif found.sets == ((),):
        yield f"In your graph, {effect} needs no adjustment."
    else:
        yield f"For {effect}, your graph says to adjust for {_either(found.sets, limit)}{others}."
    # In a short summary they earn their line only where adjustment fails.
    if found.instruments and not (found.sets and limit and limit <= BRIEF):
        best_first = sorted(found.instruments, key=lambda each: -(each.first_stage_f or 0))
        named = listed([_instrument(each, limit) for each in best_first], few(limit), "; ")
        yield f"{'An instrument' if len(best_first) == 1 else 'Instruments'} in your graph: {named}."


def _either(sets: tuple[Nodes, ...], limit: int | None) -> str:
    return listed([braces(names, limit) for names in sets], few(limit), " or ")


def _why(own: OwnSet, limit: int | None) -> str:
    return _PROBLEMS[str(own.problem)].format(names=listed(own.variables, limit), path=" ".join(own.path))


def _instrument(each: Instrument, limit: int | None) -> str:
    text = each.instrument + (f" given {braces(each.given, limit)}" if each.given else "")
    if (strength := each.first_stage_f) is None:
        return text
    return f"{text} (first-stage F {strength:,.1f}{', weak' if strength < WEAK_INSTRUMENT else ''})"


def to_measure(graph: Graph, limit: int | None) -> str:
    """For a graph that implies nothing."""
    if would_help(graph):
        return "If the relations to the latent nodes are linear, --statements tetrads has something to test."
    if gains := worth_measuring(graph):
        named = [f"{node} ({counted(gain, 'statement')})" for node, gain in gains.items()]
        return f"Measuring one of these would give something to test: {listed(named, limit)}."
    cause = graph.exposure[0] if graph.exposure else "one node"
    return (
        f"To have something to test, measure a cause of {cause} that acts on nothing else (an instrument), "
        "or a mediator that carries all of one edge."
    )
