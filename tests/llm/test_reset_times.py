from datetime import UTC, datetime
from unittest import mock

import pytest

from somtum.llm import reset_times

NOW = datetime(2027, 3, 10, 12, 0, tzinfo=UTC).timestamp()
HOUR = 3600


@pytest.fixture(autouse=True)
def _at_noon():
    with mock.patch("time.time", return_value=NOW):
        yield


def local(*parts):
    return datetime(*parts).timestamp() - NOW


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        (f"Claude AI usage limit reached|{NOW + 500:.0f}", 500),
        ("You've hit your limit · resets 5pm (Europe/Berlin)", 4 * HOUR),
        ("5-hour limit reached ∙ resets 3:30am (UTC)", 15.5 * HOUR),
        ("You've hit your weekly limit · resets Mar 12 at 12pm (Asia/Bangkok)", 41 * HOUR),
        ("You've hit your usage limit. Try again at Mar 14th, 2027 3:05 PM.", local(2027, 3, 14, 15, 5)),
        ("You've hit your usage limit. Upgrade, or try again in 2 days 3 hours 5 minutes.", 51 * HOUR + 300),
        ("Rate limit reached for gpt. Please try again in 1m3.5s. Visit 10 sites.", 63.5),
        ('429: {"type": "usage_limit_reached", "resets_in_seconds": 900}', 900),
        ("You have reached your API usage limits. You will regain access on 2027-03-11 at 00:00 UTC.", 12 * HOUR),
        ("exceeded retry limit, last status: 429 Too Many Requests", None),
        ("You've hit your limit · resets 5pm (Middle/Earth)", None),
        ("You've hit your limit · resets Feb 31 at 25:00", None),
    ],
)
def test_the_end_of_a_limit_is_read_from_its_message(message, seconds):
    assert reset_times.is_limit(message)
    assert reset_times.in_message(message) == (seconds and NOW + seconds)


@pytest.mark.parametrize("message", ["HTTP 401: log in", "HTTP 429: Request too large for gpt on tokens per min"])
def test_what_no_wait_will_cure_is_no_limit(message):
    assert not reset_times.is_limit(message)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("90", 90), ("Wed, 10 Mar 2027 13:00:00 GMT", HOUR), ("soon", None), ("1.2.3", None), (None, None)],
)
def test_retry_after(header, seconds):
    assert reset_times.in_header(header) == (seconds and NOW + seconds)
