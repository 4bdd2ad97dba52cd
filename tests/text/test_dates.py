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
        *("I ran a marathon last weekend", "we moved over the weekend", "I proposed this past weekend"),
        *("went to a wedding at the weekend", "I painted the shed this weekend", "last weekend was fun"),
        *("akhir pekan lalu aku pindah", "weekend kemarin aku ke Bogor", "akhir minggu kemarin aku sakit"),
        *("Me mudé el fin de semana pasado", "El pasado fin de semana me casé", "Fui a Vigo este finde"),
    ],
)
def test_a_past_weekend_is_dated_by_its_saturday(text):
    assert happened_on(text, WEDNESDAY, UTC) == date(2026, 3, 7)


@pytest.mark.parametrize(
    ("text", "today", "day"),
    [
        *(("we moved last weekend", today, day) for today, day in ((14, 7), (15, 7), (16, 14))),
        *(("we moved over the weekend", today, day) for today, day in ((13, 7), (15, 14), (16, 14))),
        ("we moved the weekend before last", 18, 7),
        ("we moved last weekend, on Sunday", 18, 15),
    ],
)
def test_which_weekend_lies_behind(text, today, day):
    assert happened_on(text, WEDNESDAY.replace(day=today), UTC) == date(2026, 3, day)


@pytest.mark.parametrize(
    "text",
    [
        *("I work at the weekend", "I used to sail on the weekend", "I promised to help over the weekend"),
        *("the hike this weekend got cancelled", "I bought tickets for this weekend", "I'll go this weekend"),
        *("we met on the last weekend of June", "it was my last weekend in Leeds"),
        *("I always baked at the weekend", "Compré entradas para el fin de semana"),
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
