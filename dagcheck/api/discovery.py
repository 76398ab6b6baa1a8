"""Two uses of a conditional independence test that need no causal graph."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dagcheck.api.ci_test import Tester, statement_about
from dagcheck.common.validation import CORRECTIONS, Names, as_names, fraction, one_of
from dagcheck.engines.selection import EngineChoice
from dagcheck.errors import UsageError
from dagcheck.run.decide import deciding_pvalue
from dagcheck.stats.correction import adjust, strictest_level

if TYPE_CHECKING:
    import networkx


def variable_importance(
    data: object,
    outcome: str,
    predictors: Names | None = None,
    *,
    engine: EngineChoice = "gcm",
    alpha: float = 0.05,
    correction: str = "holm",
    **options: Any,
) -> pd.DataFrame:
    """Test each predictor against `outcome`, given all the other predictors.

    Returns a row for each predictor, with the significant ones first and then by effect size. `predictors`
    defaults to a frame's other columns. The other keywords are those of `ci_test`.
    """
    if len(target := as_names(outcome)) != 1:
        raise UsageError("outcome must name one column.")
    names = [name for name in _names(data, predictors, options) if name not in target]
    pairs = [(name, target[0]) for name in names]
    table = _test_pairs(data, [*names, *target], pairs, engine, alpha, correction, options)
    order = np.lexsort([-table["effect"].abs().fillna(-1), table["status"] != "dependent"])
    return table.iloc[order].drop(columns="y").set_index("x").rename_axis("predictor")


def conditional_independence_graph(
    data: object,
    columns: Names | None = None,
    *,
    engine: EngineChoice = "gcm",
    alpha: float = 0.05,
    correction: str = "holm",
    **options: Any,
) -> "networkx.Graph":
    """An undirected graph that joins two columns if they are dependent given all the others.

    A pair that could not be tested keeps its edge, with the `status` "skipped". Edges carry their test's
    figures, and `graph.graph["tests"]` has every pair's. The other keywords are those of `ci_test`.
    """
    import networkx

    names = _names(data, columns, options)
    table = _test_pairs(data, names, list(combinations(names, 2)), engine, alpha, correction, options)
    graph = networkx.from_pandas_edgelist(table[table["status"] != "not_detected"], "x", "y", edge_attr=True)
    graph.add_nodes_from(names)
    graph.graph["tests"] = table
    return graph


def _names(data: object, chosen: Names | None, options: Mapping[str, Any]) -> list[str]:
    if chosen is not None:
        return sorted(as_names(chosen))
    columns = (
        data if isinstance(data, Mapping) else getattr(data, "column_names", getattr(data, "columns", None))
    )
    if columns is None or options.get("group"):
        raise UsageError("List the columns to use when the data are a file, or have groups of columns.")
    return sorted(set(as_names(columns)) - {options.get("cluster"), options.get("weights")})


def _test_pairs(
    data: object,
    names: Sequence[str],
    pairs: Sequence[tuple[str, str]],
    engine: EngineChoice,
    alpha: float,
    correction: str,
    options: Mapping[str, Any],
) -> pd.DataFrame:
    """Each pair given all the other names, corrected as one family."""
    if not pairs:
        raise UsageError("At least two columns are needed.")
    level = strictest_level(
        len(pairs), one_of("correction", correction, CORRECTIONS), fraction("alpha", alpha)
    )
    tester = Tester(data, names, engine=engine, alpha=level, **options)
    results = [tester.test(statement_about(*pair, [n for n in names if n not in pair])) for pair in pairs]
    pvalues = [deciding_pvalue(result) for result in results]
    adjusted = adjust(pvalues, correction)
    figures = [(result.effect, *(result.effect_interval or (None, None))) for result in results]
    table = pd.DataFrame(pairs, columns=["x", "y"])
    table["status"] = np.select(
        [np.isnan(adjusted), adjusted <= alpha], ["skipped", "dependent"], "not_detected"
    )
    table[["effect", "effect_low", "effect_high"]] = np.array(figures, dtype=float)
    return table.assign(
        p_value=pvalues,
        p_adjusted=adjusted,
        shape=[result.shape for result in results],
        n=[result.n for result in results],
        reason=[result.reason for result in results],
    )
