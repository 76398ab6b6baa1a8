"""Users' names and cells inside messages: shown safely, listed, counted and suggested."""

import difflib
import re
from collections.abc import Iterable

LONGEST_SHOWN = 60
# Control characters, line separators, direction overrides, and what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
# Words that read from the right, with the numbers between and after them. A comma or a sign ends a name.
_RIGHT_TO_LEFT_NAME = re.compile(rf"([{_RIGHT_TO_LEFT}](?:[\u200c\u200d_ ./-]?[\d{_RIGHT_TO_LEFT}])*)")
_MOST_COMPARED = 5_000  # difflib is slow, and a table can have 100,000 columns


def printable(text: str) -> str:
    """Spell out the characters that would act on a terminal or a page instead of showing."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def printable_lines(text: str) -> str:
    """The same for a text whose line ends and tabs are its own."""
    return re.sub(r"[^\n\t]+", lambda match: printable(match[0]), text.replace("\r\n", "\n"))


def by_direction(text: str) -> list[str]:
    """The text in parts, of which every second is a name that reads from the right.

    Unless such names are set apart, a display swaps two that follow each other, and turns an arrow's sense.
    """
    return _RIGHT_TO_LEFT_NAME.split(text)


def shown(value: object) -> str:
    """A user's text inside a sentence: in quotes, cut short, and with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= LONGEST_SHOWN else text[:LONGEST_SHOWN] + "...")


def listed(
    values: Iterable[object], most: int | None = 8, separator: str = ", ", *, quoted: bool = False
) -> str:
    """The values, or the first `most` and how many are left. One left over is named, not counted."""
    items = list(values)
    named = items if most is None or len(items) <= most + 1 else items[:most]
    text = separator.join(map(shown if quoted else str, named))
    return text if named is items else f"{text} and {len(items) - len(named):,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def did_you_mean(written: str, choices: Iterable[str], most: int = 1) -> str:
    """A sentence to append to an error, or nothing if no choice is spelled like this text or contains it."""
    key = _folded(written)
    by_key = {_folded(choice): choice for choice in choices}
    alike = difflib.get_close_matches(key, list(by_key)[:_MOST_COMPARED], n=most)
    containing = [other for other in by_key if key in other.split("_") or (len(key) > 2 and key in other)]
    near = [by_key[other] for other in dict.fromkeys(alike + containing) if other][:most]
    return f" Did you mean {listed(near, most, ' or ', quoted=True)}?" if near else ""


def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")
