"""What the stages of a test work with, and the loop that applies them."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from dagcheck.data.dataset import Variable
from dagcheck.engines.gcm.engine import GCM
from dagcheck.graph.statement import Statement
from dagcheck.run.engine_runs import EngineRuns, Results
from dagcheck.run.related.design import DesignEffect, RowDesign
from dagcheck.stats.result import Stage

# A stage takes the results so far and the level that matters, and returns the results that it changes.
StageFunction = Callable[["Testing", Results, float], Results]
T = TypeVar("T")


class Testing:
    """One engine's tests of one table, with the design of its rows. `store` outlives the check."""

    def __init__(self, runs: EngineRuns, design: RowDesign, store: dict[Hashable, Any] | None = None) -> None:
        self.runs, self.design, self.data, self.plan = runs, design, runs.data, runs.plan
        self._store = {} if store is None else store

    def run(self, stages: Sequence[StageFunction], keys: Iterable[Statement], level: float) -> Results:
        """Screen canonical statements and apply the stages. Each result records those that changed it."""
        results = self.runs.screen(keys)
        for stage in stages:
            for key, new in stage(self, results, level).items():
                if new != (old := results[key]):
                    step = Stage(stage.__name__, new.pvalue, new.effect)
                    results[key] = replace(new, stages=(*old.stages, step))
        return results

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._store:
            self._store[key] = make()
        return self._store[key]

    @cached_property
    def reference(self) -> EngineRuns:
        """The engine that examines related rows: this one if it can, and otherwise the default."""
        if "dependence" in self.runs.engine.supports:
            return self.runs
        variables = {
            name: each.cached(_as_number)
            for name, each in self.data.variables.items()
            if each.kind == "curve"
        }
        return EngineRuns(
            replace(self.data, variables={**self.data.variables, **variables}), GCM(), self.plan
        )

    def design_effects(self, keys: Iterable[Statement]) -> dict[Statement, DesignEffect]:
        """Measure how much related rows add to each statement's variance, where that can be done."""
        known: dict[Statement, DesignEffect | None] = self.once(DesignEffect, dict)
        keys = list(keys)
        if new := [key for key in keys if key not in known]:
            pairs = self.reference.residual_pairs(new)
            known |= dict.fromkeys(new) | {key: self.design.effect(key, pair) for key, pair in pairs}
        return {key: effect for key in keys if (effect := known[key])}


def _as_number(curve: Variable) -> Variable:
    means = np.nansum(curve.values, axis=1) / (~np.isnan(curve.values)).sum(axis=1).clip(1)
    return Variable(curve.name, "continuous", np.where(curve.observed, means, np.nan))
