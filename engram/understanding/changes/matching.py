"""Which stored facts a change is about. A wrong match hides something true, so doubt matches nothing."""

from collections.abc import Sequence
from datetime import date, datetime, tzinfo

from engram.domain.record import ENDING, Record
from engram.text.dates import ONE_OFF, mentions, plain
from engram.text.languages import phrase
from engram.understanding.changes.naming import CLOCK, TIME, name_of, times_in
from engram.understanding.changes.reading import Change
from engram.understanding.changes.statements import is_past, parts_of, stated, subject_in
from engram.understanding.conflicts.verdict import compare, is_personal
from engram.understanding.corrections.swaps import replacements
from engram.understanding.corrections.words import affirms, read_words

JOB = "job"
_MOST = 4
"""Words that fit more facts than this name none of them."""
_INTENDED = phrase(r"\b<changes.intended>\b")
_ROUTINE = phrase(r"\b<changes.routine>\b")
_ADDING = phrase(r"\b<changes.adding>\b")
_FOR_NOW = phrase(r"\b<changes.for_now>\b")
_REMINISCING = phrase(r"\b<changes.reminiscing>\b")
_OCCASION = phrase(r"\b<dates.occasions>\b")
_RESCHEDULED = phrase(r"\b<changes.rescheduled>\b")
_ONGOING = phrase(r"\b<changes.ongoing>\b")
_BEGAN = phrase(r"\b<changes.began>\b")
_BEHIND = phrase(r"\b<changes.behind>\b")
_OPINION = phrase(r"\b<changes.opinion>\b")
_IN_PASSING = phrase(r"\b<changes.in_passing>\b.*")
_DENIED = phrase(r"<words.negations>")
_ONCE = phrase(r"\b<changes.once>\b")
_COMPANY = phrase(r" <changes.company> .*")
_LIST = phrase(r"(\S+),? <words.and> (\S+)")


class Matcher:
    def __init__(self, change: Change, said_at: datetime, zone: tzinfo) -> None:
        self.change, self._zone = change, zone
        self._today = said_at.astimezone(zone).date()
        self._who = name_of(change.who)
        self.name = name_of(change.before if self.change.points_back else f"{change.thing} {change.old}")

    def facts(self, known: Sequence[Record]) -> list[Record]:
        """`known` are the speaker's earlier facts that could still change."""
        found = [fact for fact in known if any(self.is_about(fact, p) for p in parts_of(stated(fact)))]
        found = [fact for fact in found if fact.status != "expired"] or found
        # Of two appointments on different days, nobody can tell which is off.
        is_one = len({fact.happened_on for fact in found if fact.expires_on} - {None}) <= 1
        is_particular = self.name.own or self.change.kind == "replaced" or self._is_one_thing(found)
        return (
            found if (is_one or self.change.kind == "left") and is_particular and len(found) <= _MOST else []
        )

    def _is_one_thing(self, facts: Sequence[Record]) -> bool:
        names = [name_of(stated(fact)).own for fact in facts]
        return len(names) <= 1 or bool(frozenset.intersection(*names))

    def is_about(self, fact: Record, text: str) -> bool:
        """`text` is one statement of `fact`."""
        change = self.change
        if change.kind == "replaced":
            return self._is_rival(fact, text)
        is_history = _BEHIND.search(text) or (is_past(text) and not _BEGAN.search(text))
        if (is_history and not fact.expires_on and not _is_update(fact)) or not self._is_named_in(text):
            return False
        if _OPINION.search(text) and not _OPINION.search(change.words):
            return False  # "I love hiking" outlasts a hike.
        if change.kind in ("moved", "off") and self._is_only_a_person():
            return False
        if change.kind == "moved":
            return self._has_moved(fact, text)
        if ENDING in fact.tags:
            return False
        if change.kind == "off":
            # "Yoga got cancelled" means one evening of it.
            is_routine = _ROUTINE.search(plain(text)) and not (fact.happened_on and fact.expires_on)
            return (
                _is_scheduled(fact, text) and not is_routine and self._is_that_day(fact, text, change.words)
            )
        if change.kind == "done":
            return self._is_done(fact, text)
        return self._has_stopped(fact, text)

    def _is_named_in(self, text: str) -> bool:
        # "I need boots for the hike" is about the boots.
        about = name_of(_IN_PASSING.sub("", text))
        if not about.own or _IN_PASSING.search(self.change.words):
            about = name_of(text)
        if self.change.points_back:
            return bool(self.name.own & about.own)
        # "Maya is off" does not call off the dinner with Maya.
        is_company = self.name.own.isdisjoint(name_of(_COMPANY.sub("", text)).own) and not self.name.sorts
        return self.name.is_in(about) and (not is_company or bool(_COMPANY.search(self.change.words)))

    def _is_only_a_person(self) -> bool:
        """That mum moved to Spain does not move her visit."""
        named = [word for word in read_words(self.change.thing) if word.is_value]
        return bool(named) and not self.change.old and all(word.kind in ("relation", "pet") for word in named)

    def _is_that_day(self, fact: Record, text: str, words: str) -> bool:
        """ "No standup tomorrow" leaves the daily standup, and "Friday's dinner" is not Sunday's."""
        named = mentions(plain(words), self._today, one_off=True)
        if not fact.expires_on:
            is_same_day = times_in(words) <= times_in(text) and ONE_OFF.search(plain(text))
            return not _ONCE.search(words) and (not named or bool(is_same_day))
        first = fact.happened_on or date.min
        is_on_it = any(each.first <= fact.expires_on and first <= each.last for each in named)
        return not named or is_on_it or bool(times_in(words) & times_in(text))

    def _has_moved(self, fact: Record, text: str) -> bool:
        change = self.change
        if times_in(change.new) and times_in(change.new) == times_in(text):
            return False  # It says the same.
        if not _is_scheduled(fact, text):
            # Any two names look alike, so only a figure or a value of a known kind replaces another.
            rights = (swap.right for swap in replacements(change.words, text) if swap.right)
            has_rival = any(right in change.new and read_words(right)[0].kind != "name" for right in rights)
            return has_rival and not TIME.search(plain(change.new)) and self._is_subject(text)
        is_once = not fact.expires_on and _ONCE.search(change.new) and not ONE_OFF.search(plain(text))
        # A party can move to another flat. When the dentist moves to Leeds, the appointment stays.
        is_event = self.name.sorts or (
            _OCCASION.search(change.thing) and read_words(change.thing)[-1].kind != "job"
        )
        is_new_place = fact.expires_on and is_event and _RESCHEDULED.search(change.words)
        is_new_time = times_in(change.new) or is_new_place
        is_that_day = self._is_that_day(fact, text, f"{change.thing} {change.old}")
        return bool(is_new_time) and not is_once and is_that_day

    def _is_done(self, fact: Record, text: str) -> bool:
        """A day's part of it, as in "finished work", ends nothing that goes on or comes round again."""
        if fact.expires_on:
            # Who is done with the dentist today still has next week's appointment.
            is_far = (fact.happened_on or self._today) > self._today and not _ONGOING.search(text)
            return not is_far and self._is_same_person(text)
        is_whole = self.name.own and not _FOR_NOW.search(self.change.words)
        return bool(is_whole and _ONGOING.search(text)) and self._is_same_person(text)

    def _has_stopped(self, fact: Record, text: str) -> bool:
        change = self.change
        if _DENIED.search(text) or CLOCK.search(change.thing) or self._is_listed(text):
            return False
        if change.kind == "left" and JOB not in name_of(text).sorts:
            return False  # One leaves a town or a house every day.
        if self.name.own and not name_of(change.new).own.isdisjoint(name_of(text).own - self.name.own):
            return False  # It knows of the change already.
        if fact.expires_on and change.kind == "stopped":
            is_meant = not _REMINISCING.search(change.words) and self._is_that_day(fact, text, change.words)
            return is_meant and self._is_same_person(text)
        return self._is_same_person(text)

    def _is_listed(self, text: str) -> bool:
        """Who gives up chess in "my hobbies are tennis and chess" still has tennis."""
        pairs = [(name_of(one).own, name_of(other).own) for one, other in _LIST.findall(text)]
        return any(a and b and (a <= self.name.own) != (b <= self.name.own) for a, b in pairs)

    def _is_subject(self, text: str) -> bool:
        subject = subject_in(text)
        return bool(self.name.own & subject.own) and len(subject.own - self.name.own) <= 1

    def _is_same_person(self, text: str) -> bool:
        """Whether it is about whoever stopped, or about the thing itself: "gym days are Mon and Thu"."""
        subject = subject_in(text)
        if self._who.own:
            return bool(self._who.own & subject.own) or self._who.own <= name_of(text).own
        if not subject.own:
            return True
        is_ours = (
            subject.sorts or (times_in(text) and self.change.kind != "left") or self.change.kind == "done"
        )
        return subject.own <= self.name.own and bool(is_ours)

    def _is_rival(self, fact: Record, text: str) -> bool:
        """Whether it gives another value for the same thing: another town, employer, or set of days."""
        change = self.change
        if (
            _ONCE.search(change.words)
            or _ADDING.search(change.words)
            or fact.expires_on
            or ENDING in fact.tags
        ):
            return False
        ours, theirs = name_of(change.words), name_of(text)
        if (
            (new := times_in(change.words))
            and (old := times_in(text))
            and ours.own
            and ours.own == theirs.own
        ):
            is_alike = bool(TIME.search(plain(text))) == bool(TIME.search(plain(change.words)))
            return is_alike and not new <= old and not (is_past(text) and not _is_update(fact))
        return bool(theirs) and compare(text, change.words, None) == "conflict"


def is_about_oneself(text: str) -> bool:
    """ "I live in Lisbon" holds in every project, and "we use pnpm" in one."""
    return is_personal(text) and not (affirms(text, "we") or affirms(text, "our"))


def _is_update(fact: Record) -> bool:
    """The past tense of "standup moved to 10" is about the moving."""
    return bool(fact.supersedes)


def _is_scheduled(fact: Record, text: str) -> bool:
    return bool(fact.expires_on or times_in(text) or _INTENDED.search(text))
