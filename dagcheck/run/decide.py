"""One engine's family of tests: screen, correct, confirm what would accuse, and correct again."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import islice, product

import numpy as np

from dagcheck.data.dataset import Dataset
from dagcheck.graph.graph import Graph
from dagcheck.graph.separation import Separation
from dagcheck.graph.statement import Statement
from dagcheck.graph.tetrads import tetrads_to_test
from dagcheck.run.outcome import Outcome, Status
from dagcheck.run.runner import SMALL_PVALUE, Runner
from dagcheck.run.settings import Settings
from dagcheck.run.tetrads import tetrad_results
from dagcheck.stats.correction import adjust, critical_value
from dagcheck.stats.result import CIResult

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
    family, results = list(statements), runner.run(statements)
    if not custom and (stand_ins := _stand_ins(separation, dict(zip(family, results, strict=True)), runner)):
        family = [member for statement in statements for member in (statement, *stand_ins.get(statement, ()))]
        results = runner.run(family)
    replaced = {new: old for old, news in stand_ins.items() for new in news}
    groups = tetrads_to_test(graph, settings.statements)
    results = _confirmed(family, results, tetrad_results(groups, runner), runner, settings)
    rows_lost = _rows_lost(runner.data, [*family, *(Statement(group.x, ()) for group in groups)])
    family += groups

    deciding = [deciding_pvalue(result) for result in results]
    adjusted = adjust(deciding, settings.correction).tolist()
    detected = (adjust([result.pvalue for result in results], settings.correction) <= settings.alpha).tolist()
    return [
        Outcome(
            statement,
            label,
            _status(result, adjusted[i] <= settings.alpha, detected[i]),
            result,
            p_value=None if result.skipped else deciding[i],
            p_adjusted=None if result.skipped else adjusted[i],
            rows_lost=rows_lost[i],
            implied=not custom or separation.implies(statement),
            replaces=replaced.get(statement),
        )
        for i, (statement, result) in enumerate(zip(family, results, strict=True))
    ]


def _confirmed(
    family: Sequence[Statement],
    results: list[CIResult],
    final: list[CIResult],
    runner: Runner,
    settings: Settings,
) -> list[CIResult]:
    """Confirm every result that would be violated or tolerated. The `final` ones only join the family.

    Confirmed p-values only rise, which lowers the critical value, so one round is enough. The exception is
    a confirmation that ends in a skip: the family shrinks, and the others then face a looser level.
    """
    read_as_such = settings.correction == "none" or settings.statements == "shipley"
    least, confirmed_below = SMALL_PVALUE if read_as_such else 0.0, 0.0
    while True:
        critical = critical_value(
            [result.pvalue for result in results + final], settings.correction, settings.alpha
        )
        if max(critical, least) <= confirmed_below:
            return results + final
        confirmed_below = max(critical, least)
        results = runner.run(family, confirmed_below)


def deciding_pvalue(result: CIResult) -> float:
    """The p-value against the tolerance if there is one, and otherwise against independence."""
    if result.skipped:
        return math.nan
    if result.pvalue_beyond is not None:
        # Independence is one way to be within the tolerance, so evidence must also tell against that.
        return float(max(result.pvalue_beyond, result.pvalue))
    return float(result.pvalue)


def _status(result: CIResult, rejected: bool, detected: bool) -> Status:
    if result.skipped:
        return "skipped"
    return "violated" if rejected else "tolerated" if detected else "consistent"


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
        return int(np.count_nonzero(data.complete(names)))

    return [complete(frozenset()) - complete(gappy.intersection(s.names)) for s in statements]
