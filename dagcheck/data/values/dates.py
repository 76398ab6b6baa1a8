"""Dates, clock times and durations, as days."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from dagcheck.common.arrays import Floats, Mask
from dagcheck.data.notation import MONTHS
from dagcheck.data.table import Coded
from dagcheck.data.values.column import SourceColumn
from dagcheck.data.values.measurements import MOST_BANDS

WIDEST_SHORT_YEARS = 80 * 365  # two-digit years that span more were split between the wrong centuries

_MONTH = rf"(?:{MONTHS})[a-z]{{0,6}}\.?"
_YEAR = r"(?:1[6-9]|20)\d\d"
_TIME = r"\.?(?:[T ,:]+\d\d?:\d\d.*)?"
_DAY_AND_MONTH = r"^(\d\d?)([-/.]) ?(\d\d?)\2 ?(?:\d\d){1,2}" + _TIME + "$"
_DATE = (
    rf"(?:\d{{4}}[-/.] ?\d\d?[-/.] ?\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d\d){{1,2}}"
    rf"|(?:[a-z]+, )?\d\d?(?:st|nd|rd|th)?[-/. ]*{_MONTH}[-/, ]*(?:\d\d){{1,2}}"
    rf"|(?:[a-z]+,? )?{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}|\d{{4}}[- ]{_MONTH}[- ]\d\d?"
    rf"|\d\d?\.?[- ](?:de )?[^\W\d]{{3,10}}\.?[- ](?:de )?(?:19|20)\d\d|\d{{4}}年.+){_TIME}"
)
# Weeks, months and quarters. Seasons such as 2012-13 look alike, so these are dates only if every cell is.
_PERIOD = rf"{_YEAR}(?:[-/]\d\d?|[- ]?[QW]\d\d?|[- ]{_MONTH})|\d\d?/{_YEAR}|(?:{_MONTH}|Q\d)[- ]{_YEAR}"
_CLOCK = r"^(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)?$"
_UNIT = r"(?:days?|hours?|hr|minutes?|min|seconds?|sec|(?-i:ms|[dhms]))"
# pandas drops the marks in "1,5 h" and "10-20 min", so it is given only these forms. A lone m may be months.
_DURATION = (
    rf"(?![\d.]+ ?m$)-?(?:\d+(?:\.\d+)? ?{_UNIT},? ?){{1,4}}"
    r"|-?\d+ days?,? \+?\d\d?:\d\d:\d\d(?:\.\d+)?|P(?:\d+D)?T(?:\d+[HMS]){1,3}"
)


def to_days(times: pd.Series) -> Floats:
    """Days since 1970 for dates (in UTC if they have a time zone), and days for durations."""
    if isinstance(times.dtype, pd.PeriodDtype):
        times = times.dt.start_time
    if isinstance(times.dtype, pd.DatetimeTZDtype):
        times = times.dt.tz_convert(None)
    values = times.to_numpy()
    if values.dtype.kind == "M":
        values = values - np.datetime64(0, "D")
    return np.asarray(values / np.timedelta64(1, "D"))


def parse_dates(column: SourceColumn, coded: Coded, texts: list[str], *, required: bool) -> Floats | None:
    """The time in each distinct cell, or None for a column of something else. Missing `texts` are empty."""
    filled = np.array([text != "" for text in texts])
    cells = pd.Series(texts, dtype=object)
    counts = coded.counts()

    def matching(pattern: str) -> Mask:
        return np.array(list(map(re.compile(pattern, re.IGNORECASE).fullmatch, texts)), dtype=bool)

    def prevail(matches: Mask) -> bool:
        return bool(2 * counts[matches].sum() > counts[filled].sum())

    if prevail(dates := matching(_DATE)):
        days = _calendar_days(column, coded, cells.where(dates, ""))
    elif prevail(matching(_CLOCK)) or (
        (required or filled.sum() > MOST_BANDS) and prevail(matching(_DURATION))  # 20s and 30s are bands
    ):
        days = _durations(cells, matching(_DURATION))
    elif matching(_PERIOD)[filled].all():
        days = _period_starts(cells)
        return None if np.isnan(days[filled]).any() else days
    else:
        return None
    if (unread := filled & np.isnan(days)).any():
        raise column.cell_error(
            coded,
            unread,
            f"cannot be read as a date or time. Write it like 2024-01-31 or 7:18:00. {column.nominal_hint}",
        )
    return days


def _period_starts(cells: pd.Series) -> Floats:
    if cells.str.contains("W").any():
        mondays = cells.str.replace(r"\W", "", regex=True) + "-1"
        return to_days(pd.to_datetime(mondays, format="%GW%V-%u", errors="coerce"))
    quarters = {r"(Q\d)\W(\d{4})": r"\2\1", " Q": "Q"}
    return _parsed(cells.replace(quarters, regex=True), dayfirst=False)


def _durations(cells: pd.Series, with_units: Mask) -> Floats:
    """Days, from times on a clock and from durations `with_units`."""
    parts = cells.str.lower().str.extract(_CLOCK)
    hours, minutes, seconds = (parts[i].astype(float) for i in range(3))
    hours = hours.where(parts[3].isna(), hours % 12 + 12 * (parts[3] == "pm"))
    days: Floats = ((hours + minutes / 60 + seconds.fillna(0) / 3600) / 24).to_numpy(copy=True)
    # Beside hours or seconds, a lone m is minutes.
    if cells[with_units].str.contains(r"h.*\dm|\dm.*\ds").any():
        with_units = with_units | cells.str.fullmatch(r"\d+ ?m").to_numpy(dtype=bool)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas prefers D to d
        days[with_units] = to_days(pd.to_timedelta(cells[with_units], errors="coerce"))
    return days


def _calendar_days(column: SourceColumn, coded: Coded, cells: pd.Series) -> Floats:
    parts = cells.str.extract(_DAY_AND_MONTH)
    # pandas would apply its `dayfirst` to 2024-01-02 too, so those cells are parsed apart.
    swapped = parts[0].notna().to_numpy() & _day_comes_first(column, coded, parts)
    days = _parsed(cells.mask(swapped, ""), dayfirst=False)
    days[swapped] = _parsed(cells[swapped], dayfirst=True)
    short = ~cells.str.contains(r"\d{4}").to_numpy(dtype=bool) & ~np.isnan(days)
    if short.any() and np.ptp(days[short]) > WIDEST_SHORT_YEARS:
        raise column.cell_error(
            coded, days == days[short].max(), "leaves the century open. Save the years with four digits."
        )
    return days


def _day_comes_first(column: SourceColumn, coded: Coded, parts: pd.DataFrame) -> bool:
    first, second = (parts[i].to_numpy(dtype=float) for i in (0, 2))
    dayfirst = column.table.notation.dayfirst
    if dayfirst is None:
        open_cells = (np.abs(first - second) > 0) & (parts[1] != ".").to_numpy()
        if open_cells.any() and not (np.maximum(first, second) > 12).any():
            raise column.cell_error(
                coded,
                open_cells,
                "may have the day or the month first. Say which with --dayfirst or --no-dayfirst "
                "(dayfirst= in Python).",
            )
        dayfirst = bool((first > 12).sum() >= (second > 12).sum())
    if (against := (second if dayfirst else first) > 12).any():
        order = "day" if dayfirst else "month"
        raise column.cell_error(
            coded, against, f"is no date with the {order} first. Write all dates in one way."
        )
    return dayfirst


def _parsed(cells: pd.Series, *, dayfirst: bool) -> Floats:
    """Days, with NaN for what is no date. One format is fast, so only the rest is parsed cell by cell."""
    cells = cells.str.replace(r"(?<=[A-Z]{3}\d{4}):", " ", regex=True)  # SAS puts a colon before the time
    days = np.full(len(cells), np.nan)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas comments on the order of day and month, and on zone names
        usual = guess_datetime_format(next(filter(None, cells), ""), dayfirst=dayfirst)
        for form in (usual or "ISO8601", "mixed"):
            left = np.isnan(days)
            days[left] = to_days(
                pd.to_datetime(cells[left], format=form, dayfirst=dayfirst, utc=True, errors="coerce")
            )
    return days
