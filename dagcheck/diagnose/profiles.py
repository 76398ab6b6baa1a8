"""The shape of a violation, as averages over bins of rows.

Each profile is flat at zero when the statement holds. What is averaged, and over which bins, follows the
shape that the test found.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.sampling import SamplingDesign
from dagcheck.diagnose.results import Profile, Series
from dagcheck.engines.base import Plan, Sample
from dagcheck.engines.gcm.engine import GCM, residuals
from dagcheck.errors import Untestable
from dagcheck.graph.statement import Statement
from dagcheck.run.outcome import Outcome
from dagcheck.stats.effects import Z_95
from dagcheck.stats.result import CIResult
from dagcheck.stats.transforms import standardised

MIN_BIN_ROWS = 10  # reports are shared, so no average may come close to one person's value
ROWS_PER_BIN, MAX_BINS = 40, 10
MAX_LEVELS, MAX_SERIES = 12, 4
# More rows than this are used only where the effect is too small to show without them.
ENOUGH_ROWS, ENOUGH_ERRORS = 20_000, 30


@dataclass(frozen=True)
class _Bins:
    label: str
    codes: Ints  # for each row; -1 for a row in no bin
    centres: tuple[float, ...] | tuple[str, ...]


def profile(outcome: Outcome, data: Dataset, plan: Plan) -> Profile | None:
    """None for curves, censored times and tests within groups, and where the rows do not fill two bins."""
    statement, result = outcome.statement, outcome.result
    if result.within or any(not data.variables[name].plain for name in statement.names):
        return None
    data = _thinned(data, statement, result, plan)
    several = len(statement.x) * len(statement.y) > 1
    if result.shape is None or (several and not result.pair):
        [result] = GCM().screen(data, [statement], plan)
    if result.skipped:
        return None
    x, y = result.pair or statement.x + statement.y
    try:
        return _drawn(Sample.of(data, Statement((x,), (y,), statement.given), plan), result)
    except Untestable:
        return None


def _thinned(data: Dataset, statement: Statement, result: CIResult, plan: Plan) -> Dataset:
    wanted = max(ENOUGH_ROWS, (ENOUGH_ERRORS / max(abs(result.effect or 0.0), 1e-6)) ** 2)
    return data if result.n <= wanted else data.subsample(int(wanted), plan.rng("profile"), statement.names)


def _drawn(sample: Sample, result: CIResult) -> Profile | None:
    across, up = _axes(sample, result)
    given = {variable.name: variable for variable in sample.given}
    modifier = given.get(result.modifier or "") if result.shape == "interaction" else None
    across_parts, up_parts = _parts(across), _parts(up)
    if not across_parts or not up_parts:
        return None
    rx, ry = map(standardised, residuals(replace(sample, x=across_parts, y=up_parts)))
    labels = [part.name for part in up_parts]
    own_values = across.categorical or result.shape in ("curve", "categories") or not given

    if modifier is not None:
        bins, y_label = _by_value(modifier, sample), f"association of {across.name} and {up.name}"
        columns: Floats = (rx[:, :, None] * ry[:, None, :]).reshape(sample.n, -1)
        labels = [f"{first.name} and {second}" for first in across_parts for second in labels]
    else:
        bins = (
            _by_value(across, sample)
            if own_values
            else _by_quantile(_adjusted(across, sample), rx[:, 0], sample)
        )
        columns, y_label = ry, _adjusted(up, sample)
        if result.shape == "spread":
            columns = np.abs(ry) / (np.average(np.abs(ry).mean(axis=1), weights=sample.weights) or 1.0) - 1
            y_label = f"spread of {up.name}, relative to its average"
    if len(bins.centres) < 2:
        return None
    series = [_averaged(label, column, bins, sample) for label, column in zip(labels, columns.T, strict=True)]
    return Profile(bins.label, y_label, bins.centres, tuple(series[:MAX_SERIES]))


def _axes(sample: Sample, result: CIResult) -> tuple[Variable, Variable]:
    """The variable to bin by, and the one to average."""
    pair = sorted(sample.x + sample.y, key=lambda variable: variable.name)
    side = result.side
    if result.shape == "spread":
        across, up = sorted(pair, key=lambda v: (v.name == side, not v.categorical))
    else:
        across, up = sorted(pair, key=lambda v: (v.name != side, v.kind != "nominal", not v.categorical))
    return across, up


def _parts(variable: Variable) -> tuple[Variable, ...]:
    """The variable itself, or an indicator for each of the commonest levels of a nominal one."""
    if variable.kind != "nominal":
        return (variable,)
    return tuple(
        Variable(
            f"{variable.name} = {_level_name(variable, code)}", "binary", 1.0 * (variable.values == code)
        )
        for code in _common_values(variable, MAX_SERIES)
    )


def _adjusted(variable: Variable, sample: Sample) -> str:
    return f"{variable.name}, adjusted (SD)" if sample.given else f"{variable.name} (SD)"


def _common_values(variable: Variable, limit: int) -> Floats:
    values, counts = np.unique(variable.values, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:limit]
    return values[np.sort(commonest[counts[commonest] >= MIN_BIN_ROWS])]


def _level_name(variable: Variable, value: float) -> str:
    return variable.levels[int(value)] if variable.levels else f"{value:g}"


def _by_value(variable: Variable, sample: Sample) -> _Bins:
    if not variable.levels and variable.kind in ("continuous", "count"):
        return _by_quantile(variable.name, variable.values, sample)
    shown = _common_values(variable, MAX_LEVELS)
    codes = np.where(np.isin(variable.values, shown), np.searchsorted(shown, variable.values), -1)
    return _Bins(variable.name, codes, tuple(_level_name(variable, value) for value in shown))


def _by_quantile(label: str, values: Floats, sample: Sample) -> _Bins:
    """Bins of about equal size. Equal values stay together, and a bin left too small joins the next."""
    target = max(len(values) // int(np.clip(len(values) // ROWS_PER_BIN, 2, MAX_BINS)), MIN_BIN_ROWS)
    ordered, edges, start = np.sort(values), [], 0
    while start + target <= len(values):
        start = int(np.searchsorted(ordered, ordered[start + target - 1], side="right"))
        if len(values) - start < max(target // 2, MIN_BIN_ROWS):
            break
        edges.append(ordered[start])
    codes, weights = np.digitize(values, edges), sample.design.shares
    centres = np.bincount(codes, weights * values) / np.bincount(codes, weights)
    return _Bins(label, codes, tuple(centres.tolist()))


def _averaged(label: str, values: Floats, bins: _Bins, sample: Sample) -> Series:
    means, errors = zip(*_bin_means(values, bins, sample), strict=True)
    return Series(label, means, errors)


def _bin_means(values: Floats, bins: _Bins, sample: Sample) -> Iterator[tuple[float, float]]:
    """Each bin's weighted mean, with a margin of error that treats a cluster as one observation."""
    for code in range(len(bins.centres)):
        rows = bins.codes == code
        design = sample.design.take(rows)
        try:
            jackknife = design.jackknife()
        except Untestable:  # the bin lies in a cluster or two, so only its rows can show how it varies
            jackknife = SamplingDesign(design.n).jackknife()
        yield float(design.shares @ values[rows]), Z_95 * jackknife.variance(values[rows]) ** 0.5
