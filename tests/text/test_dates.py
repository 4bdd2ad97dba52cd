from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram.text.dates import happened_on

WEDNESDAY = datetime(2026, 3, 11, 12, tzinfo=UTC)
MOMENTS = st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("I moved the day before yesterday", "2026-03-09"),
        ("kemarin aku tanda tangan", "2026-03-10"),
        ("I quit two weeks ago", "2026-02-25"),
        ("3 hari yang lalu", "2026-03-08"),
        ("the exam is in 3 days", "2026-03-14"),
        ("we met last Wednesday", "2026-03-04"),
        ("we met on Monday", "2026-03-09"),
        ("Jumat depan aku cuti", "2026-03-13"),
        ("we launched on December 3rd", "2025-12-03"),
        ("the wedding is on 3 December", "2026-12-03"),
        ("lahir 17 Agustus 1990", "1990-08-17"),
        ("released 2024-02-29", "2024-02-29"),
    ],
)
def test_a_named_day(text, day):
    assert happened_on(text, WEDNESDAY, UTC) == date.fromisoformat(day)


@pytest.mark.parametrize(
    "text",
    [
        *("I swim every Monday", "standup is on Monday", "my birthday is March 8", "about two weeks ago"),
        *("I built it in 3 days", "minggu kemarin", "it is on 31 February", "2026-13-45", "0000-01-01"),
        *("I arrived yesterday and leave tomorrow", "those 2 may be wrong", "we are closed from 3 to 5 May"),
    ],
)
def test_no_single_day(text):
    assert happened_on(text, WEDNESDAY, UTC) is None


@given(MOMENTS, st.sampled_from(["Asia/Jakarta", "America/Los_Angeles", "Pacific/Kiritimati"]))
def test_yesterday_is_the_speakers_own(said_at, name):
    zone = ZoneInfo(name)
    assert happened_on("yesterday", said_at, zone) == said_at.astimezone(zone).date() - timedelta(1)


@given(MOMENTS, MOMENTS, st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%b %d, %Y"]))
def test_a_full_date_is_read_back(said_at, moment, form):
    assert happened_on(f"We signed on {moment:{form}}.", said_at, UTC) == moment.date()
