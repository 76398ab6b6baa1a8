"""The name of a relation between rows. It stands apart, since a listing loads no NumPy."""

from dataclasses import dataclass
from typing import Literal

DependenceKind = Literal["cluster", "time", "space", "order", "duplicates"]


@dataclass(frozen=True, order=True)
class Dependence:
    """A way in which rows are related, as a report gives it.

    Attributes
    ----------
    kind : {"cluster", "time", "space", "order", "duplicates"}
        Rows share a group, are near in time, in space or in the table, or repeat each other.
    columns : tuple of str
        The columns that show it.
    declared : bool
        Whether the user named it. Otherwise the check found it.
    """

    kind: DependenceKind
    columns: tuple[str, ...] = ()
    declared: bool = False
