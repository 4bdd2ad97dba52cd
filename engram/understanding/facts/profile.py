"""Finds the preferences in a message that belong in the profile, and not to one request."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from engram.domain.slots import family
from engram.text.languages import phrase
from engram.text.sentences import Span
from engram.understanding.facts import wordings
from engram.understanding.facts.clauses import STANDING, Clause, trimmed
from engram.understanding.facts.names import answered_name, greets_with_name, indirect_name, sufficient_name
from engram.understanding.facts.profile_entries import (
    ProfileEntry,
    by_facet,
    slot_in_introduction,
    slot_of,
    style_slot,
)
from engram.understanding.facts.wordings import ASK_FIRST, BARE_LANGUAGE, LASTING_STYLE, STYLE
from engram.understanding.small_talk import is_small_talk

_Found = tuple[str, Span]
"""A slot, and the words that fill it."""

_ONE_OFF = phrase(r"\b<profile.this_once>\b")
_GENERAL = phrase(r"\b<profile.anything>\b")
_JOINT = phrase(r" (?:<profile.and_also>(?!\w)|(?=<profile.opens_another> ))\s?")
_CONDITION = phrase(r"<profile.condition>\b")
_GOES_ON = phrase(r"<profile.goes_on>|\w+(?: \w+)?$|(?:.* )?(?:<words.or>|<words.and>) ")
_OWN_TASTE = phrase("<profile.i_prefer>")
_FRAGMENT = phrase("<profile.degree><profile.quality>(?: <profile.please>)?$")
_QUALITY = phrase(r"<profile.degree>(?:<profile.quality>|<profile.clear>)\b")
_ON_ANSWERING = phrase(r"<profile.on_answering>\b")
_MEANS_SOMETHING_ELSE = phrase("<profile.means_something_else>")
_ACT = phrase(r"\b<profile.is_meant>\b")
_POLITE_QUESTION = phrase("<profile.could_you> ")
_QUESTIONS = {slot: phrase(f"<profile.question_of_{slot}>") for slot in ("name", "language", "style")}
_TERSE_CHARS = 80
_NEXT_NUMBER = re.compile(r" \d$")
"""In "1. Sam 2. short", each number ends the sentence before it."""
_LABELS = {"name": "Name: ", "language": "Language: ", "style": "Answer style: "}


def find_entries(message: str, text: str, clauses: Sequence[Clause], asked: str = "") -> list[ProfileEntry]:
    """`text` is `message` after `hide_quotations`, and `asked` is the assistant's message before it."""
    stated = list(_indirect_names(text, clauses))

    def add(more: Iterable[ProfileEntry]) -> None:
        stated.extend([entry for entry in more if not any(entry.span.overlaps(w.span) for w in stated)])

    add(_terse_answers(text, clauses, asked))
    found = [*((entry.slot, entry.span) for entry in stated), *_stated(text, clauses), *_form(text, clauses)]
    add(_worded(slot, span, message) for slot, span in _lasting(text, clauses, found))
    add(_sufficient_names(text, clauses, asked, any(entry.family == "name" for entry in stated)))
    return [part for entry in sorted(stated, key=lambda entry: entry.span) for part in by_facet(entry)]


def _worded(slot: str, span: Span, message: str) -> ProfileEntry:
    """A bare "English" would tell the next session nothing, so it gets a label."""
    words = " ".join(span.of(message).rstrip("?").split())
    is_bare = " " not in words and words.isascii() and ":" not in words
    if is_bare or (slot == "language" and words.lower().startswith("in ")):
        words = _LABELS.get(family(slot), "") + words
    return ProfileEntry(slot, span, words)


def _lasting(text: str, clauses: Sequence[Clause], found: list[_Found]) -> list[_Found]:
    others = [clause for clause in clauses if not any(clause.span.overlaps(span) for _, span in found)]
    families = {family(slot) for slot, _ in found}
    if found and any(BARE_LANGUAGE.match(clause.span.of(text)) for clause in others):
        families.add("language")
    for clause in others[:2] if "name" not in families else ():
        if greets_with_name(text[: clause.sentence.end], clause.span.of(text), len(families)):
            found, families = [("name", clause.span), *found], families | {"name"}
            others.remove(clause)
            break
    if not found:
        return []
    is_introduction = "name" in families or len(families) > 2
    if not is_introduction:
        hands_over = clauses[-1].sentence.end < len(text.rstrip())
        has_request = hands_over or any(clause.mood in ("question", "command") for clause in others)
        found = [one for one in found if _lasts(text, one, has_request, len(found) == 1)]
    for clause in others if found else ():
        words = clause.span.of(text)
        # Among other entries, the name of a language is enough: "jawab singkat, bahasa Indonesia".
        if BARE_LANGUAGE.match(words):
            found.append(("language", clause.span))
        elif (is_introduction or len(families) > 1) and not _is_request(words, clause):
            found += _loosely_worded(text, clause.span, "language" in families)
    return sorted(found, key=lambda one: one[1])


def _is_request(words: str, clause: Clause) -> bool:
    return clause.mood != "statement" and not (_ON_ANSWERING.match(words) or STANDING.search(words))


def _loosely_worded(text: str, span: Span, has_language: bool) -> list[_Found]:
    words = span.of(text)
    slot = None if words.endswith("?") or _ONE_OFF.search(words) else slot_in_introduction(words)
    return [(slot, span)] if slot and not (slot == "language" and has_language) else []


def _lasts(text: str, found: _Found, has_request: bool, is_alone: bool) -> bool:
    """Next to a request, "keep it short" is about that request alone."""
    slot, span = found
    words, around = span.of(text), text[max(0, span.start - 30) : span.end + 30]
    if STANDING.search(around):
        return True
    if _ONE_OFF.search(around) or (
        is_alone and _MEANS_SOMETHING_ELSE.match(words) and not _ACT.search(around)
    ):
        return False
    if LASTING_STYLE.match(words) or _OWN_TASTE.match(words):
        return True
    if slot.startswith("ask_first") and _GENERAL.search(words):
        return True
    # "shorter" or "more detail" alone is about the last answer.
    return not has_request and not (is_alone and _FRAGMENT.match(words))


def _stated(text: str, clauses: Sequence[Clause]) -> Iterator[_Found]:
    taken_to = 0
    for index, clause in enumerate(clauses):
        if clause.span.start < taken_to or (index and wordings.label_slot(clauses[index - 1].span.of(text))):
            continue
        span = _with_dependants(text, clause, clauses[index + 1 : index + 6])
        for slot, part in _entries_in(text, span) or _entries_in(text, clause.span):
            taken_to = part.end
            yield slot, part


def _form(text: str, clauses: Sequence[Clause]) -> list[_Found]:
    """Filled in like a form: "Name: Sam. Language: English." A name alone may be a line of YAML."""
    found = []
    for label, value in pairwise(clauses):
        slot = wordings.label_slot(label.span.of(text))
        if slot and value.lead.startswith(":"):
            slot = style_slot(value.span.of(text)) if slot == "style" else slot
            if slot != "language" or BARE_LANGUAGE.match(value.span.of(text)):
                found.append((slot, Span(label.span.start, value.span.end)))
    return found if any(slot not in ("name", "style/other") for slot, _ in found) else []


def _with_dependants(text: str, clause: Clause, following: Sequence[Clause]) -> Span:
    """A preference often runs over commas: "before you send, pay or delete anything, ask me"."""
    span = clause.span
    is_open = bool(_CONDITION.match(span.of(text)))
    for other in following:
        if other.sentence != clause.sentence:
            break
        longer = Span(span.start, other.span.end)
        if is_open:
            span, is_open = longer, not ASK_FIRST.match(longer.of(text))
        elif other.lead not in (", ", ", and "):
            break
        elif _ends_in_asking(text, span):
            if _entries_in(text, other.span) or not _GOES_ON.match(other.span.of(text)):
                break
            span = longer
        elif _QUALITY.match(other.span.of(text)) and _is_style(span.of(text)) and slot_of(longer.of(text)):
            span = longer
        else:
            break
    return clause.span if is_open else span


def _ends_in_asking(text: str, span: Span) -> bool:
    return any(family(slot) == "ask_first" for slot, _ in _entries_in(text, span)[-1:])


def _is_style(words: str) -> bool:
    """Also of the start of a list: "I'd like brief, direct replies"."""
    return family(slot_of(words) or "style") == "style"


def _entries_in(text: str, span: Span) -> list[_Found]:
    """There are two in "call me Sam and keep it short", and one in "ask before you send and pay"."""
    whole = _entry(text, span)
    for joint in list(_JOINT.finditer(text, *span))[:4]:
        before, after = Span(span.start, joint.start()), trimmed(text, Span(joint.end(), span.end))
        left = _entry(text, before)
        is_conjunction = joint[0] != " "
        if not left and not (is_conjunction and not whole):
            continue
        right = _entries_in(text, after) if left else _entry(text, after)
        if left and not right and BARE_LANGUAGE.match(after.of(text)):
            right = [("language", after)]
        elif left and not right and left[0][0] == "name" and is_conjunction:
            right = _loosely_worded(text, after, has_language=False)
        is_list = whole and len(right) == 1 and _QUALITY.match(after.of(text))
        if left and right and not (is_list and family(left[0][0]) == "style"):
            return left + right
        if not whole and is_conjunction and (left or right):
            return left + right
    return whole


def _entry(text: str, span: Span) -> list[_Found]:
    words = span.of(text)
    slot = None if words.endswith("?") and not _POLITE_QUESTION.match(words) else slot_of(words)
    return [(slot, span)] if slot else []


def _indirect_names(text: str, clauses: Sequence[Clause]) -> Iterator[ProfileEntry]:
    for index, clause in enumerate(clauses):
        for last in reversed(clauses[index : index + 2]):
            span = Span(clause.span.start, last.span.end)
            if name := indirect_name(span.of(text)):
                yield ProfileEntry("name", span, _LABELS["name"] + name)
                return


def _sufficient_names(
    text: str, clauses: Sequence[Clause], asked: str, has_name: bool
) -> Iterator[ProfileEntry]:
    for clause in clauses:
        if name := sufficient_name(clause.span.of(text), asked, follows_name=has_name):
            yield ProfileEntry("name", clause.span, _LABELS["name"] + name)


def _terse_answers(text: str, clauses: Sequence[Clause], asked: str) -> Iterator[ProfileEntry]:
    found = re.findall(r"[^.!?\n]*\?", asked[-600:].replace("’", "'"))
    questions = [question for question in found if not is_small_talk(question)]
    slots = {slot for slot, rule in _QUESTIONS.items() if any(map(rule.search, questions))}
    if not slots or len(text) > _TERSE_CHARS * len(questions):
        return
    answers = [clause.span for clause in clauses if not clause.span.of(text).isdigit()]
    if len(answers) > 1 and is_small_talk(answers[0].of(text)):
        del answers[0]
    for index, span in enumerate(answers[: len(questions)]):
        words = _NEXT_NUMBER.sub("", span.of(text))
        is_all = len(questions) == 1 and not slot_of(words)
        asks_name = _QUESTIONS["name"].search(questions[index])
        if "language" in slots and BARE_LANGUAGE.match(words):
            yield ProfileEntry("language", span, _LABELS["language"] + words)
        elif "style" in slots and STYLE.match(words):
            yield ProfileEntry(style_slot(words), span, _LABELS["style"] + words)
        elif asks_name and not slot_of(words) and (name := answered_name(words, is_all=is_all)):
            yield ProfileEntry("name", span, _LABELS["name"] + name)
