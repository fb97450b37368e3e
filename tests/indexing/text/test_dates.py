from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutebook_indexing.text.dates.named import named_dates
from minutebook_indexing.text.dates.relative import annotate_dates

MONDAY = date(2023, 5, 8)


def periods(text):
    return [str(period) for named in named_dates(text) if (period := named.in_year(2020))]


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("on 7 May 2023", "7 May 2023"),
        ("on May 7th, 2023?", "7 May 2023"),
        ("on the 7th of may", "7 May 2020"),
        ("2023-05-07", "7 May 2023"),
        ("in Sept 2021", "September 2021"),
        ("in June", "June 2020"),
        ("in early March 2022", "1–10 March 2022"),
        ("during summer 2022", "1 June – 31 August 2022"),
        ("in 2019", "2019"),
        ("2023年5月7日", "7 May 2023"),
        ("十二月二十三号", "23 December 2020"),
        ("1月中旬", "11–20 January 2020"),
    ],
)
def test_named_dates_are_read(text, period):
    assert periods(text) == [period]


@pytest.mark.parametrize(
    "text", ["May I march?", "30 February 2023", "2023-13-45", "in 99999999", "0000年1月1日", "99月", "version 3.11.2"]
)
def test_an_absurd_date_is_ignored(text):
    assert periods(text) == []


def test_a_date_is_found_after_a_very_long_number():
    assert periods("7" * 100_000 + " 2023年上半年") == ["1 January – 30 June 2023"]


@pytest.mark.parametrize(
    ("text", "annotated"),
    [
        ("I went yesterday.", "I went yesterday (7 May 2023)."),
        ("Last Friday we met", "Last Friday (5 May 2023) we met"),
        ("last week", "last week (1–7 May 2023)"),
        ("two months ago", "two months ago (March 2023)"),
        ("next year", "next year (2024)"),
        ("我昨天去了", "我昨天 (7 May 2023)去了"),
        ("上周三见面", "上周三 (3 May 2023)见面"),
    ],
)
def test_a_relative_date_keeps_its_wording_and_gains_its_days(text, annotated):
    assert annotate_dates(text, MONDAY) == annotated


@pytest.mark.parametrize("text", ["the last week of May", "yesterday = now - 1", "get_yesterday()", "然后天气变了"])
def test_what_only_looks_relative_is_left_alone(text):
    assert annotate_dates(text, MONDAY) == text


@given(st.sampled_from([date.min, date.max]) | st.dates())
def test_the_edges_of_the_calendar_lose_no_words(today):
    words = ["yesterday", "tomorrow", "next", "year", "999", "years", "ago", "last", "weekend"]
    kept = iter(annotate_dates(" ".join(words), today).split())
    assert all(word in kept for word in words)
