"""Choosing the follow-up tests that could refute an edited graph, with few new conditioning sets."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from dagcheck.diagnose.repair.edits import Edit, Hypothesis, Sides, pair_sides
from dagcheck.diagnose.repair.followup_tests import FollowUpTests
from dagcheck.diagnose.repair.open_paths import StatementIndex, Walks
from dagcheck.graph.graph import Graph
from dagcheck.graph.separation import Nodes, members
from dagcheck.graph.statement import Statement
from dagcheck.graph.traversal import reach

MAX_PAIRS = 60  # the strongest violated pairs, followed up under one hypothesis
CANDIDATE_PRICE = 0.01  # of weighing one statement that could be tested
MAX_POOLED = 12  # rivals whose separators are tried in one pooled conditioning set
EXTRA_GIVEN = 4  # by how many nodes pooling may enlarge a set, since power falls with its size


def implied_afresh(hypothesis: Hypothesis, followups: FollowUpTests) -> list[Statement]:
    """What the edited graph says about the pairs that were violated, and about those around its edits.

    The first must come apart under the new separators. The second tell the directions of an edge apart.
    """
    graph = hypothesis.graph
    violated = followups.suspicious_pairs()[:MAX_PAIRS]
    needed = list(dict.fromkeys([*violated, *_pairs_across(hypothesis.base, hypothesis.edits)]))
    ends = {node for edit in hypothesis.edits for node in edit.pair}.intersection(graph.observed)
    nearby = sorted(set(_pairs(ends, graph.observed)).difference(needed)) if followups.fast else []

    known = _implied(hypothesis, [s for pair in needed + nearby for s in followups.tested(pair)])
    settled = {(s.x, s.y) for s in known}
    new = _sharing_sets(hypothesis, [pair for pair in needed if pair not in settled], followups)
    # For a fast engine, further pairs cost little under a conditioning set that is being fitted anyway.
    sets = list(dict.fromkeys(statement.given for statement in new))
    riders = _implied(hypothesis, _statements([p for p in nearby if p not in settled], sets, followups))
    return known + new + list({(s.x, s.y): s for s in riders}.values())


def against_rivals(
    pair: Sides, context: Walks, rivals: Sequence[Edit], followups: FollowUpTests
) -> Statement | None:
    """An open question about the pair that many of the rival edits answer with independence."""
    if followups.exhausted:
        return None
    hypothesis = context.hypothesis
    tested = followups.tested(pair)
    known = Walks(hypothesis, StatementIndex(tested))
    answered = {edit: [tested[i] for i in members(known.after(edit))] for edit in rivals}
    for statements in answered.values():
        if suspects := sorted(followups.suspects.intersection(statements)):
            return suspects[0]
    unasked = [edit for edit in rivals if not answered[edit]]
    separators: list[Nodes] = []
    for edit in unasked:
        given = hypothesis.plus(edit).separation.separator(pair[0][0], pair[1][0])
        if given is not None and given not in separators and not followups.tried(Statement(*pair, given)):
            separators.append(given)
        if len(separators) == MAX_POOLED:
            break
    if not separators:
        return None

    def covered(given: Nodes) -> int:
        walks = Walks(hypothesis, StatementIndex([Statement(*pair, given)]))
        return sum(walks.after(edit) for edit in unasked)

    best, largest = separators[0], len(separators[0]) + EXTRA_GIVEN
    reached = covered(best)
    for given in separators[1:]:
        pooled = tuple(sorted({*best, *given}))
        if len(pooled) > largest or followups.tried(Statement(*pair, pooled)):
            continue
        if (count := covered(pooled)) > reached:
            best, reached = pooled, count
    return Statement(*pair, best)


def _sharing_sets(
    hypothesis: Hypothesis, pairs: Sequence[Sides], followups: FollowUpTests
) -> list[Statement]:
    """One implied statement for each pair that has one, from a greedy cover by conditioning sets."""
    graph, observed = hypothesis.graph, set(hypothesis.graph.observed)
    own = {pair: hypothesis.separation.separator(pair[0][0], pair[1][0]) for pair in pairs}
    pairs = [pair for pair in pairs if own[pair] is not None]
    sets = {given for given in own.values() if given is not None}
    sets.update(tuple(sorted(graph.parents[node] & observed)) for x, y in pairs for node in x + y)
    options = _implied(hypothesis, _statements(pairs, sorted(sets), followups))
    chosen: list[Statement] = []
    while options:
        by_set: dict[Nodes, list[Statement]] = {}
        for statement in options:
            by_set.setdefault(statement.given, []).append(statement)
        taken = by_set[min(by_set, key=lambda given: (-len(by_set[given]), len(given), given))]
        chosen += taken
        done = {(s.x, s.y) for s in taken}
        options = [s for s in options if (s.x, s.y) not in done]
    return chosen


def _statements(pairs: Sequence[Sides], sets: Sequence[Nodes], followups: FollowUpTests) -> list[Statement]:
    followups.spend(CANDIDATE_PRICE * len(pairs) * len(sets))
    statements = (
        Statement(x, y, given) for (x, y), given in product(pairs, sets) if set(x + y).isdisjoint(given)
    )
    return [statement for statement in statements if not followups.tried(statement)]


def _implied(hypothesis: Hypothesis, statements: list[Statement]) -> list[Statement]:
    return [statements[i] for i in members(Walks(hypothesis, StatementIndex(statements)).implied)]


def _pairs(first: Iterable[str], second: Iterable[str]) -> list[Sides]:
    return sorted({pair_sides(a, b) for a, b in product(first, second) if a != b})


def _pairs_across(graph: Graph, edits: Iterable[Edit]) -> Iterator[Sides]:
    """One end of an edit with each neighbour of its other end, looking through unobserved nodes."""
    observed = set(graph.observed)

    def beside(node: str) -> set[str]:
        return (reach(graph.neighbours, {node}, stop_at=observed) - {node}) & observed

    for edit in edits:
        for end, other in (edit.pair, edit.pair[::-1]):
            yield from _pairs([end] if end in observed else beside(end), beside(other))
