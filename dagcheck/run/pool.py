"""The columns of one table that have been read so far, and the results that rest on them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any

import numpy as np

from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.load import load_dataset
from dagcheck.data.snapshot import Source
from dagcheck.data.spare import SpareColumn, load_spare, other_columns, spare_positions
from dagcheck.data.study import Study
from dagcheck.run.engine_runs import ResultCache


@dataclass(frozen=True)
class Request:
    """The names that one graph or one test asks a table for. See `load_dataset`."""

    nodes: tuple[str, ...]
    study: Study
    optional: tuple[str, ...] = ()
    aliases: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, eq=False)
class _Contents:
    """What holds together. It is replaced whole, so that a check under way keeps a consistent one."""

    stamp: object
    rows: Dataset  # the number of rows and their design, without variables or notes
    variables: dict[str, Variable] = field(default_factory=dict)
    tables: dict[Request, Dataset] = field(default_factory=dict)
    spare: dict[int, SpareColumn | None] = field(default_factory=dict)  # by position
    read_without_notes: set[str] = field(default_factory=set)
    results: defaultdict[str, ResultCache] = field(default_factory=lambda: defaultdict(ResultCache))


class Pool:
    """Reads columns on demand. Results are kept for as long as every reading agrees with the earlier ones.

    How a column is read can depend on which others are asked for, and so can the notes. So a new request is
    read by itself, as a fresh check would read it, and is then compared with what the pool holds.
    """

    def __init__(self, source: Source, loading: Mapping[str, Any]) -> None:
        self._source, self._loading = source, loading
        self._by_study: dict[Study, _Contents] = {}  # a graph's formulas may bring their own clusters

    def table(self, request: Request) -> tuple[Dataset, Mapping[str, ResultCache]]:
        """The table that a fresh reading gives, and the results so far by engine label."""
        contents = self._current(request)
        if contents is None or request not in contents.tables:
            contents = self._read(request, contents)
        return contents.tables[request], contents.results

    def columns(self, request: Request) -> tuple[Dataset, Mapping[str, ResultCache]]:
        """Like `table`, but columns that were read before and drew no note are not read again."""
        contents = self._current(request)
        if contents is None or not contents.read_without_notes.issuperset(request.nodes):
            return self.table(request)
        variables = {name: contents.variables[name] for name in request.nodes}
        return replace(contents.rows, variables=variables), contents.results

    def spare(self, request: Request, table: Dataset) -> list[SpareColumn]:
        """The columns that a request did not use. `table` is what it gave."""
        positions = spare_positions(table, [*table.variables, *self._also_named(request)])
        known = contents.spare if (contents := self._current(request)) else {}
        if new := [at for at in positions if at not in known]:
            known.update(load_spare(self._source.open(), table, new, self._loading))
        return [column for at in positions if (column := known[at])]

    def unused(self, request: Request) -> list[str]:
        """The names of the columns that a request leaves out. Only the header is read, so it need not fit."""
        return other_columns(self._source.open(), [*request.nodes, *self._also_named(request)], self._loading)

    def _also_named(self, request: Request) -> list[str]:
        return [name for _, name in (*request.aliases, *request.study.columns(self._loading["weights"]))]

    def _current(self, request: Request) -> _Contents | None:
        contents = self._by_study.get(request.study)
        return contents if contents and contents.stamp == self._source.stamp() else None

    def _read(self, request: Request, contents: _Contents | None) -> _Contents:
        stamp = self._source.stamp()
        table = load_dataset(
            self._source.open(),
            request.nodes,
            optional=request.optional,
            aliases=dict(request.aliases),
            study=request.study,
            **self._loading,
        )
        rows = replace(table, variables={}, notes=())
        if contents is None or not _agree(contents, rows, list(table.variables.values())):
            contents = self._by_study[request.study] = _Contents(stamp, rows)
        # The pool's own variables carry the encodings that engines have cached on them.
        shared = {name: contents.variables.setdefault(name, read) for name, read in table.variables.items()}
        contents.tables[request] = replace(contents.rows, variables=shared, notes=table.notes)
        if not (table.notes or request.aliases):
            contents.read_without_notes.update(shared)
        return contents


def _agree(contents: _Contents, rows: Dataset, variables: Sequence[Variable]) -> bool:
    overlap = [variable for variable in variables if variable.name in contents.variables]
    return _equal(contents.rows, rows) and all(_equal(contents.variables[v.name], v) for v in overlap)


def _equal(a: Any, b: Any) -> bool:
    """Equality by content, for dataclasses that hold arrays."""
    if type(a) is not type(b):
        return False
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(_equal, a, b))
    if is_dataclass(a):
        return all(_equal(getattr(a, f.name), getattr(b, f.name)) for f in fields(a) if f.init)
    return np.array_equal(a, b, equal_nan=True) if isinstance(a, np.ndarray) else bool(a == b)
