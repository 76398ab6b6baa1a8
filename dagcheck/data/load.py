"""From a file or a frame to the `Dataset` of a graph's nodes."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.common.wording import counted, listed, shown
from dagcheck.data import limits
from dagcheck.data.counts import with_counts
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.matching import Groups, Header, Wanted, latent_hint, loose, match_nodes
from dagcheck.data.notation import Notation
from dagcheck.data.sources.files import file_table, is_stream
from dagcheck.data.sources.frames import frame_table
from dagcheck.data.study import Study
from dagcheck.data.table import Raw, Table, length
from dagcheck.data.values.cells import as_numbers
from dagcheck.data.values.column import SourceColumn
from dagcheck.data.values.kinds import Asked, parse_kind, to_variable
from dagcheck.data.values.labels import label
from dagcheck.data.values.matrix import refuse_matrix
from dagcheck.data.values.outliers import refuse_outliers
from dagcheck.data.values.survey import read_counts, read_design
from dagcheck.data.values.survival import read_survival
from dagcheck.errors import DataError, UsageError

Types = Mapping[str, str | Sequence[object]]


def load_dataset(
    source: Any,
    nodes: Iterable[str],
    *,
    optional: Iterable[str] = (),
    types: Types | None = None,
    groups: Groups | None = None,
    aliases: Mapping[str, str] | None = None,
    study: Study | None = None,
    weights: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    missing: str | float | Iterable[str | float] | None = None,
) -> Dataset:
    """Read the columns of `nodes`, and no others, as typed variables.

    `source` is the path of a local file, "-" for standard input, an open file, a pandas, polars or Arrow
    frame, or a dict of columns.

    optional: more nodes, which are left out if the table has no column for them.
    types: a kind for a node, or its levels from low to high (a list, or "low<medium<high").
    groups: the columns of a node that is a curve: a list, "temp_*" or "temp_1:temp_365".
    aliases: for a node, another name to try if no column has its own.
    sheet: a workbook's sheet, by name or by number from 1. By default, the one that has the nodes.
    encoding: that of a text file which is not in UTF-8, UTF-16 or cp1252, such as "cp1251".
    decimal, dayfirst: how to read 1,234 and 01/02/2024 where the table leaves that open.
    missing: more values that mean missing, such as -99. With "" among them, labels such as N/A are kept.
    """
    study, nodes = study or Study(), tuple(dict.fromkeys(nodes))
    study = replace(study, survival=tuple(each for each in study.survival if each[0] in nodes))
    censored = {node for node, _, _ in study.survival}
    wanted = Wanted(
        nodes=tuple(node for node in nodes if node not in censored),
        groups=_by_name(groups, "groups"),
        aliases=_by_name(aliases, "aliases"),
        design=list(study.columns(weights)),
        optional=tuple(optional),
    )
    asked = {name: parse_kind(name, kind) for name, kind in _by_name(types, "types").items()}
    with open_table(source, wanted, sheet, encoding, decimal, dayfirst, missing) as table:
        return _build(table, wanted, asked, study)


def open_table(
    source: Any,
    wanted: Wanted,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    missing: Any = None,
) -> AbstractContextManager[Table]:
    notation = _notation(decimal, dayfirst, missing)
    if isinstance(source, str | os.PathLike) or is_stream(source):
        return file_table(source, wanted, notation, sheet, encoding)
    if sheet is not None:
        raise UsageError("A sheet can be chosen only in a workbook, and these data are a frame.")
    return nullcontext(frame_table(source, notation))


def _by_name(option: Mapping[Any, Any] | None, what: str) -> dict[str, Any]:
    if option is not None and not isinstance(option, Mapping):
        raise UsageError(f"The {what} must be a dict by node, not {shown(option)}.")
    return {str(name): value for name, value in (option or {}).items()}


def _notation(decimal: str | None, dayfirst: bool | None, missing: Any) -> Notation:
    if decimal not in (None, ".", ","):
        raise UsageError(f"The decimal mark must be '.' or ',', not {shown(decimal)}.")
    words = () if missing is None else [missing] if np.isscalar(missing) else missing
    return Notation(decimal, dayfirst, tuple(map(label, words)))


def _build(table: Table, wanted: Wanted, asked: dict[str, Asked], study: Study) -> Dataset:
    limits.check_columns(len(table.header))
    header = Header(table.header)
    matched = match_nodes(header, wanted)
    design = [(role, header.require(name, f"--{role}")) for role, name in wanted.design]
    table.notes += header.notes()
    kinds = _kinds_by_node(asked, header, matched)
    # With no node to read, the first column still tells the number of rows.
    used = sorted({at for _, at in design}.union(*matched.values())) or [0][: len(header.names)]
    identifiers = {matched[node][0] for node, kind in kinds.items() if kind == "nominal"}
    raws = _read(table, used, identifiers | {at for role, at in design if role == "cluster"})
    n_rows = length(raws[used[0]])
    refuse_matrix(
        {at: raws[at] for positions in matched.values() for at in positions}, n_rows, len(header.names)
    )
    columns = {position: (SourceColumn(header.names[position], table), raw) for position, raw in raws.items()}
    variables = {}
    for node, positions in sorted(matched.items()):
        if len(positions) == 1:
            variable = to_variable(node, *columns[positions[0]], kinds.get(node))
            variables[node] = replace(variable, typed=node in kinds)
        else:
            variables[node] = _curve(
                node, [columns[at] for at in positions], header.grid(positions), kinds.get(node)
            )
    by_option = defaultdict(list)
    for role, at in design:
        by_option[role].append(columns[at])
    for at, (node, _, _) in enumerate(study.survival):
        time, event = by_option["survival"][2 * at : 2 * at + 2]
        variables[node] = read_survival(node, time, event, dict(study.event_marks).get(node))
    if empty := [node for node, variable in variables.items() if not variable.observed.any()]:
        names = listed(empty, most=12, quoted=True)
        raise DataError(
            f"The table has no values for {counted(len(empty), 'node')}: {names}. "
            f"Every cell is empty or missing. {latent_hint(empty[0])}"
        )
    unused = np.ones(n_rows, dtype=bool)
    for variable in variables.values():
        unused &= ~variable.observed
    sampling = read_design(by_option, unused)
    in_order = {node: variables[node] for node in [*matched, *variables]}
    counts = [read_counts(*each, unused) for each in by_option["counts"]]
    dataset = Dataset(in_order, sampling, tuple(dict.fromkeys(table.notes)), tuple(header.names))
    return with_counts(dataset, counts[0]) if counts else dataset


def _read(table: Table, used: list[int], identifiers: set[int]) -> dict[int, Raw]:
    raws = table.read(used, identifiers) if used else []
    if not raws or not length(raws[0]):
        raise DataError("The table has no rows of data.")
    return dict(zip(used, raws, strict=True))


def _kinds_by_node(
    asked: dict[str, Asked], header: Header, matched: dict[str, list[int]]
) -> dict[str, Asked]:
    """`types` may name a node or its column. A column outside the graph is let be, but a typo is not."""
    kinds = {}
    for name, kind in asked.items():
        nodes = [name] if name in matched else []
        nodes = nodes or [node for node, at in matched.items() if set(at) == header.exact([name])]
        if not nodes and not header.exact([name]):
            nodes = [node for node in matched if loose(node) == loose(name)]
        if not nodes and name not in header:
            raise UsageError(f"A type is given for {shown(name)}, which is no column.{header.suggest(name)}")
        for node in nodes:
            if len(matched[node]) > 1 and kind != "continuous":
                raise UsageError(f"{shown(node)} stands for several columns, so it takes no other type.")
            kinds[node] = kind
    return kinds


def _curve(node: str, columns: list[tuple[SourceColumn, Raw]], grid: Floats, asked: Asked | None) -> Variable:
    order = np.argsort(grid)
    first, last = columns[order[0]][0], columns[order[-1]][0]
    first.table.notes.append(
        f"{shown(node)} is read as a curve from the {len(columns):,} columns "
        f"{shown(first.name)} to {shown(last.name)}."
    )
    values = np.column_stack([as_numbers(*columns[i]) for i in order])
    if asked is None:
        refuse_outliers(node, [columns[i][0] for i in order], values)
    return Variable(node, "curve", values, grid=grid[order])
