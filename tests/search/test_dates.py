import time
from datetime import datetime

import pytest

from somtum.search import dates


@pytest.mark.parametrize(
    ("query", "start", "end"),
    [
        ("the outage on 3rd of March, 2026", (2026, 3, 3), (2026, 3, 4)),
        ("March 3, 2026", (2026, 3, 3), (2026, 3, 4)),
        ("what we did in December 2025", (2025, 12, 1), (2026, 1, 1)),
        ("deploy 2026-02", (2026, 2, 1), (2026, 3, 1)),
    ],
)
def test_a_date_names_its_day_or_month(query, start, end):
    assert dates.split(query)[0] == (datetime(*start).timestamp(), datetime(*end).timestamp())


@pytest.mark.parametrize(
    "query", ["it may fail", "31 February 2026", "2026-02-03T10:00:00 ERROR", "2026-13-01", "mock date.today()"]
)
def test_other_text_names_no_time(query):
    assert dates.split(query)[0] is None


def test_yesterday_is_nearer_than_last_month():
    yesterday, now = dates.split("what broke yesterday?")[0], time.time()
    assert yesterday.nearness(now - 90_000, now - 80_000) == 1 > 0.1 > yesterday.nearness(0, now - 30 * 86_400)


@pytest.mark.parametrize(("words", "days"), [("Two weeks ago", 14), ("3 days ago", 3), ("last month", 35)])
def test_the_words_for_a_time_are_not_searched_for(words, days):
    period, rest = dates.split(f"Ünïcode İ bug {words}")
    then = time.time() - days * 86_400
    assert rest.strip() == "Ünïcode İ bug" and period.nearness(then, then) == 1 > period.nearness(time.time(), 2e9)
