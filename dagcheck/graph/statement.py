"""A conditional independence statement: what graphs imply and engines test."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

from dagcheck.common.quoting import QUOTED, quote, unquote
from dagcheck.common.wording import printable
from dagcheck.errors import UsageError

_INDEPENDENT = r"_\|\|_|_\|_|[⊥⟂]{1,2}|⫫"
_TOKEN = re.compile(
    rf"""\s*+(?:(?P<independent>{_INDEPENDENT})|(?P<bar>[|\u2223])|(?P<comma>,)|(?P<quoted>{QUOTED})
    |(?P<bare>(?:(?!{_INDEPENDENT})[^|\u2223,"])++)|(?P<stray>"))""",
    re.VERBOSE,
)
_PLAIN_NAME = re.compile(rf"""(?![\s'“„‘])(?:(?!{_INDEPENDENT})[^|\u2223,"])+(?<!\s)""")  # noqa: RUF001
_SHAPE = re.compile(r"n(,n)*⊥n(,n)*(\|(n(,n)*)?)?")
_SHAPE_OF = {"independent": "⊥", "bar": "|", "comma": ",", "quoted": "n", "bare": "n", "stray": "?"}


@dataclass(frozen=True, order=True)
class Statement:
    """A conditional independence statement: `x` is independent of `y` given `given`.

    Attributes
    ----------
    x, y : tuple of str
        The two sides. Several names on a side are taken jointly.
    given : tuple of str
        The conditioning set, which is empty by default.

    Examples
    --------
    >>> from dagcheck import Statement
    >>> statement = Statement(("sleep",), ("mood",), ("stress", "age"))
    >>> print(statement)
    sleep _||_ mood | stress, age
    >>> statement.canonical()
    Statement(x=('mood',), y=('sleep',), given=('age', 'stress'))
    """

    kind: ClassVar[str] = "independence"
    x: tuple[str, ...]
    y: tuple[str, ...]
    given: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """Those of `x`, `y` and `given`, in that order."""
        return self.x + self.y + self.given

    def canonical(self) -> "Statement":
        """The one spelling shared by every ordering of the names and of the two sides."""
        x, y = sorted([tuple(sorted(self.x)), tuple(sorted(self.y))])
        return Statement(x, y, tuple(sorted(self.given)))

    def __str__(self) -> str:
        return self.written()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(printable(str(self)))

    def written(self, join: Callable[[Sequence[str]], str] = ", ".join, sign: str = "_||_") -> str:
        """By default, the text that `parse_statement` reads back. `join` writes each list of names."""
        x, y, given = (join([_spelled(name) for name in part]) for part in (self.x, self.y, self.given))
        return f"{x} {sign} {y} | {given}" if self.given else f"{x} {sign} {y}"


class Tetrads(Statement):
    """The other kind of constraint: the two of `x` have covariances in one ratio with every one of `y`."""

    kind = "tetrads"

    def canonical(self) -> "Tetrads":
        return self

    def written(self, join: Callable[[Sequence[str]], str] = ", ".join, sign: str = "") -> str:
        return f"tetrads of {super().written(join, 'with')}"


@lru_cache(maxsize=4096)
def _spelled(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else quote(name)


def parse_statement(text: str) -> Statement:
    """Read `x _||_ y | a, b`, or the same with `⊥`. A name that holds a comma or a bar needs quotes."""
    tokens = [(match.lastgroup or "", match[0].strip()) for match in _TOKEN.finditer(text.strip())]
    if not _SHAPE.fullmatch("".join(_SHAPE_OF[kind] for kind, _ in tokens)):
        raise UsageError(
            f"Cannot read the statement {text!r}. Write it as 'x _||_ y' or 'x _||_ y | a, b', "
            "with double quotes around any name that holds a comma or a bar."
        )
    parts: list[list[str]] = [[]]
    for kind, written in tokens:
        if kind in ("independent", "bar"):
            parts.append([])
        elif kind != "comma":
            parts[-1].append(unquote(written) if kind == "quoted" else written)
    statement = Statement(*(tuple(dict.fromkeys(part)) for part in parts))
    for name in statement.names:
        if statement.names.count(name) > 1:
            raise UsageError(
                f"The statement {text!r} has {name!r} in two places. Each name can have only one."
            )
    return statement
