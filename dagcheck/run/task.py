"""The unit of work that every way of running shares."""

import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from dagcheck.data.dataset import Dataset
from dagcheck.engines.base import Engine, Plan
from dagcheck.errors import EngineError, Untestable
from dagcheck.graph.statement import Statement
from dagcheck.run.threads import single_threaded
from dagcheck.stats.result import CIResult, Stage


@dataclass(frozen=True, eq=False)
class Task:
    """Statements with one conditioning set. It holds no data, so it is cheap to send."""

    engine: Engine
    plan: Plan
    statements: tuple[Statement, ...]
    screened: tuple[CIResult, ...] | None = None  # the results to confirm; None screens

    @property
    def cost(self) -> int:
        """A rough size. Workers that start on the largest finish close together."""
        return len(self.statements) + 8 * len(self.statements[0].given)

    def run(self, data: Dataset) -> list[CIResult]:
        with single_threaded():
            if self.screened is None:
                answers = self.engine.screen(data, self.statements, self.plan)
            else:
                answers = self.engine.confirm(data, self.statements, self.screened, self.plan)
        results = [self._checked(*pair, data) for pair in zip(answers, self.statements, strict=True)]
        if data.design.counted:
            sizes = (data.design.people(data.complete(each.names)) for each in self.statements)
            results = [replace(result, n=n) for result, n in zip(results, sizes, strict=True)]
        if self.screened is None:
            return [replace(each, stages=(Stage("screen", each.pvalue, each.effect),)) for each in results]
        return results

    def _checked(self, answer: object, statement: Statement, data: Dataset) -> CIResult:
        """An engine's answer as a result that is safe to judge. A user's engine may return less."""
        result = answer if isinstance(answer, CIResult) else self._result_from(answer, statement, data)
        if result.skipped:
            return result if math.isnan(result.pvalue) else replace(result, pvalue=math.nan)
        if not self.plan.tolerance and result.pvalue_beyond is not None:
            result = replace(result, pvalue_beyond=None)
        for pvalue in [result.pvalue, result.pvalue_beyond] if self.plan.tolerance else [result.pvalue]:
            if pvalue is None:
                raise EngineError(f"The {self.engine.name} engine gave no pvalue_beyond for {statement}.")
            if math.isnan(pvalue):
                return CIResult.skip(Untestable(f"the {self.engine.name} engine gave no p-value"), result.n)
            if not 0 <= pvalue <= 1:
                raise EngineError(
                    f"The {self.engine.name} engine gave {pvalue} as the p-value of {statement}."
                )
        return result

    def _result_from(self, answer: object, statement: Statement, data: Dataset) -> CIResult:
        pvalue = getattr(answer, "pvalue", answer)
        if not isinstance(pvalue, numbers.Real) or isinstance(pvalue, bool):
            raise EngineError(
                f"The {self.engine.name} engine returned {type(answer).__name__} for {statement}. "
                "Return a CIResult, a p-value, or an object with a pvalue."
            )
        statistic = float(getattr(answer, "statistic", math.nan))
        return CIResult(float(pvalue), statistic, int(data.complete(statement.names).sum()))


Deliver = Callable[[Task, list[CIResult]], None]


class Workers(Protocol):
    """Whatever runs tasks on one table."""

    def run(self, tasks: Sequence[Task], deliver: Deliver) -> None:
        """Hand each task with its results to `deliver`, in any order."""


def portable(data: Dataset) -> Dataset:
    """The table without the encodings that engines have cached on it, for sending to another process."""
    return replace(data, variables={name: replace(variable) for name, variable in data.variables.items()})
