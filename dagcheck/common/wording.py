"""Users' names and cells inside messages."""

from collections.abc import Iterable

LONGEST_SHOWN = 60


def shown(value: object) -> str:
    """In quotes, cut short, and with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= LONGEST_SHOWN else text[:LONGEST_SHOWN] + "...")


def listed(values: Iterable[object], most: int = 6) -> str:
    items = list(values)
    text = ", ".join(map(shown, items[:most]))
    return text if len(items) <= most else f"{text} and {len(items) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
