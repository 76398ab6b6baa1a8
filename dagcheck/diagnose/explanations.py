"""What else than a missing edge could make a violation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.spare import SpareColumn
from dagcheck.data.values.kinds import MOST_ORDINAL_VALUES
from dagcheck.diagnose.results import Explanation
from dagcheck.engines.determinism import is_computed_from
from dagcheck.engines.gcm.engine import GCM
from dagcheck.graph.statement import Statement
from dagcheck.regress.additive import Additive
from dagcheck.run.outcome import Outcome
from dagcheck.run.runner import Runner

ROWS = 5000
# A column accounts for a dependence if it leaves this share of it, or that share and nothing significant.
ACCOUNTED, FADED, SIGNIFICANT = 0.25, 0.45, 0.01
# The additive fit passes on this many columns to the engine, of those that leave less than this share.
CANDIDATES, PROMISING = 2, 0.6
# A column that explains this much of a side is that side over again.
ITS_COPY = 0.8
MOST_LEVELS, FEWEST_FILLED = 50, 0.5
# A measure that is less reliable than this measures something else.
LEAST_RELIABILITY, MOST_RELIABILITY = 0.5, 0.99
# In standard errors: a passing test that noise of this size would have moved so far speaks against it.
CONTRARY, MOST_COMPARED = 4.0, 12
MOST_SOURCES, MOST_NOISY = 12, 2


class Explainer:
    def __init__(
        self,
        outcomes: Sequence[Outcome],
        additive: Additive,
        spare: Callable[[], Sequence[SpareColumn]],
        runner: Runner,
    ) -> None:
        self._outcomes, self._additive, self._spare, self._plan = outcomes, additive, spare, runner.plan
        self._once = runner.for_these_nodes
        self._data = additive.source

    def of(self, outcome: Outcome) -> tuple[Explanation, ...]:
        statement = outcome.pair_statement
        variables = [self._data.variables[name] for name in statement.names]
        if len(statement.x + statement.y) > 2 or any(not each.plain for each in variables):
            return ()
        if derived := self._once(("derived", statement), lambda: self._derived(statement)):
            return (derived,)
        noisy = self._noisy(statement) if outcome.result.shape == "trend" else ()
        return (
            *self._once(("omitted", statement), lambda: list(self._omitted(statement))),
            *sorted(noisy, key=lambda each: -(each.reliability or 0))[:MOST_NOISY],
        )

    def _derived(self, statement: Statement) -> Explanation | None:
        """One side from the other, alone or with further nodes."""
        plain = [name for name, each in self._data.variables.items() if each.plain]
        others = [name for name in plain if name not in statement.x + statement.y]
        helpers = others if len(others) <= MOST_SOURCES else list(statement.given)
        table = self._data.subsample(
            ROWS // 10, self._plan.rng("derived"), [*statement.x, *statement.y, *helpers]
        )

        def computed(name: str, sources: Sequence[str]) -> bool:
            return is_computed_from(table.variables[name], [table.variables[each] for each in sources])

        (x,), (y,) = statement.x, statement.y
        for extra in ([], helpers) if helpers else ([],):
            for name, source in ((y, x), (x, y)):
                if computed(name, [source, *extra]) and not (extra and computed(name, extra)):
                    needed = [
                        each
                        for each in extra
                        if not computed(name, [source, *(o for o in extra if o != each)])
                    ]
                    return Explanation("derived_column", (name, source, *needed))
        return None

    @cached_property
    def _with_spare(self) -> tuple[Additive, list[str]]:
        """Some rows of the table, with its other columns."""
        rows = self._data.design.subsample(ROWS, self._plan.rng("omitted"))
        found = (
            _as_variable(each.take(rows)) for each in self._spare() if each.name not in self._data.variables
        )
        extra = {each.name: each for each in found if each}
        table = self._data.take(rows, self._data.variables) if extra else self._data
        return Additive(
            replace(table, variables={**table.variables, **extra}), self._plan.rng("omitted")
        ), list(extra)

    def _omitted(self, statement: Statement) -> Iterator[Explanation]:
        additive, names = self._with_spare
        shares = dict(_shares_left(additive, statement, names)) if names else {}
        for name in sorted(shares, key=shares.__getitem__)[:CANDIDATES]:
            if shares[name] <= PROMISING and self._accounts_for(additive.source, statement, name):
                yield Explanation("omitted_column", (name,))

    def _accounts_for(self, data: Dataset, statement: Statement, name: str) -> bool:
        wider = replace(statement, given=(*statement.given, name))
        table, plan = data.take(data.complete(wider.names), wider.names), replace(self._plan, tolerance=0)
        before, after = (GCM().screen(table, [each.canonical()], plan)[0] for each in (statement, wider))
        if not before.effect or after.effect is None or before.pvalue > SIGNIFICANT:
            return False
        return abs(after.effect / before.effect) <= (FADED if after.pvalue > SIGNIFICANT else ACCOUNTED)

    def _noisy(self, statement: Statement) -> Iterator[Explanation]:
        """Conditioning on a noisy measure leaves part of what the true value explains."""
        for name in statement.given:
            if (found := self._covariances(statement, name)) is None:
                continue
            (_, xy, xz), (_, _, yz), (_, _, zz) = covariances = found[0]
            noise = zz - xz * yz / xy if xy else 1.0
            # The true value cannot explain more than all of a side.
            possible = all(covariances[at, 2] ** 2 <= covariances[at, at] * (zz - noise) for at in (0, 1))
            if LEAST_RELIABILITY <= 1 - noise <= MOST_RELIABILITY and possible and self._agrees(name, noise):
                yield Explanation("measurement_error", (name,), float(1 - noise))

    def _agrees(self, name: str, noise: float) -> bool:
        """Whether the other tests that condition on a variable fit with its having this much noise."""
        passed = (o.statement for o in self._outcomes if o.status == "consistent" and name in o.given)
        for statement in list(passed)[:MOST_COMPARED]:
            if found := self._covariances(statement, name):
                ((xx, xy, xz), (_, yy, yz), (_, _, zz)), n = found
                observed, corrected = (abs(xy - xz * yz / max(each, 1e-9)) for each in (zz, zz - noise))
                if (corrected - observed) * np.sqrt(n / (xx * yy)) > CONTRARY:
                    return False
        return True

    def _covariances(self, statement: Statement, name: str) -> tuple[np.ndarray, int] | None:
        """Of the two sides and one conditioning variable, given the rest, in units of that one's variance."""
        names = [*statement.x, *statement.y, name]
        if not self._additive.usable(statement.names):
            return None
        moments = self._additive.fit(statement.names)
        if len(own := moments.features(names, curved=False)) != 3 or len(names) != 3:
            return None
        rest = moments.features([each for each in statement.given if each != name])
        return moments.partial(own, rest) / moments.partial(own[2:], []), moments.n


def _as_variable(column: SpareColumn) -> Variable | None:
    filled, levels = column.codes >= 0, int(column.codes.max()) + 1
    if filled.mean() < FEWEST_FILLED or levels < 2:
        return None
    if column.numbers is not None:
        few = levels <= MOST_ORDINAL_VALUES
        return Variable(column.name, "ordinal" if few else "continuous", column.numbers)
    codes = np.where(filled, column.codes, np.nan)
    return Variable(column.name, "nominal", codes, ("",) * levels) if levels <= MOST_LEVELS else None


def _shares_left(
    additive: Additive, statement: Statement, names: Sequence[str]
) -> Iterator[tuple[str, float]]:
    """Of a dependence in the additive fit, once one more column is given."""
    moments = additive.fit(statement.names, gappy=names)
    x, y, given = (moments.features(part) for part in (statement.x, statement.y, statement.given))
    # One combination of each side's features, along which they go together most.
    covariance = moments.partial(x + y + moments.features(names), given)
    spans = slice(0, len(x)), slice(len(x), len(x + y))
    roots = [np.linalg.inv(np.linalg.cholesky(covariance[span, span])) for span in spans]
    left, (before, *_), right = np.linalg.svd(roots[0] @ covariance[spans] @ roots[1].T)
    links = np.array(
        [left[:, 0] @ roots[0] @ covariance[spans[0]], right[0] @ roots[1] @ covariance[spans[1]]]
    )
    end = len(x + y)
    for name in names:
        own = slice(end, end := end + len(moments.features([name])))
        (of_x, shared), (_, of_y) = links[:, own] @ np.linalg.solve(covariance[own, own], links[:, own].T)
        if max(of_x, of_y) <= ITS_COPY:
            yield name, float(abs(before - shared) / np.sqrt((1 - of_x) * (1 - of_y)) / before)
