"""Time: the period that the query names."""

import numpy as np

from minutebook_indexing import Memory, Query, Scores, Unit, named_dates

LAG_DAYS = 7
"""People tell of an event after it. The signal fades to nothing over this many days."""
YEAR_DAYS = 365.2425
MAX_DATES = 8
MAX_YEARS = 50
"""A date without a year is tried in and around each year that the memory has, up to this many."""


class Dates(Unit):
    """Passages said in the period that the query names, or just after it, or that speak of it."""

    def score(self, query: Query, memory: Memory) -> Scores | None:
        if not (named := named_dates(query.question)[:MAX_DATES]):
            return None
        columns = memory.columns
        day = np.floor(columns.local_day)
        lived = (1970 + np.unique(day[~np.isnan(day)] // YEAR_DAYS)[-MAX_YEARS:]).astype(int).tolist()
        years = {year + step for year in lived for step in (-1, 0, 1)}
        periods = {period.days for date in named for year in years if (period := date.in_year(year))}

        about_first, about_last = columns.traits["about"].T
        scores = np.zeros(len(columns), np.float32)
        for first, last in periods:
            said = np.where(day >= first, np.minimum(1, 1 - (day - last) / (LAG_DAYS + 1)), 0)
            # A passage about all of 2023 is not about one day of it.
            about = (
                (about_first <= last) & (about_last >= first) & (about_last - about_first <= last - first + LAG_DAYS)
            )
            np.maximum(scores, np.maximum(said, about), out=scores, casting="same_kind")
        return scores
