"""Which columns each node stands for."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.common.wording import counted, did_you_mean, listed, shown
from dagcheck.data.notation import folded
from dagcheck.errors import DataError, UsageError
from dagcheck.graph.lags import split_lag

Groups = Mapping[str, str | Sequence[object]]

# Fewer numbered columns than this are not taken for a curve: temp_1 is a clearer sign than x1.
FEWEST_POINTS = 3
FEWEST_JOINED_POINTS = 10
MOST_SUGGESTIONS = 50  # finding near matches is slow, and a wrong file needs none
_NUMBERED = re.compile(r"(.*?)([_. -]?)(-?\d+(?:\.\d+)?)")


def loose(name: str) -> str:
    """A name without the differences that nobody means: case, padding, and space against underscore."""
    return re.sub(r"(?<=\w)[_. -](?=\w)", "_", folded(name))


@dataclass(frozen=True)
class Wanted:
    """The names that a check looks for. They tell a reader which row is the header."""

    nodes: tuple[str, ...]
    groups: Groups
    aliases: Mapping[str, str]
    design: Sequence[tuple[str, str]]  # an option such as "cluster", and a column that it names
    optional: tuple[str, ...] = ()  # nodes that may have no column

    @cached_property
    def _keys(self) -> set[str]:
        names = [node for node in self.nodes if node not in self.groups] + [name for _, name in self.design]
        for members in self.groups.values():
            if isinstance(members, str):  # the ends of a range, or the stem of a pattern
                members = re.split(r"[:,]|[_. -]?[*?].*", members)
            names += map(str, members)
        return {loose(name) for name in names} - {""}

    def found_in(self, row: Iterable[str]) -> float:
        """The share of the names that a row holds, alone or as the stem of numbered columns."""
        cells = {cell for cell in row if len(cell) < 500}
        present = set(map(loose, cells))
        if missed := self._keys - present:
            missed -= {loose(node) for node, alias in self.aliases.items() if loose(alias) in present}
            missed -= {loose(found[1]) for cell in cells if (found := _NUMBERED.fullmatch(cell.strip()))}
        return 1 - len(missed) / max(len(self._keys), 1)


class Header:
    """A table's column names, searchable as users write them."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = [name.strip() for name in names]
        self._written = names
        self._renamed: dict[str, str] = {}
        self._exact = _positions(self.names)

    @cached_property
    def _loose(self) -> dict[str, list[int]]:
        return _positions(map(loose, self.names))

    def __contains__(self, name: str) -> bool:
        return name in self._exact or loose(name) in self._loose

    def find(self, name: str, taken: Collection[int] = (), alias: str | None = None) -> int | None:
        """The column of this name, or else the only one that differs in case or padding and is not taken."""
        fitting = self._exact.get(name.strip()) or [
            at for at in self._loose.get(loose(alias or name), ()) if at not in taken
        ]
        if len(fitting) > 1:
            places = listed(f"{shown(self._written[i])} (column {i + 1})" for i in fitting)
            raise DataError(
                f"The header has duplicate columns for {shown(name)}: {places}. Rename or remove all but one."
            )
        if fitting and self._written[fitting[0]] != name:
            self._renamed[name] = self._written[fitting[0]]
        return fitting[0] if fitting else None

    def notes(self) -> list[str]:
        """One note for all the names that were found under another spelling."""
        if not self._renamed:
            return []
        columns = "column" if len(self._renamed) == 1 else "columns"
        nodes, found = listed(self._renamed, quoted=True), listed(self._renamed.values(), quoted=True)
        return [f"Matched {nodes} to the {columns} {found}."]

    def require(self, name: str, role: str) -> int:
        if (position := self.find(name)) is None:
            several = role == "--cluster" and all(part in self for part in re.split("[,/]", name))
            hint = " Give --cluster once for each column." if several else self.suggest(name)
            raise DataError(f"The table has no column {shown(name)} for {role}.{hint}")
        return position

    def suggest(self, name: str, taken: Iterable[int] = ()) -> str:
        used = set(taken)
        return did_you_mean(name, (other for at, other in enumerate(self.names) if at not in used), 3)

    def exact(self, names: Iterable[str]) -> set[int]:
        return {position for name in names for position in self._exact.get(name.strip(), ())}

    def numbered(self, stem: str, taken: set[int]) -> list[int]:
        """The columns like stem_1, stem_2, ..., if there are enough and no node has claimed one."""
        found = self._stems.get(loose(stem), {})
        fewest = FEWEST_POINTS if all(found.values()) else FEWEST_JOINED_POINTS
        return list(found) if len(found) >= fewest and taken.isdisjoint(found) else []

    @cached_property
    def _stems(self) -> dict[str, dict[int, str]]:
        stems: dict[str, dict[int, str]] = defaultdict(dict)
        for position, name in enumerate(self.names):
            if found := _NUMBERED.fullmatch(name):
                stems[loose(found[1])][position] = found[2]
        return stems

    def grid(self, positions: Sequence[int]) -> Floats:
        """The numbers that end the columns' names, or 1, 2, ... if those do not tell the columns apart."""
        parts = [found for i in positions if (found := _NUMBERED.fullmatch(self.names[i]))]
        points = [float(found[3]) for found in parts]
        if len(set(points)) == len(positions) and len({loose(found[1]) for found in parts}) == 1:
            return np.array(points)
        return np.arange(1.0, len(positions) + 1)


def _positions(names: Iterable[str]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, name in enumerate(names):
        positions[name].append(position)
    return dict(positions)


def match_nodes(header: Header, wanted: Wanted) -> dict[str, list[int]]:
    """The columns of each node, or one error for all the nodes that have none and are not optional."""
    nodes = dict.fromkeys(wanted.nodes + wanted.optional)
    matched = {node: _group(header, node, to) for node, to in wanted.groups.items() if node in nodes}
    singles = sorted(set(wanted.nodes) - set(matched))
    _match_names(header, singles, wanted.aliases, matched, set())
    if unmatched := [node for node in singles if node not in matched]:
        raise DataError(_unmatched_message(header, unmatched, set().union(*matched.values())))
    spare = sorted(set(nodes) - set(matched))
    _match_names(header, spare, wanted.aliases, matched, set().union(*matched.values()))
    return {node: matched[node] for node in nodes if node in matched}


def _match_names(
    header: Header,
    nodes: list[str],
    aliases: Mapping[str, str],
    matched: dict[str, list[int]],
    reserved: set[int],
) -> None:
    """Add to `matched` the nodes that have a column, or numbered columns, outside the `reserved` ones."""
    claimed = header.exact(nodes) | reserved
    owners: dict[int, str] = {}
    for node in nodes:
        position = header.find(node, claimed)
        if position is None and node in aliases:
            position = header.find(node, claimed, alias=aliases[node])
        if position is not None and position not in reserved:
            if position in owners:
                raise DataError(
                    f"The nodes {listed([owners[position], node], quoted=True)} both fit the column "
                    f"{shown(header.names[position])}. If they are one variable, spell them alike."
                )
            owners[position] = node
            matched[node] = [position]
    taken: set[int] = set().union(*matched.values())
    for node in nodes:
        if node not in matched and (positions := header.numbered(node, taken)):
            matched[node] = _each_once(header, positions)
            taken.update(positions)


def _group(header: Header, node: str, members: str | Sequence[object]) -> list[int]:
    role = f"the group {shown(node)}"
    if not isinstance(members, str):
        positions = [header.require(str(member), role) for member in members]
    elif members in header:
        positions = [header.require(members, role)]
    elif "," in members:
        positions = [at for part in members.split(",") for at in _group(header, node, part.strip())]
    elif ":" in members:
        first, last = sorted(header.require(end.strip(), role) for end in members.split(":", 1))
        positions = _span(header, first, last)
    else:
        positions = [i for i, name in enumerate(header.names) if fnmatchcase(folded(name), folded(members))]
    if not positions:
        raise DataError(f"No column fits {shown(members)} for {role}.{header.suggest(node)}")
    if len(set(positions)) < len(positions):
        raise UsageError(f"A column is named twice in {role}.")
    return _each_once(header, positions)


def _span(header: Header, first: int, last: int) -> list[int]:
    """temp_1:temp_9 goes by number, wherever those columns stand. Other ranges go by position."""
    parts = {i: found for i, name in enumerate(header.names) if (found := _NUMBERED.fullmatch(name))}
    if not (first in parts and last in parts and parts[first][1] == parts[last][1]):
        return list(range(first, last + 1))
    low, high = sorted(float(parts[end][3]) for end in (first, last))
    return [i for i, found in parts.items() if found[1] == parts[first][1] and low <= float(found[3]) <= high]


def _each_once(header: Header, positions: list[int]) -> list[int]:
    """The positions, once it is certain that none of them has a duplicate header."""
    for position in positions:
        header.find(header.names[position])
    return positions


def _unmatched_message(header: Header, unmatched: list[str], taken: set[int]) -> str:
    lines = [f"The table has no column for {counted(len(unmatched), 'node')}:"]
    for i, node in enumerate(unmatched):
        lines.append(f"  {node!r}.{header.suggest(node, taken) if i < MOST_SUGGESTIONS else ''}")
    unused = [name for i, name in enumerate(header.names) if name and i not in taken]
    if unused:
        lines.append(f"Columns that no node uses: {listed(unused, most=12, quoted=True)}.")
    if any(split_lag(node)[0] != node for node in unmatched):
        lines.append("A node such as x[t-1] is an earlier value of x. Name the column of times with --time.")
    lines.append(f"Rename the node or the column. {latent_hint(unmatched[0])}")
    return "\n".join(lines)


def latent_hint(node: str) -> str:
    return (
        f"If a node was not measured, mark it as latent with --latent {shown(node)} (latent= in Python), "
        "or with [latent] in a dagitty graph."
    )
