"""Measurements written as text, such as 72 kg or 132/81, told apart from codes such as P-017."""

import re
from collections import Counter

import numpy as np

from dagcheck.data.notation import MONTHS
from dagcheck.data.table import Coded
from dagcheck.data.values.column import SourceColumn
from dagcheck.data.values.labels import is_identifier

MOST_BANDS = 20  # more labels than this like "<5" or "12 kg" are measurements, not bands
MOST_FORMS = 8  # a measurement is written in a few ways, where addresses and remarks have many
PROBE_CELLS = 2000
LONGEST_CELL = 80

_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)*")
_CURRENCY = (
    "USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|INR|BRL|MXN|ZAR|SEK|NOK|DKK|PLN|CZK|HUF|RUB|TRY|KRW|SGD|HKD|IDR|"
    "KES|NGN|PHP|THB|AED|ILS|Rs|Rp|RM|[Kk]r|Fr|KSh|Ksh"
)
_QUANTITY = re.compile(
    r"^[^\w#]*\d"  # a number comes first, perhaps after a sign, a bracket or a quote
    r"|(?:[^\W\d_]{2}|[ (=:'\"])-?\d+[.,]\d+(?![.\d])"  # a decimal, unlike the code E11.9
    rf"|^(?i:{MONTHS})[-/ ]\d"
    r"| \d+/\d|[<>≤≥~≈$€£¥] ?\d"
    rf"|^(?:{_CURRENCY})\.? ?-?[1-9]|^(?i:about|approx|around|ca|circa|over|under)\.? \d"
)
_CODE = re.compile(
    r"0\d[-/_.\d]*[A-Z]*"  # padded with zeros
    r"|\d+(?:[-_:]\d+){2,}|\d+(?:\.\d+){2,}|\d+_\w+|\d+[-.][A-Za-z]\w*"
    r"|\d+[-/]0\d+|\d{4}[-/:]\d{1,2}|\d+-\d{4,}(?<!00)"  # a serial number in a group, or a season
    r"|\d+(?![dghkKlLmswxy]$)[A-Za-z]|\d+[A-Z]+\d\w*"  # 17a, but not 17g
    r"|\d+ [A-Z][\w.]* [A-Z].*"  # an address
)
_PAIR = re.compile(r"\W?(\d+(?:\.\d+)?) ?(?:-|/|to|,) ?(\d+(?:\.\d+)?)\D*")


def refuse_measurements(column: SourceColumn, coded: Coded, texts: list[str]) -> None:
    """Raise if the distinct cells, which cannot be read as numbers, are mostly quantities all the same."""
    filled = sorted(set(texts) - {""})
    probe = filled[:: 1 + len(filled) // PROBE_CELLS]
    quantities = [
        text
        for text in probe
        if len(text) <= LONGEST_CELL and _QUANTITY.search(text) and not _CODE.fullmatch(text)
    ]
    forms = Counter(_NUMBER.sub("0", text) for text in quantities).most_common(MOST_FORMS)
    if sum(count for _, count in forms) <= max(MOST_BANDS, len(probe) / 2):
        return
    few = len(filled) <= 2 * MOST_BANDS and not is_identifier(len(filled), len(coded.codes))
    if _are_labels(quantities, few=few):
        return
    culprits = set(quantities)
    raise column.cell_error(
        coded,
        np.array([text in culprits and not _NUMBER.fullmatch(text) for text in texts]),
        f"looks like a measurement, but is not a number, and the column would become {len(filled):,} "
        f"categories. Write one plain number in each cell. {column.nominal_hint}",
    )


def _are_labels(texts: list[str], *, few: bool) -> bool:
    """Whether pairs of numbers are `few` bands or sizes (5-9, 195/60), or count within groups (7-1, 7-2)."""
    pairs = [found for found in map(_PAIR.fullmatch, texts) if found]
    if 2 * len(pairs) <= len(texts):
        return False
    first, second = np.array([found.groups() for found in pairs], dtype=float).T
    return few or bool(second.min() <= 1 and (first > second).any() and all("-" in pair[0] for pair in pairs))
