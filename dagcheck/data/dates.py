"""Dates and clock times, as days."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from dagcheck.data.column import Column
from dagcheck.data.dataset import Floats, Mask
from dagcheck.data.table import Coded

WIDEST_SHORT_YEARS = 80 * 365  # two-digit years that span more were split between the wrong centuries

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_TIME = r"(?:[T ,:]+\d\d?:\d\d.*)?"
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)" + _TIME)
_DATE = re.compile(
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d\d){{1,2}}"
    rf"|(?:[a-z]+, )?\d\d?(?:st|nd|rd|th)?[-/. ]*{_MONTH}[-/, ]*(?:\d\d){{1,2}}"
    rf"|(?:[a-z]+,? )?{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}|\d{{4}}[- ]{_MONTH}[- ]\d\d?"
    rf"|\d\d?\.?[- ](?:de )?[^\W\d]{{3,10}}\.?[- ](?:de )?(?:19|20)\d\d|\d{{4}}年.+){_TIME}",
    re.IGNORECASE,
)
# Months and quarters. Seasons such as 2012-13 look alike, so these are dates only if every cell is.
_PERIOD = re.compile(
    rf"(?:19|20)\d\d(?:[-/]\d\d|-?Q[1-4])|\d\d?/(?:19|20)\d\d|{_MONTH}[- ](?:19|20)\d\d", re.IGNORECASE
)
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)?", re.IGNORECASE)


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


def parse_dates(column: Column, coded: Coded, texts: list[str]) -> Floats | None:
    """The time in each distinct cell, or None for a column of something else. Missing `texts` are empty."""
    filled = np.array([text != "" for text in texts])
    counts = coded.counts()

    def prevails(pattern: re.Pattern[str]) -> Mask | None:
        matches = np.array([pattern.fullmatch(text) is not None for text in texts])
        return matches if 2 * counts[matches].sum() > counts[filled].sum() else None

    if (dates := prevails(_DATE)) is not None:
        days = _calendar_days(column, coded, np.where(dates, np.array(texts, dtype=object), "").tolist())
    elif prevails(_CLOCK) is not None:
        days = np.array([_clock_days(text) for text in texts])
    elif (periods := prevails(_PERIOD)) is not None and periods[filled].all():
        days = _parsed(texts, dayfirst=False)
        return None if np.isnan(days[filled]).any() else days
    else:
        return None
    if (unread := filled & np.isnan(days)).any():
        raise column.cell_error(
            coded,
            unread,
            f"cannot be read as a date or time. Write it like 2024-01-31. {column.nominal_hint}",
        )
    return days


def _clock_days(text: str) -> float:
    if not (found := _CLOCK.fullmatch(text)):
        return np.nan
    hours, minutes, seconds = (float(part or 0) for part in found.groups()[:3])
    if half := found[4]:
        hours = hours % 12 + 12 * (half.lower() == "pm")
    return (hours + minutes / 60 + seconds / 3600) / 24


def _calendar_days(column: Column, coded: Coded, texts: list[str]) -> Floats:
    parts = [_DAY_AND_MONTH.fullmatch(text) for text in texts]
    if any(parts) and _day_comes_first(column, coded, parts):
        # pandas would apply its `dayfirst` to 2024-01-02 too, so those cells are parsed apart.
        swapped = np.array([found is not None for found in parts])
        cells = np.array(texts, dtype=object)
        days = _parsed(np.where(swapped, "", cells).tolist(), dayfirst=False)
        days[swapped] = _parsed(cells[swapped].tolist(), dayfirst=True)
    else:
        days = _parsed(texts, dayfirst=False)
    short = np.array([re.search(r"\d{4}", text) is None for text in texts]) & ~np.isnan(days)
    if short.any() and np.ptp(days[short]) > WIDEST_SHORT_YEARS:
        raise column.cell_error(
            coded, days == days[short].max(), "leaves the century open. Save the years with four digits."
        )
    return days


def _day_comes_first(column: Column, coded: Coded, parts: list[re.Match[str] | None]) -> bool:
    # The cells that can only be read with the day first, and those that can only be read with it second.
    first, second = (np.array([bool(found and int(found[i]) > 12) for found in parts]) for i in (1, 3))
    dayfirst = column.table.notation.dayfirst
    if dayfirst is None:
        if first.any() or second.any():
            dayfirst = bool(first.sum() >= second.sum())
        elif all(found[2] == "." or int(found[1]) == int(found[3]) for found in parts if found):
            dayfirst = True
        else:
            raise column.cell_error(
                coded,
                np.array([found is not None for found in parts]),
                "may have the day or the month first. Say which with --dayfirst or --no-dayfirst "
                "(dayfirst= in Python).",
            )
    if (against := second if dayfirst else first).any():
        order = "day" if dayfirst else "month"
        raise column.cell_error(
            coded, against, f"is no date with the {order} first. Write all dates in one way."
        )
    return dayfirst


def _parsed(texts: list[str], *, dayfirst: bool) -> Floats:
    """Days, with NaN for what is no date. One format is fast, so only the rest is parsed cell by cell."""
    # SAS puts a colon between the date and the time.
    cells = pd.Series([re.sub(r"(?<=[A-Z]{3}\d{4}):", " ", text) for text in texts], dtype=object)
    days = np.full(len(texts), np.nan)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas comments on the order of day and month, and on zone names
        usual = guess_datetime_format(next(filter(None, cells), ""), dayfirst=dayfirst)
        for form in (usual or "ISO8601", "mixed"):
            left = np.isnan(days)
            days[left] = to_days(
                pd.to_datetime(cells[left], format=form, dayfirst=dayfirst, utc=True, errors="coerce")
            )
    return days
