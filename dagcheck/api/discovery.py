"""Two uses of a conditional independence test that need no causal graph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dagcheck.api.keywords import (
    Correction,
    DaskClient,
    Data,
    Decimal,
    Missing,
    Seed,
    keywords_for,
    public,
)
from dagcheck.api.session import Session
from dagcheck.common.validation import Names, as_names
from dagcheck.data.load import Types
from dagcheck.data.matching import Groups
from dagcheck.data.study import Study, Survival
from dagcheck.engines.selection import EngineChoice
from dagcheck.errors import UsageError
from dagcheck.regress.learners import Learner
from dagcheck.run.options import check_options
from dagcheck.run.progress import Progress
from dagcheck.run.statements import statement_about
from dagcheck.run.status import judge
from dagcheck.stats.correction import strictest_level
from dagcheck.stats.result import deciding_pvalue

if TYPE_CHECKING:
    import networkx

_STATUSES = {"violated": "dependent", "tolerated": "not_detected", "consistent": "not_detected"}


@public
def variable_importance(
    data: Data,
    outcome: str,
    predictors: Names | None = None,
    *,
    engine: EngineChoice | None = None,
    learner: Learner = "auto",
    alpha: float = 0.05,
    correction: Correction = "holm",
    tolerance: float = 0.0,
    rng: Seed = 0,
    n_jobs: int | None = None,
    scheduler: str | DaskClient | None = None,
    progress: bool | Progress = False,
    type: Types | None = None,
    group: Groups | None = None,
    cluster: Names | None = None,
    time: str | None = None,
    space: tuple[str, str] | None = None,
    survival: Survival | None = None,
    independent_rows: bool = False,
    weights: str | None = None,
    counts: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Decimal | None = None,
    dayfirst: bool | None = None,
    missing: Missing | None = None,
) -> pd.DataFrame:
    """Test each predictor against an outcome, given all the other predictors.

    Parameters
    ----------
    %(data)s
    outcome : str
        The column to explain.
    predictors : list of str, optional
        By default, a frame's other columns. For a file they must be listed.
    %(options)s

    Returns
    -------
    pandas.DataFrame
        A row for each predictor, with the significant ones first and then by effect size. The columns are
        `status` ("dependent", "not_detected", "unresolved" or "skipped"), `effect`, `effect_low`,
        `effect_high`, `p_value`, `p_adjusted`, `shape`, `n` and `reason`.

    Examples
    --------
    >>> import dagcheck
    >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
    >>> dagcheck.variable_importance(frame, "c")["status"].to_dict()
    {'b': 'dependent', 'a': 'not_detected'}
    """
    options = keywords_for(Session, locals())
    check_options(options)
    if len(target := as_names(outcome)) != 1:
        raise UsageError("outcome must name one column.")
    names = [name for name in _names(data, predictors, options) if name not in target]
    table = _test_pairs(data, [*names, *target], [(name, target[0]) for name in names], options)
    order = np.lexsort([-table["effect"].abs().fillna(-1), table["status"] != "dependent"])
    return table.iloc[order].drop(columns="y").set_index("x").rename_axis("predictor")


@public
def conditional_independence_graph(
    data: Data,
    columns: Names | None = None,
    *,
    engine: EngineChoice | None = None,
    learner: Learner = "auto",
    alpha: float = 0.05,
    correction: Correction = "holm",
    tolerance: float = 0.0,
    rng: Seed = 0,
    n_jobs: int | None = None,
    scheduler: str | DaskClient | None = None,
    progress: bool | Progress = False,
    type: Types | None = None,
    group: Groups | None = None,
    cluster: Names | None = None,
    time: str | None = None,
    space: tuple[str, str] | None = None,
    survival: Survival | None = None,
    independent_rows: bool = False,
    weights: str | None = None,
    counts: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Decimal | None = None,
    dayfirst: bool | None = None,
    missing: Missing | None = None,
) -> networkx.Graph:
    """Join every two columns that are dependent given all the others.

    Parameters
    ----------
    %(data)s
    columns : list of str, optional
        By default, all of a frame's. For a file they must be listed.
    %(options)s

    Returns
    -------
    networkx.Graph
        An undirected graph whose edges carry their test's figures. A pair that could not be tested keeps
        its edge, with the `status` "skipped". ``graph.graph["tests"]`` is a frame of every pair's test.

    Examples
    --------
    >>> import dagcheck
    >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
    >>> sorted(dagcheck.conditional_independence_graph(frame).edges)
    [('a', 'b'), ('b', 'c')]
    """
    options = keywords_for(Session, locals())
    check_options(options)
    import networkx

    names = _names(data, columns, options)
    table = _test_pairs(data, names, list(combinations(names, 2)), options)
    graph = networkx.from_pandas_edgelist(table[table["status"] != "not_detected"], "x", "y", edge_attr=True)
    graph.add_nodes_from(names)
    graph.graph["tests"] = table
    return graph


def _names(data: Data, chosen: Names | None, options: Mapping[str, Any]) -> list[str]:
    if chosen is not None:
        return sorted(as_names(chosen))
    columns = (
        data if isinstance(data, Mapping) else getattr(data, "column_names", getattr(data, "columns", None))
    )
    if columns is None or options["group"]:
        raise UsageError("List the columns to use when the data are a file, or have groups of columns.")
    study = Study.of(*(options[keyword] for keyword in ("cluster", "time", "space", "survival", "counts")))
    used = {name for _, name in study.columns(options["weights"])}
    return sorted(set(as_names(columns)) - used | {node for node, _, _ in study.survival})


def _test_pairs(
    data: Data, names: Sequence[str], pairs: Sequence[tuple[str, str]], options: dict[str, Any]
) -> pd.DataFrame:
    """Each pair given all the other names, corrected as one family."""
    if not pairs:
        raise UsageError("At least two columns are needed.")
    level = strictest_level(len(pairs), options["correction"], options["alpha"])
    at_that_level: dict[str, Any] = options | {"alpha": level}
    session = Session(data, copy=False, **at_that_level)
    results = session.test_many(statement_about(*pair, [n for n in names if n not in pair]) for pair in pairs)
    # Each was judged alone, and is now judged again in its family.
    alone = [result if result.skipped else replace(result, reason=None) for result in results]
    statuses, results, adjusted = map(
        list, zip(*judge(alone, options["correction"], options["alpha"]), strict=True)
    )
    pvalues = [deciding_pvalue(result) for result in results]
    figures = [(result.effect, *(result.effect_interval or (None, None))) for result in results]
    table = pd.DataFrame(pairs, columns=["x", "y"])
    table["status"] = [_STATUSES.get(status, status) for status in statuses]
    table[["effect", "effect_low", "effect_high"]] = np.array(figures, dtype=float)
    return table.assign(
        p_value=pvalues,
        p_adjusted=adjusted,
        shape=[result.shape for result in results],
        n=[result.n for result in results],
        reason=[result.reason for result in results],
    )
