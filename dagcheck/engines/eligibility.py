"""Whether the data can say anything about a statement. This is decided once, and alike for every engine."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from dagcheck.common.arrays import Mask
from dagcheck.common.wording import counted
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.engines.determinism import determined_by
from dagcheck.errors import Untestable
from dagcheck.graph.statement import Statement
from dagcheck.stats.result import CIResult

FEWEST_DIFFERING_ROWS = 2
FEWEST_EVENTS = 5
FEWEST_ROWS_OF_COMMONEST_LEVEL = 3


def too_few_rows(n: int, needed: int) -> Untestable:
    return Untestable(f"only {n} complete rows; this test needs {needed}")


def review(
    data: Dataset, statements: Iterable[Statement], min_rows: int
) -> dict[Statement, Statement | CIResult]:
    """For each statement, a skipped result or what to test: its sides keep the variables that are free."""
    by_given = defaultdict(list)
    for statement in statements:
        by_given[statement.given].append(statement)
    reviewed: dict[Statement, Statement | CIResult] = {}
    for given, group in by_given.items():
        reviewer = _Reviewer(data, given, {name for each in group for name in each.x + each.y}, min_rows)
        for statement in group:
            try:
                reviewed[statement] = reviewer.testable(statement)
            except Untestable as why:
                reviewed[statement] = CIResult.skip(why, int(data.complete(statement.names).sum()))
    return reviewed


class _Reviewer:
    """Of statements about `names`, given one conditioning set."""

    def __init__(self, data: Dataset, given: tuple[str, ...], names: set[str], min_rows: int) -> None:
        self._data, self._given, self._min_rows = data, given, min_rows
        self._rows = rows = data.complete(given)
        sides, conditioning = ([data.variables[name] for name in part] for part in (sorted(names), given))
        self._censored = [each.name for each in conditioning if each.kind == "survival"]
        self._identifier = _identifier(conditioning, rows, min_rows)
        self._determined = set() if self._identifier else determined_by(sides, conditioning, rows)
        # How many more rows each variable can lose and surely be sound. It spares most statements a look.
        lost = data.n_rows - int(np.count_nonzero(rows))
        self._spare = {
            each.name: min(each.cached(_rows_to_spare), data.n_rows - each.n_missing - min_rows) - lost
            for each in sides
        }

    def testable(self, statement: Statement) -> Statement:
        if self._censored:
            raise Untestable(
                f"{self._censored[0]} is a censored time, so its value is unknown in some rows, "
                "and no test can condition on it"
            )
        if self._identifier:
            raise Untestable(f"{self._identifier} differs in every row, so no two rows can be compared")
        x, y = self._free(statement.x, statement.y), self._free(statement.y, statement.x)
        return statement if (x, y) == (statement.x, statement.y) else Statement(x, y, self._given).canonical()

    def _free(self, side: tuple[str, ...], other: tuple[str, ...]) -> tuple[str, ...]:
        """Raise `Untestable` unless some of these variables vary, and do so given the conditioning set."""
        # Against several variables, one is judged on its own rows, since some engines test pair by pair.
        partner = other[:1] if len(other) == 1 else ()
        lost = self._data.variables[other[0]].n_missing if partner else 0
        flaws = {
            name: flaw for name in side if lost > self._spare[name] and (flaw := self._flaw(name, partner))
        }
        if len(flaws) == len(side):
            raise flaws[side[0]]
        free = tuple(name for name in side if name not in flaws and name not in self._determined)
        if not free:
            raise Untestable.fixed([name for name in side if name not in flaws], self._given)
        return free

    def _flaw(self, name: str, partner: tuple[str, ...]) -> Untestable | None:
        variable = self._data.variables[name].take(self._rows & self._data.complete([name, *partner]))
        if len(variable.values) < self._min_rows:
            return too_few_rows(len(variable.values), self._min_rows)
        flaw = _lack_of_variation(variable)
        return Untestable(f"{name} {flaw}") if flaw else None


def _identifier(given: Sequence[Variable], rows: Mask, min_rows: int) -> str | None:
    n = int(np.count_nonzero(rows))
    crowded = (each for each in given if each.kind == "nominal" and each.n_distinct >= n >= min_rows)
    return next((each.name for each in crowded if each.take(rows).n_distinct == n), None)


def _rows_to_spare(variable: Variable) -> int:
    """A number of rows that can be lost, whichever they are, with no lack of variation."""
    if not variable.plain or not variable.observed.any():
        return -1
    values = variable.values[variable.observed]
    # The commonest value lies in one of three groups, and the rows of the other two differ from it.
    middle = np.median(values[:1001])
    groups = [np.count_nonzero(test(values, middle)) for test in (np.less, np.equal, np.greater)]
    spare = len(values) - int(max(groups)) - FEWEST_DIFFERING_ROWS
    if variable.kind == "nominal":
        spare = min(spare, _commonest(variable) - FEWEST_ROWS_OF_COMMONEST_LEVEL)
    return spare


def _commonest(variable: Variable) -> int:
    return int(np.unique(variable.values[variable.observed], return_counts=True)[1].max())


def _lack_of_variation(variable: Variable) -> str | None:
    values = variable.values
    if variable.kind == "curve":  # compared where both rows were measured
        return None if (np.fmax.reduce(values) > np.fmin.reduce(values)).any() else "is constant"
    if variable.events is not None:
        events = int(variable.events.sum())
        return None if events >= FEWEST_EVENTS else f"has only {counted(events, 'event')}"
    commonest = _commonest(variable)
    if len(values) - commonest < FEWEST_DIFFERING_ROWS:
        return "is constant" if commonest == len(values) else "differs in only one row"
    if variable.kind == "nominal" and commonest < FEWEST_ROWS_OF_COMMONEST_LEVEL:
        return "has no level with three rows"
    return None
