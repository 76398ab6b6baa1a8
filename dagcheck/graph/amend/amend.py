"""An edited graph as the user's own text.

First what has gone is cut out, and then what is missing is added, including whatever a cut took with it.
No step relies on knowing the format: each is a guess, which counts only if the reader confirms it.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from dagcheck.errors import DagcheckError, GraphError
from dagcheck.graph.amend import additions, cuts
from dagcheck.graph.amend.facts import Fact, facts_of
from dagcheck.graph.graph import Graph
from dagcheck.graph.read import graph_from_text
from dagcheck.graph.write import is_dot

_MOST_GUESSES = 60  # for one step
_RESTORABLE = ("edge", "node", "role", "position")
_OPTIONAL = ("role", "position")
_ROUNDS = 3


def amended_text(original: Graph, edited: Graph) -> str:
    return text_in_place(original, edited) or text_afresh(original, edited)


def text_in_place(original: Graph, edited: Graph) -> str | None:
    """None if the text cannot take the edits. Roles are left out of a format that has no place for them."""
    written = _read(original.text or "", original)
    if written is None:
        return None
    # The graphs may have more than the text says, such as roles from the command line.
    before, after = facts_of(original), facts_of(edited)
    if any(fact[0] == "edge" for fact in before - after - facts_of(written)):
        return None  # the check knows that edge by other names, as with a lag or a censored time
    wanted = facts_of(written) - (before - after) | (after - before)
    wanted |= {("node", end) for fact in wanted if fact[0] == "edge" for end in fact[1::2]}
    graph: Graph | None = written
    for _ in range(_ROUNDS):
        for kind in _RESTORABLE:
            while graph and (unwanted := [fact for fact in facts_of(graph) - wanted if fact[0] == kind]):
                graph = _without(graph, min(sorted(unwanted), key=_is_covariance), wanted)
        graph = graph and _completed(graph, wanted)
        if graph and all(fact[0] in _OPTIONAL and fact in wanted for fact in facts_of(graph) ^ wanted):
            return graph.text
    return None


def text_afresh(original: Graph, edited: Graph) -> str:
    """As DOT or formulas if the original was, and otherwise as dagitty."""
    text = original.text or ""
    formulas = "".join(f"{additions.formula(edge, edited)}\n" for edge in edited.edges())
    afresh = (
        edited.to_dot()
        if is_dot(text)
        else formulas
        if "~" in text and _read(formulas, edited) == edited
        else edited.to_dagitty()
    )
    if original.groups or (original.linear and afresh is not formulas):
        raise GraphError(
            "The edits cannot be written into your formulas without losing their random effects or factors, "
            "which would change the tests. Make them in the text yourself."
        )
    return afresh


def _without(graph: Graph, unwanted: Fact, wanted: set[Fact]) -> Graph | None:
    """After the cut that takes the least besides."""
    before, best, least = facts_of(graph), None, 0
    for cut in _readings(cuts.guesses(graph, unwanted), graph):
        after = facts_of(cut)
        lost = {fact for fact in wanted & (before - after) if fact[0] != "node"}
        brought = {
            fact for fact in after - before - wanted if _is_covariance(unwanted) or not _is_covariance(fact)
        }
        if unwanted in after or brought or any(fact[0] not in _RESTORABLE for fact in lost):
            continue
        if not lost:
            return cut
        if best is None or len(lost) < least:
            best, least = cut, len(lost)
    return best


def _completed(graph: Graph, wanted: set[Fact]) -> Graph | None:
    if not (missing := wanted - facts_of(graph)):
        return graph
    nearly = None
    for attempt in _readings(additions.guesses(graph, missing), graph):
        if not (different := facts_of(attempt) ^ wanted):
            return attempt
        if not nearly and all(
            fact[0] in _OPTIONAL if fact in missing else _is_covariance(fact) for fact in different
        ):
            nearly = attempt
    return nearly


def _is_covariance(fact: Fact) -> bool:
    """lavaan adds and drops these by itself as other edges change, which the next step puts right."""
    return fact[0] == "edge" and fact[2] == "<->"


def _readings(texts: Iterator[str], original: Graph) -> Iterator[Graph]:
    seen: set[str] = set()
    for text in islice((text for text in texts if text not in seen), _MOST_GUESSES):
        seen.add(text)
        if graph := _read(text, original):
            yield graph


def _read(text: str, original: Graph) -> Graph | None:
    """In `b ~ a*c`, `a` is a variable if it is one of the original's."""
    with suppress(DagcheckError):
        return graph_from_text(text).given_columns(original.nodes)
    return None
