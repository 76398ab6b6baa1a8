"""Categories from cells of text: which spellings are one level, which are missing, and in what order."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from dagcheck.common.wording import counted, listed, shown
from dagcheck.data.notation import ANY_MISSING, MISSING, folded
from dagcheck.data.table import Coded
from dagcheck.data.values.column import SourceColumn

_ANSWERS = ({"true", "false"}, {"yes", "no"})
_GENOTYPE = re.compile(r"(?:([a-z])/?\1)+")
_TWO_LETTER_CODE = re.compile(r"[A-Z]{2}")
_SCALES = [
    scale.split(",")
    for scale in (
        "none,very low,low,lower,mid,med,medium,middle,moderate,intermediate,high,higher,very high",
        "none,minimal,mild,moderate,severe,very severe,critical",
        "never,rarely,seldom,occasionally,sometimes,often,usually,very often,always",
        "strongly disagree,disagree,somewhat disagree,neutral,neither agree nor disagree,somewhat agree,"
        "agree,strongly agree",
        "very poor,very bad,poor,bad,fair,average,good,very good,excellent",
        "none,primary,secondary,tertiary",
        "small,medium,large",
        "i,ii,iii,iv,v,vi,vii,viii,ix,x",
        ",".join("abcdefgh"),
    )
]


def label(cell: object) -> str:
    """A cell as the name of a level. A spreadsheet's 1.0 is the 1 that it shows."""
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return " ".join(unicodedata.normalize("NFC", str(cell)).replace("\0", "").split())


def is_identifier(levels: int, rows: int) -> bool:
    return 2 * levels > rows


def to_levels(column: SourceColumn, coded: Coded) -> Coded:
    """The column with one cell for each level that occurs, sorted unless the source gives an order."""
    exact = column.table.in_memory
    names = [cell if exact and isinstance(cell, str) else label(cell) for cell in coded.cells]
    counts: Counter[str] = Counter()
    for name, count in zip(names, coded.counts().tolist(), strict=True):
        if count and (name or exact):
            counts[name] += count
    if not coded.declared:
        for name in _missing_labels(column, counts):
            del counts[name]
    spelling = {name: name for name in counts} if coded.declared or exact else _one_spelling(column, counts)
    levels = list(spelling) if coded.ordered else _sorted(set(spelling.values()))
    position = {level: i for i, level in enumerate(levels)}
    recode = np.array([position[spelling[name]] if name in spelling else -1 for name in names] + [-1])
    return Coded(recode[coded.codes], levels, declared=True, ordered=coded.ordered)


def _sorted(levels: set[str]) -> list[str]:
    """Codes by their value, and anything else by its text."""
    ordered = sorted(levels)
    with suppress(ValueError):
        return sorted(ordered, key=float)
    return ordered


def _missing_labels(column: SourceColumn, counts: dict[str, int]) -> list[str]:
    """The labels that stand for a missing value. The user hears of each, and of each doubtful one kept."""
    notation = column.table.notation
    if "" in notation.missing:
        return []
    keys = {name: key for name in counts if (key := folded(name)) in ANY_MISSING}
    others = counts.keys() - keys.keys()
    missing = []
    for name, key in sorted(keys.items()):
        among_answers = key == "na" and set(map(folded, others)) in _ANSWERS
        among_codes = name == "NA" and any(map(_TWO_LETTER_CODE.fullmatch, others))
        as_in_numbers = name in notation.missing_words and (notation.bare_na or not among_codes)
        if not column.table.in_memory and (key in MISSING or among_answers or as_in_numbers):
            missing.append(name)
        else:
            column.note(
                f"{shown(name)} ({counted(counts[name], 'row')}) is kept as a level. "
                f"If it means missing, pass --missing={shown(name)}."
            )
    if missing:
        rows = counted(sum(counts[name] for name in missing), "row")
        column.note(
            f"{listed(missing, quoted=True)} ({rows}) read as missing. "
            "To keep such levels, pass --missing=''."
        )
    return missing


def _one_spelling(column: SourceColumn, counts: dict[str, int]) -> dict[str, str]:
    """Each label's level: the commonest of the labels that differ from it in case or a full stop."""
    alike = defaultdict(list)
    for name in counts:
        alike[folded(name).removesuffix(".")].append(name)
    if len(alike) == len(counts) or _case_matters(alike, sum(counts.values())):
        return {name: name for name in counts}
    spelling: dict[str, str] = {}
    for names in alike.values():
        spelling |= dict.fromkeys(names, min(names, key=lambda name: (-counts[name], name)))
    merged = sorted(name for name, level in spelling.items() if name != level)
    column.note(
        f"{listed(merged, quoted=True)} read as {listed((spelling[name] for name in merged), quoted=True)}."
    )
    return spelling


def _case_matters(alike: dict[str, list[str]], rows: int) -> bool:
    """Case is the very difference between the genotypes AA, Aa and aa, and between generated codes."""
    if all(_GENOTYPE.fullmatch(key) for key in alike):
        return True
    letters = all(len(key) == 1 for key in alike)
    return (letters and len(alike) == 1) or (len(alike) > 10 and (letters or is_identifier(len(alike), rows)))


def evident_order(levels: Sequence[str]) -> list[str] | None:
    """The order of a familiar scale, or of labels with a number in each, such as 5-9 and 10-14."""
    keys = {level: folded(level).replace("_", " ") for level in levels}
    for scale in _SCALES:
        if set(keys.values()) <= set(scale):
            return sorted(levels, key=lambda level: scale.index(keys[level]))
    ranks, units = {}, set()
    for level, key in keys.items():
        found = re.fullmatch(r"(<|under|less than)?\D*?(-?\d+(?:\.\d+)?)([^a-z]*)(.*)", key)
        if not found or re.search(r"\d,\d", key):
            return None
        ranks[level] = (float(found[2]), found[1] is None, key.startswith(">"))
        units.add(re.sub(r"(to|and|or) \S+|[^a-z]|s$", "", found[4]))
    # 6 months does not come after 2 years.
    comparable = len(units - {""}) <= 1 and len(set(ranks.values())) == len(levels)
    return sorted(levels, key=ranks.__getitem__) if comparable else None
