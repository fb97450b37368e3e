"""The days that a question asks about."""

import re
from datetime import date

import numpy as np

from minutebook_indexing.data.arrays import Mask
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.query import Query
from minutebook_indexing.text.dates.calendar import DAY_MS, Period, local_time, moment
from minutebook_indexing.text.dates.named import NamedDate, named_dates
from minutebook_indexing.text.dates.relative import present_periods, relative_dates

MAX_DATES = 8
YEAR_DAYS = 365.2425
MAX_YEARS = 50
"""A date without a year is tried in and around each year that the memory has, up to this many."""

# "Who wrote Yesterday?"
_TITLE = re.compile(r"(?<=[a-z,] )(?:Yesterday|Tomorrow|Today|(?:Last|Next|This) (?:Night|Week|Month|Year))\b")
_KEPT = "_asked_days"


def asked_days(query: Query, columns: Columns) -> list[tuple[int, int]]:
    """The first and last day of each period that the question names, counted from 1970.

    A relative date counts from a day that the query states, else from its `now`, else from the user's latest message.
    A date without a year is given once for each year that the memory has.
    """
    known, days = vars(query).get(_KEPT, (None, []))
    if known is not columns:
        vars(query)[_KEPT] = columns, (days := sorted({period.days for period in _periods(query, columns)}))
    return list(days)


def said_when_asked(query: Query, columns: Columns) -> Mask:
    """Which passages were said within a period that the question names."""
    within = np.zeros(len(columns), bool)
    for first, last in asked_days(query, columns):
        within |= (first <= columns.local_day) & (columns.local_day < last + 1)
    return within


def _periods(query: Query, columns: Columns) -> list[Period]:
    question = _TITLE.sub("", query.question)
    named = named_dates(question)[:MAX_DATES]
    periods = [period for it in named for year in _years(it, columns) if (period := it.in_year(year))]
    stated = periods[0].first if len(periods) == 1 and periods[0].first == periods[0].last else None
    if today := query.today or stated or _today(query, columns):
        relative = [period for _, period in relative_dates(question, today)] or present_periods(question, today)
        # In "As of 7 June 2024, what did I do last Tuesday?" the date only says from when to count.
        periods = relative[:MAX_DATES] if relative and today == stated else periods + relative[:MAX_DATES]
    return periods


def _years(named: NamedDate, columns: Columns) -> set[int]:
    if named.year is not None:
        return {named.year}
    day = columns.local_day[~np.isnan(columns.day)]
    lived = (1970 + np.unique(day // YEAR_DAYS)[-MAX_YEARS:]).astype(int).tolist()
    return {year + step for year in lived for step in (-1, 0, 1)}


def _today(query: Query, columns: Columns) -> date | None:
    time, offset = query.now, query.utc_offset
    if (latest := columns.latest) is not None:
        time = round(columns.day[latest] * DAY_MS) if time is None else time
        offset = int(columns.traits["utc_offset"][latest]) if offset is None else offset
    return None if time is None else moment(local_time(time, offset)).date()
