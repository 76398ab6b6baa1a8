"""Numbers, lists and users' names as text."""

import textwrap
import unicodedata
from collections.abc import Sequence

from dagcheck.common.wording import listed, printable

_SMALLEST_P = 1e-15
_FEWEST_CHARACTERS = 4  # on a line, or textwrap has no room for its placeholder


def shortened(text: str, width: int) -> str:
    """Cut from the middle, since long names often differ only at the end."""
    cut, kept = text, width - 3
    while columns_taken(cut) > width and kept > 0:
        cut, kept = f"{text[: kept - kept // 3]}...{text[len(text) - kept // 3 :]}", kept - 1
    return cut


def wrapped(text: str, width: int, first: str = "", rest: str = "", lines: int | None = None) -> list[str]:
    """Printable lines, with the indents `first` and `rest`. textwrap counts a wide character as one."""
    for length in range(width, width // 2 - 1, -1):
        result = textwrap.wrap(
            printable(text),
            max(length, len(first) + _FEWEST_CHARACTERS, len(rest) + _FEWEST_CHARACTERS),
            initial_indent=first,
            subsequent_indent=rest,
            break_on_hyphens=False,
            max_lines=lines,
            placeholder=" ...",
        )
        if all(columns_taken(line) <= width for line in result):
            break
    return result


def columns_taken(text: str) -> int:
    """The width of the text, in which an East Asian character counts twice."""
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def braces(names: Sequence[str], limit: int | None = None) -> str:
    return f"{{{listed(names, limit)}}}"


def _digits(size: float) -> int:
    """Two decimals, or as many as it takes for a small effect not to read as zero."""
    return 2 if size >= 0.025 or size < 5e-5 else 3 if size >= 0.0025 else 4


def decimal(value: float) -> str:
    return f"{value:z.{_digits(abs(value))}f}"


def estimate(value: float, bounds: tuple[float, float], digits: int | None = None) -> str:
    digits = _digits(max(map(abs, bounds))) if digits is None else digits
    return f"{value:z.{digits}f} [{bounds[0]:z.{digits}f}, {bounds[1]:z.{digits}f}]"


def probability(p: float) -> str:
    if p < _SMALLEST_P:
        return f"< {_SMALLEST_P:.0e}"
    if p < 0.001:
        return f"{p:.1e}".replace("e-0", "e-")
    return f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_is(p: float) -> str:
    return f"p {probability(p)}" if p < _SMALLEST_P else f"p = {probability(p)}"
