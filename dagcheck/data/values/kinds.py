"""The kind of a variable: inferred from its values, or as the user asks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from dagcheck.common.arrays import Floats
from dagcheck.common.wording import listed, shown
from dagcheck.data import limits
from dagcheck.data.dataset import Kind, Variable
from dagcheck.data.notation import folded, is_number
from dagcheck.data.table import Coded, Raw, Times
from dagcheck.data.values.cells import as_categories, as_numbers, interpret
from dagcheck.data.values.column import SourceColumn
from dagcheck.data.values.labels import evident_order, is_identifier, label
from dagcheck.data.values.outliers import refuse_outliers
from dagcheck.errors import LimitError, UsageError

MOST_ORDINAL_VALUES = 10
PROBE_ROWS = 64  # enough to see that most columns have many values, without looking at the rest
KINDS = ("continuous", "count", "binary", "ordinal", "nominal")

Asked = str | tuple[str, ...]  # a kind, or the levels of an ordinal variable from low to high


def parse_kind(name: str, kind: str | Sequence[object]) -> Asked:
    """One value of `types`, checked."""
    if isinstance(kind, str) and folded(kind) in KINDS:
        return folded(kind)
    parts = kind.split("<") if isinstance(kind, str) else kind
    levels = tuple(map(label, parts)) if isinstance(parts, list | tuple) else ()
    if len(levels) < 2 or len(set(levels)) < len(levels):
        raise UsageError(
            f"The type of {shown(name)} cannot be {shown(kind)}. Choose from {', '.join(KINDS)}, "
            "or give distinct levels in order, as in 'low<medium<high'."
        )
    return levels


def to_variable(node: str, column: SourceColumn, raw: Raw, asked: Asked | None) -> Variable:
    if asked in ("continuous", "count"):
        return _measured(node, column, raw, asked)
    if asked == "nominal":
        return _categories(node, column, as_categories(column, raw), asked)
    if asked == "ordinal" and isinstance(raw, Coded) and raw.numbers is not None:
        raw = replace(raw, ordered=True)  # labels follow their codes
    data = interpret(column, raw, categories=asked is not None)
    if isinstance(data, Coded):
        return _categories(node, column, data, asked)
    values = data.days if isinstance(data, Times) else data
    if asked is None and not isinstance(raw, Times):
        refuse_outliers(node, [column], values, raw if isinstance(data, Times) else None)
    kind = asked or _infer(values)
    if isinstance(data, Times) and asked is None:
        column.note("read as time, in days.")
        kind = "binary" if kind == "binary" else "continuous"
    if kind in ("continuous", "count", "ordinal"):
        return Variable(node, cast(Kind, kind), values)
    if kind == "binary" and ((values == 0) | (values == 1) | np.isnan(values)).all():
        return Variable(node, "binary", values, ("0", "1"))
    codes, distinct = pd.factorize(values, sort=True)
    return _categories(node, column, Coded(codes, list(map(label, distinct)), ordered=True), kind)


def _infer(values: Floats) -> Kind:
    probe = values[:PROBE_ROWS]
    if not _whole(probe) and len(_distinct(probe)) > 2:
        return "continuous"
    distinct = _distinct(values)
    if len(distinct) == 2:
        return "binary"
    if len(distinct) < 2 or not _whole(distinct):
        return "continuous"
    # In a handful of rows any integers are few, so they must also repeat.
    if len(distinct) <= MOST_ORDINAL_VALUES and not is_identifier(len(distinct), np.isfinite(values).sum()):
        return "ordinal"
    # Counts start near zero and have a long right tail. Ages, years and percentages do not.
    like_counts = 0 <= distinct.min() <= 2 and np.nanmean(values) < 0.45 * distinct.max()
    return "count" if like_counts else "continuous"


def _distinct(values: Floats) -> Floats:
    distinct: Floats = pd.unique(values)
    return distinct[~np.isnan(distinct)]


def _whole(values: Floats) -> bool:
    return not (np.floor(values) < values).any()


def _scored(column: SourceColumn, raw: Raw) -> Raw:
    """Ordered words, and the two words of a yes-or-no answer, as 0, 1, ... Other levels stay as they are."""
    if not isinstance(raw, Coded) or raw.numbers is not None:
        return raw
    data = interpret(column, raw)
    if not isinstance(data, Coded):
        return data
    if (data.ordered or len(data.cells) == 2) and not all(map(is_number, data.cells)):
        return data.spread(range(len(data.cells)))
    return raw


def _measured(node: str, column: SourceColumn, raw: Raw, kind: Asked) -> Variable:
    values = as_numbers(column, _scored(column, raw))
    if kind == "continuous":
        return Variable(node, "continuous", values)
    if (wrong := (values < 0) | (np.floor(values) < values)).any():
        raise column.error(f"{values[wrong][0]:g} is not a count. Use the type continuous.", wrong)
    return Variable(node, "count", values)


def _categories(node: str, column: SourceColumn, coded: Coded, asked: Asked | None) -> Variable:
    size = len(coded.cells)
    # Engines skip the tests of an identifier and say why, which serves the user better than a refusal.
    if size > limits.MAX_LEVELS and not is_identifier(size, int((coded.codes >= 0).sum())):
        raise LimitError(
            f"Column {shown(column.name)} has {size:,} categories, and the limit is {limits.MAX_LEVELS:,}. "
            "Merge them into fewer, or use the column as --cluster rather than as a node."
        )
    if asked == "binary" and size > 2:
        raise column.error(
            f"a binary variable has two values, but this has {listed(coded.cells, quoted=True)}."
        )
    if isinstance(asked, tuple):
        coded, asked = _in_order(column, coded, asked), "ordinal"
    elif asked == "ordinal" and not coded.ordered:
        coded = _in_order(column, coded, _order(column, coded.cells))
    kind: Kind = "nominal"
    if asked == "binary" or (asked is None and size == 2):
        kind = "binary"
    elif asked == "ordinal" or (asked is None and coded.ordered):
        kind = "ordinal"
    return Variable(node, kind, coded.spread(np.arange(len(coded.cells), dtype=float)), tuple(coded.cells))


def _order(column: SourceColumn, levels: list[str]) -> list[str]:
    if order := evident_order(levels):
        column.note(f"levels ordered as {listed(order, most=12, quoted=True)}.")
        return order
    if len(levels) <= 2:
        return levels
    raise column.error(
        f"the order of the levels {listed(levels, quoted=True)} is not evident. Give them from low to high, "
        f"as in --type {shown(column.name + '=' + '<'.join(levels[:3]))} (or as a list in Python)."
    )


def _in_order(column: SourceColumn, coded: Coded, order: Sequence[str]) -> Coded:
    exact = {level: i for i, level in enumerate(order)}
    loose = {folded(level): i for level, i in exact.items()}
    ranks = np.array([exact.get(level, loose.get(folded(level), -1)) for level in coded.cells], dtype=int)
    if (ranks < 0).any():
        raise column.cell_error(
            coded, ranks < 0, f"is not among the levels given: {listed(order, quoted=True)}."
        )
    used, recode = np.unique(ranks, return_inverse=True)
    return replace(coded, codes=np.append(recode, -1)[coded.codes], cells=[order[i] for i in used])
