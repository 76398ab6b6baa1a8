"""From a file or a frame to the `Dataset` of a graph's nodes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from dagcheck.data import limits
from dagcheck.data.cells import as_numbers
from dagcheck.data.column import Column
from dagcheck.data.dataset import Dataset, Floats, Ints, Variable
from dagcheck.data.design import read_clusters, read_weights
from dagcheck.data.files import file_table
from dagcheck.data.frames import frame_table
from dagcheck.data.kinds import Asked, parse_kind, to_variable
from dagcheck.data.labels import label
from dagcheck.data.matching import Groups, Header, Wanted, loose, match_nodes
from dagcheck.data.notation import Notation
from dagcheck.data.table import Raw, Table, length
from dagcheck.data.wording import shown
from dagcheck.errors import DataError, UsageError

Types = Mapping[str, str | Sequence[object]]


def load_dataset(
    source: Any,
    nodes: Iterable[str],
    *,
    types: Types | None = None,
    groups: Groups | None = None,
    cluster: str | None = None,
    weights: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    missing: str | float | Iterable[str | float] | None = None,
) -> Dataset:
    """Read the columns of `nodes`, and no others, as typed variables.

    `source` is the path of a local file, "-" for standard input, an open file, a pandas, polars or Arrow
    frame, or a dict of columns.

    types: a kind for a node, or its levels from low to high (a list, or "low<medium<high").
    groups: the columns of a node that is a curve: a list, "temp_*" or "temp_1:temp_365".
    sheet: a workbook's sheet, by name or by number from 1. By default, the one that has the nodes.
    decimal, dayfirst: how to read 1,234 and 01/02/2024 where the table leaves that open.
    missing: more values that mean missing, such as -99. Among labels, only these and empty cells then do.
    """
    design = {
        role: str(name) for role, name in (("cluster", cluster), ("weights", weights)) if name is not None
    }
    wanted = Wanted(
        tuple(dict.fromkeys(nodes)), {str(node): to for node, to in (groups or {}).items()}, design
    )
    asked = {str(name): parse_kind(name, kind) for name, kind in (types or {}).items()}
    notation = _notation(decimal, dayfirst, missing)
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike) or hasattr(source, "read"):
            table = file_table(source, wanted, notation, sheet, stack)
        elif sheet is not None:
            raise UsageError("A sheet can be chosen only in a workbook, and these data are a frame.")
        else:
            table = frame_table(source, notation)
        return _build(table, wanted, asked)


def _notation(decimal: str | None, dayfirst: bool | None, missing: Any) -> Notation:
    if decimal not in (None, ".", ","):
        raise UsageError(f"The decimal mark must be '.' or ',', not {shown(decimal)}.")
    words = () if missing is None else [missing] if isinstance(missing, str | int | float) else missing
    return Notation(decimal, dayfirst, tuple(map(label, words)))


def _build(table: Table, wanted: Wanted, asked: dict[str, Asked]) -> Dataset:
    limits.check_columns(len(table.header))
    header = Header(table.header, table.notes)
    matched = match_nodes(header, wanted)
    design = {role: header.require(name, f"--{role}") for role, name in wanted.design.items()}
    kinds = _kinds_by_node(asked, header, matched)
    # With no node to read, the first column still tells the number of rows.
    used = sorted({*design.values()}.union(*matched.values())) or [0][: len(header.names)]
    raws = dict(zip(used, table.read(used, [design["cluster"]] if "cluster" in design else []), strict=True))
    if not raws or not (n_rows := length(raws[used[0]])):
        raise DataError("The table has a header but no rows of data.")
    columns = {position: (Column(header.names[position], table), raw) for position, raw in raws.items()}
    variables = {}
    for node, positions in sorted(matched.items()):
        if len(positions) == 1:
            variables[node] = to_variable(node, *columns[positions[0]], kinds.get(node))
        else:
            variables[node] = _curve(
                node, [columns[position] for position in positions], header.grid(positions)
            )
    weights, clusters = _design(
        {role: columns[at] for role, at in design.items()}, variables.values(), n_rows
    )
    in_order = {node: variables[node] for node in wanted.nodes}
    return Dataset(in_order, n_rows, weights, clusters, tuple(dict.fromkeys(table.notes)))


def _kinds_by_node(
    asked: dict[str, Asked], header: Header, matched: dict[str, list[int]]
) -> dict[str, Asked]:
    """`types` may name a node or its column. A column outside the graph is let be, but a typo is not."""
    kinds = {}
    for name, kind in asked.items():
        nodes = [name] if name in matched else []
        nodes = nodes or [
            node for node, at in matched.items() if len(at) == 1 and header.names[at[0]] == name
        ]
        if not nodes and not header.exact([name]):
            nodes = [node for node in matched if loose(node) == loose(name)]
        if not nodes and name not in header:
            raise UsageError(f"A type is given for {shown(name)}, which is no column{header.suggest(name)}.")
        for node in nodes:
            if len(matched[node]) > 1 and kind != "continuous":
                raise UsageError(f"{shown(node)} stands for several columns, so it takes no other type.")
            kinds[node] = kind
    return kinds


def _curve(node: str, columns: list[tuple[Column, Raw]], grid: Floats) -> Variable:
    order = np.argsort(grid)
    first, last = columns[order[0]][0], columns[order[-1]][0]
    first.table.notes.append(
        f"{shown(node)} is read as a curve from the {len(columns):,} columns "
        f"{shown(first.name)} to {shown(last.name)}."
    )
    return Variable(
        node, "curve", np.column_stack([as_numbers(*columns[i]) for i in order]), grid=grid[order]
    )


def _design(
    columns: dict[str, tuple[Column, Raw]], variables: Iterable[Variable], n_rows: int
) -> tuple[Floats | None, Ints | None]:
    if not columns:
        return None, None
    unused = np.ones(n_rows, dtype=bool)
    for variable in variables:
        unused &= ~variable.observed
    weights = clusters = None
    if "weights" in columns:
        weights = read_weights(*columns["weights"], unused)
        unused |= weights == 0
    if "cluster" in columns:
        clusters = read_clusters(*columns["cluster"], unused)
    return weights, clusters
