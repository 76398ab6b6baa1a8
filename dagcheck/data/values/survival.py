"""A right-censored time, from a column of follow-up and a column that marks the event."""

import re

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.common.wording import listed, shown
from dagcheck.data.dataset import Variable
from dagcheck.data.notation import folded
from dagcheck.data.table import Coded, Raw
from dagcheck.data.values.cells import as_categories, as_numbers, interpret
from dagcheck.data.values.column import SourceColumn
from dagcheck.data.values.labels import label

_MARKS = {
    **dict.fromkeys(
        ("1", "true", "t", "yes", "y", "event", "dead", "died", "death", "deceased", "failed"), 1.0
    ),
    **dict.fromkeys(("0", "false", "f", "no", "n", "censored", "censor", "alive", "living"), 0.0),
}
# A column with such a name and only such values is coded one way in some studies, and not in others.
_NO_EVENT = re.compile(r"(?<![a-z])(cens(?!us)|alive|survived)")
_SAYS_NOTHING = frozenset(("0", "1", "true", "false", "t", "f", "yes", "no", "y", "n"))


def read_survival(
    node: str, time: tuple[SourceColumn, Raw], event: tuple[SourceColumn, Raw], mark: str | None
) -> Variable:
    """`mark` is the value that stands for the event, if the user named it."""
    times, events = as_numbers(*time), _events(*event) if mark is None else _marked(*event, mark)
    if (negative := times < 0).any():
        raise time[0].error(
            f"the follow-up time {times[negative][0]:g} is negative. Pass a code for gaps to --missing.",
            negative,
        )
    if not (events == 1).any():
        raise event[0].error("no row has the event.")
    return Variable(node, "survival", np.where(np.isnan(events), np.nan, times), events=events == 1)


def _marked(column: SourceColumn, raw: Raw, mark: str) -> Floats:
    coded = as_categories(column, raw)
    matches = [folded(cell) == folded(mark) for cell in coded.cells]
    if not any(matches):
        raise column.error(
            f"no row has the event {shown(mark)}. It has {listed(coded.cells, 5, quoted=True)}."
        )
    return coded.spread(np.array(matches, dtype=float))


def _events(column: SourceColumn, raw: Raw) -> Floats:
    data = interpret(column, raw)
    if isinstance(data, Coded):
        found, events = data.cells, data.spread([_MARKS.get(folded(cell), -1.0) for cell in data.cells])
    else:
        events = as_numbers(column, data)
        found = list(map(label, np.unique(events[~np.isnan(events)])))
        if found == ["1", "2"]:
            column.note("2 read as the event and 1 as censored, as R's Surv() does.")
            events = events - 1
    if (wrong := (events != 0) & (events != 1) & ~np.isnan(events)).any():
        raise column.error(
            f"an event column is binary, with 1 for the event and 0 for censored, but this one has "
            f"{listed(found, 5, quoted=True)}. Name the event's value, as in status=2. "
            "--survival takes the time first, then the event.",
            wrong,
        )
    if _NO_EVENT.search(folded(column.name)) and _SAYS_NOTHING.issuperset(map(folded, found)):
        ways = " or ".join(f'--survival "NODE=TIME,{column.name}={each}"' for each in found)
        raise column.error(
            f"by its name, it may mark the rows without the event. Which value is the event? Pass {ways}."
        )
    return events
