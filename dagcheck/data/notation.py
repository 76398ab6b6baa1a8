"""How people write numbers and missing values, and which of those ways one table uses."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

Rows = Sequence[Sequence[str]]

# Missing in any column.
MISSING = frozenset(
    {"", ".", "..", "?", "n/a", "n.a.", "n.a", "nan", "-nan", "nat", "null", "<na>", "\\n", "(null)"}
    | {"#n/a", "#na", "#nv", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
)
# Missing among numbers or dates. Among words they may be a region, a treatment or a test result.
MISSING_OR_LABEL = frozenset(
    {"na", "none", "missing", "unknown", "nd", "n.d.", "-", "--", "---", "\N{EM DASH}"}
    | {f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"}  # Stata's and SAS's kinds of missing
)
ANY_MISSING = MISSING | MISSING_OR_LABEL
MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"  # as a pattern

_PLAIN_CHARACTERS = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
    | dict.fromkeys("\0\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}", "")
)
_UNIT = re.compile(r"(?:US|R|A|C)?[$€£¥₹%]")
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    digits = rf"(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[-+]?(?:(?:{digits})(?:e[-+]?\d+)?|inf|infinity)", re.IGNORECASE | re.ASCII)


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_TO_FLOAT = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def plain(text: str) -> str:
    """Without padding, full-width forms or typographic signs."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN_CHARACTERS)
    return " ".join(text.split())


def folded(text: str) -> str:
    return plain(text).casefold()


def split_number(text: str) -> tuple[str, str]:
    """The signed digits of a plain cell, and its currency or percent sign. Accountants' negatives count."""
    unit = ""
    if found := _UNIT.search(text):
        before, after = text[: found.start()].strip(), text[found.end() :].strip()
        if before in ("", "-", "+", "(") or after in ("", ")"):
            text, unit = before + after, found.group()
    if text.startswith("(") and text.endswith(")"):
        return "-" + text[1:-1], unit
    return ("-" + text[:-1] if text.endswith("-") else text), unit


def fits(digits: str, decimal: str) -> bool:
    return _NUMBER[decimal].fullmatch(digits) is not None


def to_float(digits: str, decimal: str) -> float:
    return float(digits.translate(_TO_FLOAT[decimal]))


def first_reading(digits: str, marks: Iterable[str] = ".,") -> float:
    """The number by the first of these decimal marks that fits, or NaN if none does."""
    return next((to_float(digits, mark) for mark in marks if fits(digits, mark)), math.nan)


def is_ambiguous(digits: str) -> bool:
    """Whether the one mark may be either a decimal mark or a thousands mark, as in 1,234."""
    return _AMBIGUOUS.fullmatch(digits) is not None


def is_number(cell: str) -> bool:
    digits, _ = split_number(plain(cell))
    return fits(digits, ".") or fits(digits, ",")


def mostly_numbers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if folded(cell) not in ANY_MISSING]
    return 2 * sum(map(is_number, filled)) > len(filled)


@dataclass(frozen=True)
class Notation:
    """What the user has said about the table's notation, and what its first rows show."""

    decimal: str | None = None
    dayfirst: bool | None = None
    missing: tuple[str, ...] = ()
    sample: Rows = ()
    separator: str = ""
    bare_na: bool = False  # text is quoted and NA is not, as R writes a missing value

    def decimal_for(self, mark: str) -> str | None:
        """The decimal mark by which to read 1.234 or 1,234, or None if the table leaves that open."""
        if self.decimal:
            return self.decimal
        if self._shows("."):
            return "." if mark == "." or not self._shows(",") else None
        return "," if self._shows(",") and (mark == "," or self.separator != ",") else None

    def _shows(self, decimal: str) -> bool:
        return decimal in self._decimals_shown

    @cached_property
    def _decimals_shown(self) -> set[str]:
        """The decimal marks of sample cells that can be read in one way only."""
        return {
            decimal
            for decimal, other in (".,", ",.")
            if any(fits(digits, decimal) and not fits(digits, other) for digits in self._digits(decimal))
        }

    def _digits(self, mark: str) -> Iterator[str]:
        return (split_number(plain(cell))[0] for row in self.sample for cell in row if mark in cell)

    @cached_property
    def missing_words(self) -> set[str]:
        """Words such as NA that this table is seen to use for a missing value."""
        words = {"NA"} if self.bare_na else set()
        for cells in zip_longest(*self.sample, fillvalue=""):
            found = {plain(cell) for cell in set(cells) if folded(cell) in MISSING_OR_LABEL}
            if found - words and mostly_numbers(cells):
                words |= found
        return words
