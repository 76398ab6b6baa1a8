"""What the data say about statements: the check's own tests, and follow-up tests within a budget."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

from dagcheck.diagnose.repair.edits import Sides
from dagcheck.diagnose.repair.open_paths import StatementIndex
from dagcheck.diagnose.strength import least_effect, strength
from dagcheck.engines.gcm.engine import GCM
from dagcheck.graph.separation import members
from dagcheck.graph.statement import Statement
from dagcheck.run.outcome import Outcome
from dagcheck.run.runner import Runner
from dagcheck.run.settings import Settings
from dagcheck.stats.result import CIResult, deciding_pvalue, log_pvalue

# Work is counted, never timed, so that a report does not depend on the machine. The prices are roughly
# the default engine's milliseconds at 2,000 rows. With a slow engine, each test costs a confirmation.
SET_PRICE, STATEMENT_PRICE, CONFIRMATION_PRICE = 5, 0.2, 50
LEAST_BUDGET, LARGEST_BUDGET = 600, 8000
# Follow-ups face Bonferroni's level for the check, and for no fewer tests than this.
LEAST_FAMILY = 20
# The default engine agrees with a slow one if it gives none of that engine's violations a larger p-value.
SCOUT_LEVEL = 0.05
PERSISTING = 0.5  # the share of a confirmed effect that must stay, by the low end of its interval


def sides(statement: Statement) -> Sides:
    return (statement.x, statement.y)


def is_pair(statement: Statement) -> bool:
    return len(statement.x) == len(statement.y) == 1


class FollowUpTests:
    """Every statement here is canonical. `violations` starts with the check's own, strongest first."""

    def __init__(self, outcomes: Sequence[Outcome], runner: Runner, settings: Settings) -> None:
        self._runner, self._settings = runner, settings
        self._related = runner.design.matters_in(each.result for each in outcomes)
        self.fast = runner.engine.cost == "low"
        self._level = settings.alpha / max(sum(not o.result.skipped for o in outcomes), LEAST_FAMILY)
        self._results: dict[Statement, CIResult] = {}
        self._by_sides: dict[Sides, list[Statement]] = defaultdict(list)
        self.suspects: set[Statement] = set()  # under the level, but not yet confirmed
        self.violations = StatementIndex()
        self.sources: list[list[int]] = []  # for each violation, the check's tests that it stands for
        self.exhausted = False  # the budget has refused some work

        sources = defaultdict(list)
        for position, outcome in enumerate(outcomes):
            statement = outcome.statement.canonical()
            self._record(statement, outcome.result)
            if outcome.status == "violated" and outcome.implied:
                sources[statement].append(position)
        for statement in sorted(sources, key=self._strongest_first):
            self._accuse(statement, sources[statement])
        self.original = self.violations.everything
        self._scout = None if self.fast else self._default_engine_if_it_agrees(list(sources))
        check = self._price(list(self._results)) + CONFIRMATION_PRICE * len(sources)
        self._budget: float = min(max(check, LEAST_BUDGET), LARGEST_BUDGET)
        self._parts: dict[Sides, list[int]] = defaultdict(list)

    def _default_engine_if_it_agrees(self, violated: Sequence[Statement]) -> Runner | None:
        """If the default test sees what a slow engine found, it screens, and that engine only confirms."""
        scout = Runner(self._runner.data, GCM(), self._runner.plan)
        agrees = all(deciding_pvalue(result) <= SCOUT_LEVEL for result in scout.run(violated))
        return scout if agrees else None

    def tested(self, pair: Sides) -> list[Statement]:
        """The statements about a pair that have a p-value."""
        return [s for s in self._by_sides.get(pair, ()) if not self._results[s].skipped]

    def tried(self, statement: Statement) -> bool:
        return statement in self._results

    def persistence(self, pair: Sides) -> float:
        """How strongly two nodes depend on each other under the conditioning set that parts them best."""
        return min((-log_pvalue(self._results[statement]) for statement in self.tested(pair)), default=0.0)

    def strongest(self, violations: int) -> int:
        """The position of the violation to start from: about a single pair if possible."""

        def key(position: int) -> tuple[object, ...]:
            statement = self.violations.statements[position]
            return (not is_pair(statement), not self.sources[position], *self._strongest_first(statement))

        return min(members(violations), key=key)

    def pairs_among(self, violations: int) -> int:
        """How many different pairs these violations are about."""
        return len({sides(self.violations.statements[position]) for position in members(violations)})

    def suspicious_pairs(self) -> list[Sides]:
        """Strongest first."""
        statements = sorted([*self.violations.statements, *self.suspects], key=self._strongest_first)
        return list(dict.fromkeys(sides(statement) for statement in statements if is_pair(statement)))

    def split_vectors(self) -> None:
        """Find the pairs behind each violated statement about several nodes."""
        reserve = self._budget // 2
        for position in members(self.original):
            whole = self.violations.statements[position]
            if is_pair(whole) or self._budget < reserve:
                continue
            parts = [Statement((x,), (y,), whole.given).canonical() for x, y in product(whole.x, whole.y)]
            for part in parts:
                self._parts[sides(part)] += self.sources[position]
            # The whole is already rejected, so the parts need only be corrected among themselves.
            self.find_violation(parts, self._settings.alpha / max(len(parts), LEAST_FAMILY))

    def find_violation(self, statements: Iterable[Statement], level: float | None = None) -> bool:
        """Whether the data contradict one of these statements that they were not yet known to.

        One is enough to refute a graph, so the other suspects wait unconfirmed until they matter.
        """
        wanted, level = list(dict.fromkeys(statements)), level or self._level
        new = [statement for statement in wanted if not self.tried(statement)]
        if new and self.spend(self._price(new)):
            for statement, result in zip(new, self._screen(new), strict=True):
                self._record(statement, result)
                if deciding_pvalue(result) <= level:
                    self.suspects.add(statement)
        for statement in sorted(self.suspects.intersection(wanted), key=self._strongest_first):
            unsure = self._results[statement].provisional or self._related
            if unsure and not self._persists(statement):
                if not self.spend(CONFIRMATION_PRICE):
                    return False
                [self._results[statement]] = self._runner.run([statement], level, asking=False)
            self.suspects.remove(statement)
            if deciding_pvalue(self._results[statement]) <= level:
                self._accuse(statement, self._parts.get(sides(statement), []))
                return True
        return False

    def _screen(self, statements: Sequence[Statement]) -> list[CIResult]:
        if self._scout is None:
            return self._runner.run(statements)
        return [replace(result, provisional=True) for result in self._scout.run(statements)]

    def _persists(self, statement: Statement) -> bool:
        """Whether this is a confirmed dependence over again, at much the same size.

        Confirmation guards against the remnant that a poor fit leaves of a dependence. Where the new
        conditioning set takes little or nothing away, what stays is no remnant.
        """
        result = self._results[statement]
        earlier = (self._results[s] for s in self.violations.statements if sides(s) == sides(statement))
        sizes = [abs(old.effect) for old in earlier if old.effect and not old.provisional]
        return bool(sizes) and least_effect(result) >= PERSISTING * max(sizes)

    def _record(self, statement: Statement, result: CIResult) -> None:
        self._results[statement] = result
        self._by_sides[sides(statement)].append(statement)

    def _accuse(self, statement: Statement, sources: list[int]) -> None:
        self.violations.append(statement)
        self.sources.append(sources)

    def _strongest_first(self, statement: Statement) -> tuple[float, float, Statement]:
        return (*strength(self._results[statement]), statement)

    def _price(self, statements: Sequence[Statement]) -> float:
        if not (self.fast or self._scout):
            return CONFIRMATION_PRICE * len(statements)
        return SET_PRICE * len({s.given for s in statements}) + STATEMENT_PRICE * len(statements)

    def spend(self, price: float) -> bool:
        """Take work out of the budget, if that much is left."""
        if price > self._budget:
            self.exhausted = True
            return False
        self._budget -= price
        return True
