from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram.text.validity import when

TUESDAY = datetime(2026, 12, 15, 12, tzinfo=UTC)


def read(text):
    """Each day as month and day. January to August lie ahead, unless a year is shown."""
    days = when(text, TUESDAY, UTC)
    return " ".join(
        f"{day:%m-%d}" if day and abs((day - TUESDAY.date()).days - 100) < 170 else str(day or "-")
        for day in days
    )


PLANS = """
12-28 12-28 dentist appt moved to dec 28 10am
12-28 12-28 they pushed my interview from dec 22 to dec 28
12-20 12-20 saturday's hike got moved to sunday
12-20 12-20 dinner is on sunday instead of saturday
03-03 03-03 bought tickets for March 3
07-09 07-09 we're getting married on July 9, so excited
01-04 01-04 I signed the offer, first day at Globex is jan 4
12-19 12-19 hike with maya on saturday
12-18 12-18 flying to rome fri
12-19 12-19 going climbing on sat
12-22 12-22 i have an exam on tuesday
12-22 12-22 dentist on Tuesday, Dec 22 at 3pm
12-23 12-23 my last day at Acme is the 23rd
12-18 12-18 need to send the report by friday
12-16 12-16 mum arrives tmrw
12-15 12-15 going to a concert tonight
12-21 12-27 going to Lisbon next week
12-19 12-20 we're going camping this weekend
12-20 12-27 trip to Porto dec 20-27
12-28 01-03 I'm away from dec 28 to jan 3
12-18 12-21 I fly out on Friday and come back on Monday
06-01 06-30 I'm pregnant, due in June
01-05 01-19 flying to Tokyo on jan 5 for two weeks
12-19 12-19 sabtu mau naik gunung sama Dimas
12-28 12-28 jadwal dokter gigi diundur ke tanggal 28
12-24 12-27 aku mudik 24-27 desember
01-05 01-05 udah beli tiket buat 5 januari
"""
PASSING = """
- 12-18 I'm in Lisbon until Friday
- 12-20 on antibiotics this week
- 12-25 I'm on antibiotics for 10 days
- 12-29 no coffee for the next two weeks
- 01-04 code freeze till jan 4
- 12-22 staying at my sister's until the 22nd
- 03-31 I swim every Monday until the end of March
- 12-15 I'm sick today
- 12-17 Priya is out through thurs
- 12-18 aku lagi di Surabaya sampai jumat
- 12-20 minggu ini aku lagi minum antibiotik
- 12-23 cuti sampe tgl 23
"""
LASTING = """
2026-01-05 - I'm at Acme since Jan 5
2026-03-03 - we moved to Lisbon on March 3
12-14 - I signed the lease yesterday
12-12 - I was in Lisbon for a wedding last weekend
12-15 - I signed the lease today
12-15 - today is my first day at Globex
12-16 - starting tomorrow I'm vegetarian
12-18 - Ines, who is allergic to walnuts, arrives on Friday
- - I started a new job this week
- - standup is on Monday
- - I go to the gym on Tuesday
- - gym days are mon and thu
- - I work Monday to Friday
- - I work from Monday until Friday
- - rent is due on the 1st
- - my birthday is March 8
- - our fiscal year starts in April
- - logs are kept for 30 days
- - the trial is free for 14 days
- - I've been on antibiotics for 10 days
- - I lived in Berlin until March
- - I work until 6
- - I have a flat on the 3rd floor
- - I'm going to sit in the sun
- - tiap sabtu aku ada les piano
"""


@pytest.mark.parametrize("line", filter(None, (PLANS + PASSING + LASTING).splitlines()))
def test_the_day_and_the_last_day(line):
    day, last_day, text = line.split(" ", 2)
    assert read(text) == f"{day} {last_day}"


WORDS = (
    "until from to the 31st feb 30 0 dec 9999 2099 for 999 years next week fri - I'm going tgl in may moved"
)


@given(st.lists(st.sampled_from(WORDS.split()), max_size=12))
def test_a_last_day_never_comes_before_the_first(words):
    day, last_day = when(" ".join(words), TUESDAY, UTC)
    assert not (day and last_day) or day <= last_day
