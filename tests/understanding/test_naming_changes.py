"""Which fact a later message ends or moves. Each line is `fact | message`."""

from datetime import UTC, datetime, timedelta

import pytest

from engram.domain.record import Fact
from engram.text.validity import when
from engram.understanding.changes.matching import Matcher
from engram.understanding.changes.reading import changes_in
from engram.understanding.changes.statements import parts_of

TUESDAY = datetime(2026, 12, 15, 10, tzinfo=UTC)

CHANGED = """
going hiking with maya on saturday | hike is off
going hiking with maya on saturday | ugh, saturday's hike got cancelled because of the storm
going hiking with maya on saturday | Maya cancelled the hike
going hiking with maya on saturday | not going hiking after all
going hiking with maya on saturday | about the hike, it's off
going hiking with maya on saturday | we're pushing the hike to sunday
I have a dentist appointment on Dec 22 at 3pm | dentist appt moved to dec 28 10am
I have a dentist appointment on Dec 22 at 3pm | they rescheduled my dentist appointment for jan 5
I have a dentist appointment on Dec 22 at 3pm | dentist is at 4pm now
I have a dentist appointment on Dec 22 at 3pm | the dentist called, moved to the 28th
seeing the dentist next monday | had to cancel the dentist appt
I'm flying to Lisbon on Jan 8 | the Lisbon trip fell through
I'm flying to Lisbon on Jan 8 | trip's off :(
I'm flying to Lisbon on Jan 8 | not going to lisbon anymore
dinner with Tom on friday | dinner with tom is on sunday instead
dinner with Tom on friday | dinner is postponed
the party is at my place on Dec 19 | the party moved to Tom's flat
v2 launches on Jan 12 | v2 launch slipped to jan 19
the v2 release is on Jan 12 | release got pushed back a week
my gym days are monday and wednesday | gym days are now tue and thu
I go to the gym on Mondays and Wednesdays | switched my gym days to tuesdays and fridays
I go to the gym on Mondays and Wednesdays | i go to the gym tuesdays and thursdays now
I go to the gym on Mondays and Wednesdays | I quit the gym
I go to the gym on Mondays and Wednesdays | cancelled my gym membership
standup is at 9:30 every day | standup moved to 10
standup is at 9:30 every day | we moved standup from 9:30 to 10:15
my last day at Acme is dec 23 | I'm no longer at Acme
I work at Acme | I'm no longer at Acme
I work at Acme | i left acme last week
I work at Acme | quit my job
I work at Acme | I work at Globex now
I'm a designer at Acme | I don't work at Acme anymore
My sister Ines works at Acme | Ines left Acme
I live in Berlin | I moved to Lisbon
I live in Berlin | we moved out of Berlin
i live in bandung | we moved to jakarta last weekend
i live in bandung | we moved to jakarta over the weekend
Maya lives in Leeds | Maya moved to Porto
Maya works at Acme | Maya called, she no longer works at Acme
I smoke | it was hard, quit smoking
I live in Berlin | Sam and I moved, not in Berlin anymore
I drink coffee every morning | I gave up coffee
I smoke | i stopped smoking
I'm vegetarian | I'm not vegetarian anymore
I drive a Honda Civic | sold the honda
I'm taking piano lessons | I stopped taking piano lessons
I'm in Lisbon until Friday | back from Lisbon
on antibiotics this week | finished the antibiotics
I'm reading Middlemarch | finally finished Middlemarch
I need to renew my passport | passport renewal is done
we're migrating billing to Postgres | the billing migration is done
code freeze until jan 4 | code freeze is lifted
We use Redis for sessions | we no longer use Redis
We use Jest for tests | we switched from Jest to Vitest
The project uses Jest for tests and Redis for sessions | we switched from Jest to Vitest
We use Jest for tests | we dropped jest for vitest
The staging database is on port 5432 | staging db moved to port 6543
We're going hiking on Saturday | The hike got cancelled.
Planning a hike up Ben Nevis this Saturday with Tom | we called off the hike, weather's awful
I have a hike planned for Saturday | no hike this weekend, Tom's sick
I have a hike planned for Saturday | scratch the hike
I have a hike planned for Saturday | the hike's not happening
I have a hike planned for Saturday | we're not doing the hike
I have a hike planned for Saturday | Saturday's hike is off, it's going to rain
I have a hike planned for Saturday | hike is off, maybe next month
I go to the gym Mon/Wed/Fri | I switched gym to Tue/Thu
I go to the gym on Tuesdays and Thursdays | gym is now mon wed fri
I go to the gym on Tuesdays and Thursdays | I changed my gym days, now it's Monday and Friday
I go to the gym on Tuesdays and Thursdays | I don't go to the gym on Tuesdays anymore, I go Mondays
I go to the gym on Tuesdays and Thursdays | stopped going to the gym
I go to the gym on Tuesdays and Thursdays | new gym schedule: mondays and fridays
I do yoga every Tuesday at 7pm | yoga moved to thursdays
I do yoga every Tuesday at 7pm | my yoga class has been moved to 8pm
My flight to Tokyo is on January 10 | my flight got changed to jan 12
My flight to Tokyo is on January 10 | I rebooked the Tokyo flight for the 12th
My flight to Tokyo is on January 10 | we're no longer going to Tokyo
My flight to Tokyo is on January 10 | Tokyo is off
My job interview at Stripe is on Friday | stripe interview rescheduled to monday
My job interview at Stripe is on Friday | Stripe cancelled my interview
My job interview at Stripe is on Friday | the interview is now on Monday
My job interview at Stripe is on Friday | interview's been pushed to next week
Mum is visiting next weekend | mum's not coming after all
Mum is visiting next weekend | mum isn't visiting anymore
Mum is visiting next weekend | my mom cancelled her visit
The parent-teacher meeting is on Dec 18 | parent teacher meeting postponed until january
The deadline for the grant is Jan 15 | grant deadline extended to jan 31
The deadline for the grant is Jan 15 | submitted the grant
I'm on call this week | I'm not on call anymore
I'm working at Initech as a data analyst | I no longer work at Initech
I work for Initech | got laid off from initech today
I work for Initech | I don't work there anymore, left Initech in november
I work as a nurse at St Mary's | I've left St Mary's
I'm dating Sam | Sam and I broke up
My girlfriend is Lena | I broke up with Lena
I'm training for the Berlin marathon in April | dropped out of the marathon
I'm learning Spanish | I gave up on Spanish
I'm learning Spanish | I'm not learning spanish anymore
I have a Netflix subscription | cancelled netflix
I take metformin every morning | doctor took me off metformin
I take metformin every morning | I'm no longer taking metformin
I live in Berlin | I don't live in Berlin anymore
I live in Berlin | just moved to Lisbon!
I live in Berlin | I now live in Lisbon
I use Vim | I switched to Helix
We deploy on Heroku | we moved off heroku
We deploy on Heroku | we've migrated from Heroku to Fly
Our sprint review is on Fridays | sprint review is on Thursdays from now on
The release is planned for Dec 20 | we're postponing the release to January
The release is planned for Dec 20 | release is delayed
The demo is on Thursday at 2pm | demo's cancelled
I'm working on the auth refactor | auth refactor is merged
I'm working on the auth refactor | done with the auth refactor
CI is broken on main | CI is fixed
The user has a vet appointment for Miso on 2026-12-19 | miso's vet appt is cancelled
I need to call the plumber | called the plumber, that's done
I'm staying with my parents until Jan 2 | I'm not staying with my parents anymore
dinner at Nopa on Saturday at 8 | dinner got moved up to 7
besok ada rapat sama klien | rapatnya dibatalin
besok ada rapat sama klien | rapat klien dipindah ke hari jumat
minggu depan aku ke Bali | ke Bali nya batal
minggu depan aku mau liburan ke Bali | liburan ke bali ga jadi
aku ngegym tiap senin | aku udah berhenti ngegym
aku langganan Netflix | udah ga langganan netflix
We have a team offsite in Madrid on Jan 20 | offsite is moving to February
I've got a physio appointment next Tuesday | physio had to reschedule to the 29th
I swim on Monday evenings | I swim on Friday mornings these days
I'm on a keto diet | I'm off keto now
I'm writing my thesis | handed in my thesis today!
aku punya motor Vario | motor varionya udah dijual
sabtu mau naik gunung sama Dimas | naik gunungnya batal
sabtu mau naik gunung sama Dimas | aku gak jadi naik gunung
ada janji dokter gigi tanggal 22 | dokter gigi diundur ke tanggal 28
aku kerja di Tokopedia | aku udah resign dari Tokopedia
aku kerja di Tokopedia | aku udah gak kerja di tokopedia lagi
aku tinggal di Bandung | aku udah pindah ke Jakarta
aku les piano tiap sabtu | les piano sekarang tiap kamis
aku lagi ngerjain skripsi | skripsi udah selesai
"""
UNTOUCHED = """
I love hiking | hike is off
I went hiking on Sunday | hike is off
I need boots for the hike on Saturday | hike is off
going hiking with maya on saturday | is the hike off?
going hiking with maya on saturday | if it rains, the hike is off
going hiking with maya on saturday | the hike might be cancelled
going hiking with maya on saturday | the hike is not cancelled
going hiking with maya on saturday | hike is off jk
going hiking with maya on saturday | write a text that says "the hike is off for now"
going hiking with maya on saturday | sunday's hike is off
going hiking with maya on saturday | the hike with Tom is off
going hiking with maya on saturday | maya is off
going hiking with maya on saturday | the concert is off
going hiking with maya on saturday | it's off
I have a dentist appointment on Dec 22 | the vet appointment moved to dec 28
I have a dentist appointment on Dec 22 | my sister's dentist appointment moved to dec 28
I have a dentist appointment on Dec 22 | I have a dentist appointment on Dec 28
I have a dentist appointment on Dec 22 | cancel my dentist appointment
I have a dentist appointment on Dec 22 | done with the dentist
My dentist is Dr Rao | dentist appt moved to dec 28
I'm flying to Lisbon on Jan 8 | the Lisbon meeting is cancelled
standup is at 9:30 every day | tomorrow's standup is cancelled
standup is at 9:30 every day | standup moved to 11 today
standup is at 9:30 every day | standup is over
standup is at 9:30 every day | standup is at 10
standup is at 9:30 every day | standup is boring now
I go to the gym on Mondays | just left the gym
I go to the gym on Mondays | back from the gym
I go to the gym on Mondays | I'm at the gym now
I go to the gym on Mondays | gym is off this week
My gym bag is red | I quit the gym
I work at Acme | finished work
I work at Acme | I left work early
I work at Acme | left acme at 5
I work at Acme | I almost quit my job
I work at Acme | Ines left Acme
I work at Acme | I left my keys at Acme
My sister works at Acme | I left Acme
I met Tom at Acme | I'm no longer at Acme
Acme is in Leeds | I'm no longer at Acme
I live in Berlin | I left Berlin this morning
I live in Berlin | I live in Lisbon
I live in Berlin | I'm in Lisbon now
I live in Berlin | my sister moved to Lisbon
I live in Berlin | I moved to the kitchen
I live in Berlin | actually maya moved to lisbon last month, not berlin anymore
I live in Berlin | my sister moved. not in Berlin anymore
I live in Berlin | she doesn't live in Berlin anymore
I work at Acme | he's no longer at Acme
I work at Acme | they left Acme
I smoke | dad is doing well, he quit smoking
aku kerja di Tokopedia | dia udah gak kerja di tokopedia lagi
I grew up in Berlin | we moved out of Berlin
my hobbies are tennis and chess | I gave up chess
I don't drink coffee | I gave up coffee
My phone is a Pixel | I dropped my phone
I wrote the parser in Rust | I wrote the installer in Go
I wrote the parser in Rust | I moved the installer to Go
The production database is on port 5432 | staging db moved to port 6543
We use Redis for sessions | we no longer use Redis for caching
We use Redis for sessions | redis stopped working
We use Redis for sessions | redis is not working anymore
We use Jest for tests | the tests are fixed
We use Jest for tests | the tests don't pass anymore
I'm reading Middlemarch | finished chapter 3 of Middlemarch
I take metformin every morning | I dropped metformin on the floor
I work for Initech | Initech cancelled the holiday party
I work for Initech | Initech moved to a new office
I drink coffee every morning | the coffee is gone
I drink coffee every morning | finished my coffee
I drink coffee every morning | this coffee is off
I drink coffee every morning | cancelled my coffee with Tom
I walk the dog every morning | the dog moved to the sofa
I do yoga every Tuesday at 7pm | yoga is cancelled tonight
I do yoga every Tuesday at 7pm | yoga got cancelled
I do yoga every Tuesday at 7pm | done with yoga for today
I do yoga every Tuesday at 7pm | no yoga this week
My flight to Tokyo is on January 10 | finished packing for Tokyo
My flight to Tokyo is on January 10 | cancelled the Tokyo hotel
My flight to Tokyo is on January 10 | Tokyo is cold now
My flight to Tokyo is on January 10 | Tom's flight is cancelled
My flight to Tokyo is on January 10 | his flight is cancelled
Mum is visiting next weekend | mum moved to Spain
Mum is visiting next weekend | mum is 70 now
Mum is visiting next weekend | mum is off
The backup runs every night at 2am | the backup is done
The backup runs every night at 2am | backup was cancelled
We must use TypeScript for all new code | TypeScript is fixed
I'm reading Dune | finished reading
We use Docker for deployment | I stopped Docker
We use Docker for deployment | I quit Docker and restarted it
We use Docker for deployment | docker is not running anymore
We use Docker for deployment | I don't understand Docker anymore
The API runs on port 8000 | the API is on port 8000 now
The API runs on port 8000 | the API is working now
I have two kids | I don't have time anymore
I have a dog named Rex | Rex no longer barks
My daughter is 5 | my daughter is asleep now
I live in Berlin | I'm moving to Lisbon in March
I live in Berlin | I used to live in Lisbon
I use Vim | I switched to dark mode
I'm allergic to peanuts | I stopped eating peanuts
I like Python | I quit Python
aku minum kopi tiap pagi | kopinya udah selesai
aku tinggal di Bandung | sekarang aku lagi di Jakarta
I've got a physio appointment next Tuesday | my physio moved to Leeds
I have a dentist appointment on Dec 22 | my dentist moved to Leeds
We're flying to Oslo on the 27th | I used to live in Oslo
I swim on Monday evenings | I also swim on Fridays now
I'm writing my thesis | done with my thesis for today
Maya's cat is called Mochi | maya moved to cimahi
aku suka naik gunung | naik gunungnya batal
sabtu mau naik gunung | kalau hujan naik gunungnya batal
aku lagi ngerjain skripsi | skripsi belum selesai
"""


def stored(text):
    day, last_day = when(text, TUESDAY, UTC)
    said = {"scope": "user:owner", "agent": "main", "origin": "user", "source_kind": "conversation"}
    return Fact(id=text, text=text, said_at=TUESDAY, happened_on=day, expires_on=last_day, **said)


def changed(message, *texts):
    known, later = list(map(stored, texts)), TUESDAY + timedelta(1)
    changes = [change for readings in changes_in(message) for change in readings]
    return {fact.text for change in changes for fact in Matcher(change, later, UTC).facts(known)}


@pytest.mark.parametrize("line", CHANGED.strip().splitlines())
def test_the_fact_that_it_names_changes(line):
    fact, message = line.split(" | ")
    assert changed(message, fact) == {fact}


@pytest.mark.parametrize("line", UNTOUCHED.strip().splitlines())
def test_any_other_fact_stays(line):
    fact, message = line.split(" | ")
    assert not changed(message, fact)


def test_of_two_that_fit_neither_changes_until_one_is_named():
    dinners = ["dinner with Tom on friday", "dinner with Ana on sunday"]
    assert not changed("dinner is off", *dinners)
    assert changed("sunday's dinner is off", *dinners) == changed("dinner with ana is off", *dinners)
    assert changed("dinner with ana is off", *dinners) == {dinners[1]}


def test_two_statements_in_one_fact_are_told_apart():
    assert parts_of("I live in Berlin and work at Acme") == ["I live in Berlin", "I work at Acme"]
    assert parts_of("I play tennis and chess") == ["I play tennis", "I play chess"]
    assert parts_of("i live in leeds, been working at acme") == ["i live in leeds", "been working at acme"]
    assert parts_of("my sister maya lives in leeds, she has a cat")[1] == "my sister maya has a cat"
    for whole in (
        "I have a sister, she lives in Leeds",
        "we use Bun for tests and builds",
        "I play tennis Monday and Friday",
        "I like fish and chips",
    ):
        assert parts_of(whole) == [whole]
