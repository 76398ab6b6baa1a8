"""Fitting users' text into a number of columns."""

import textwrap
import unicodedata

from dagcheck.common.wording import printable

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
