"""One engine's family of tests: its statements, and the level at which they go through the stages."""

import shlex
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import islice, product

from dagcheck.data.dataset import Dataset
from dagcheck.errors import Untestable
from dagcheck.graph.graph import Graph
from dagcheck.graph.separation import Separation
from dagcheck.graph.statement import Statement, Tetrads
from dagcheck.graph.tetrads import implies_tetrads, tetrads_to_test
from dagcheck.run.outcome import Outcome
from dagcheck.run.runner import SMALL_PVALUE, Runner
from dagcheck.run.settings import Settings
from dagcheck.run.status import judge
from dagcheck.run.tetrads import tetrad_results
from dagcheck.stats.correction import critical_value, strictest_level
from dagcheck.stats.result import CIResult, deciding_pvalue

# A pair can have exponentially many separators, so the search for a stand-in is bounded.
SEPARATORS_LISTED = 64
SEPARATORS_TRIED = 8


def run_family(
    graph: Graph, statements: Sequence[Statement], label: str, runner: Runner, settings: Settings
) -> list[Outcome]:
    """An outcome for each statement. A stand-in follows the statement that it replaces. Tetrads come last."""
    separation = Separation(graph)
    custom = settings.statements == "custom"
    stand_ins: dict[Statement, list[Statement]] = {}
    family = [statement for statement in statements if statement.kind == "independence"]
    groups = [each for each in statements if isinstance(each, Tetrads)]
    if not custom:
        groups = list(tetrads_to_test(graph, settings.statements))
        stand_ins = _stand_ins(separation, dict(zip(family, runner.run(family), strict=True)), runner)
        family = [member for statement in family for member in (statement, *stand_ins.get(statement, ()))]
    replaced = {new: old for old, news in stand_ins.items() for new in news}
    results = _through_stages(family, tetrad_results(groups, runner), runner, settings)
    if column := runner.design.undeclared_counts:
        why = f"the rows only list combinations of levels. To count them, pass --counts {shlex.quote(column)}"
        results = [CIResult.skip(Untestable(why), result.n) for result in results]
    rows_lost = _rows_lost(runner.data, [*family, *(Statement(group.x, ()) for group in groups)])
    implied = [not custom or separation.implies(statement) for statement in family]
    implied += [not custom or implies_tetrads(graph, group) for group in groups]
    return [
        Outcome(
            statement,
            label,
            status,
            result,
            p_value=None if result.skipped else deciding_pvalue(result),
            p_adjusted=None if result.skipped else p_adjusted,
            rows_lost=rows_lost[at],
            implied=implied[at],
            replaces=replaced.get(statement),
        )
        for at, (statement, (status, result, p_adjusted)) in enumerate(
            zip([*family, *groups], judge(results, settings.correction, settings.alpha), strict=True)
        )
    ]


def _through_stages(
    family: Sequence[Statement], final: list[CIResult], runner: Runner, settings: Settings
) -> list[CIResult]:
    """Run the stages at the level that rejections must meet. The `final` results only join the family.

    Most stages raise p-values, and then one round is enough. But a skip shrinks the family, and a second test
    can add a rejection, after which the others face a looser level.
    """
    read_as_such = settings.correction == "none" or settings.statements == "shipley"
    least = (
        SMALL_PVALUE
        if read_as_such
        else strictest_level(len(family) + len(final), settings.correction, settings.alpha)
    )
    results, level = runner.run(family), 0.0
    while True:
        pvalues = [(result.unadjusted or result).pvalue for result in results + final]
        if (critical := max(critical_value(pvalues, settings.correction, settings.alpha), least)) <= level:
            break
        results, level = runner.run(family, critical, asking=False), critical
    # Once the graph is contradicted, no question can change the verdict.
    rejected = critical_value(
        [deciding_pvalue(each) for each in results + final], settings.correction, settings.alpha
    )
    if any(result.doubt for result in results) and (read_as_such or not rejected):
        results = runner.run(family, level)
    return results + final


def _stand_ins(
    separation: Separation, results: Mapping[Statement, CIResult], runner: Runner
) -> dict[Statement, list[Statement]]:
    """Where a conditioning set fixes one of the variables, the same pairs under other separators."""
    vacuous = [statement for statement, result in results.items() if result.determined and statement.given]
    if not vacuous:
        return {}
    covered = {
        frozenset(pair) for s, result in results.items() if not result.skipped for pair in product(s.x, s.y)
    }
    searches: dict[frozenset[str], tuple[Statement, list[Statement]]] = {}
    for statement in vacuous:
        for x, y in product(statement.x, statement.y):
            if (pair := frozenset((x, y))) not in covered and pair not in searches:
                searches[pair] = (statement, _alternatives(separation, x, y, statement))
    found: dict[Statement, list[Statement]] = {}
    pending = list(searches.values())
    while pending := [(statement, options) for statement, options in pending if options]:
        tried = runner.run([options[0] for _, options in pending])
        for (statement, options), result in zip(pending, tried, strict=True):
            if result.skipped:
                del options[0]
            else:
                found.setdefault(statement, []).append(options[0])
                options.clear()
    return found


def _alternatives(separation: Separation, x: str, y: str, vacuous: Statement) -> list[Statement]:
    """The pair's other statements, starting with the separators that are least like the vacuous one."""
    fixing = set(vacuous.given)
    separators = sorted(
        islice(separation.separators(x, y), SEPARATORS_LISTED),
        key=lambda given: (len(fixing.intersection(given)), len(given), given),
    )
    options = (Statement((x,), (y,), given) for given in separators)
    return [option for option in options if option.canonical() != vacuous.canonical()][:SEPARATORS_TRIED]


def _rows_lost(data: Dataset, statements: Sequence[Statement]) -> list[int]:
    gappy = frozenset(name for name, variable in data.variables.items() if not variable.observed.all())

    @cache
    def complete(names: frozenset[str]) -> int:
        return data.design.people(data.complete(names))

    return [complete(frozenset()) - complete(gappy.intersection(s.names)) for s in statements]
