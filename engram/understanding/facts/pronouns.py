"""Making "she is allergic to walnuts" say who."""

import re

from engram.text.languages import expand, phrase, regex
from engram.text.sentences import pattern

_FEMALE, _MALE = expand("<people.female>"), expand("<people.male>")
_OPENS_WITH_PRONOUN = pattern(r"(?:(?P<subject>s?he)(?P<verb>'s)?|his|her|they|they're|their|dia)\b")
_OWNERLESS = phrase(r"<people.attribute>(?: is|'s)\b")
_PERSON = regex(
    r"\b(?i:(?:my|our) (?:(?:best|little|big|older|younger|new) )?"
    r"(?P<relation><people.female>|<people.male>|<people.either>))"
    r"(?![\w'-])(?: (?!I\b)[A-Z][a-z]+\b)?"
)


def with_subject(statement: str, earlier: str) -> str | None:
    """`statement` with a person for its opening pronoun. None unless `earlier` leaves no doubt who."""
    if _OWNERLESS.match(statement):
        return None
    pronoun = _OPENS_WITH_PRONOUN.match(statement.replace("’", "'"))
    if not pronoun:
        return statement
    people = list(_PERSON.finditer(earlier))
    if (
        len(people) != 1
        or pronoun[0].lower().startswith("the")
        or re.search(r"[a-z,] [A-Z][a-z]", earlier.replace(people[0][0], ""))
    ):
        return None
    other_sex = _MALE if pronoun[0].lower().startswith(("she", "her")) else _FEMALE
    if re.fullmatch(other_sex, people[0]["relation"].lower()):
        return None
    is_possessive = pronoun[0].lower() in ("his", "her")
    return people[0][0] + ("'s" if pronoun["verb"] or is_possessive else "") + statement[pronoun.end() :]
