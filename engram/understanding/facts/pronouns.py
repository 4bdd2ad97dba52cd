"""Making "she is allergic to walnuts" say who."""

import re

from engram.text.sentences import pattern

_FEMALE = (
    "wife|girlfriend|fiancée|fiancee|daughter|mum|mom|mother|sister|niece|aunt|grand(?:ma|mother|daughter)"
)
_MALE = "husband|boyfriend|fiancé|fiance|son|dad|father|brother|nephew|uncle|grand(?:pa|ad|father|son)"
_EITHER = (
    "partner|spouse|kid|child|baby|toddler|cousin|friend|neighbou?r|roommate|flatmate|boss|manager|colleague"
    "|co-?worker|co-?founder|landlord|doctor|dentist|therapist|accountant|dog|cat|puppy|kitten"
)
RELATION = (
    rf"{_FEMALE}|{_MALE}|{_EITHER}|kids|children|twins?|parents|grand\w+|step\w+|\w+-in-law"
    "|istri|suami|anak|adik|kakak|ibu|ayah|pacar|kucing"
)
OPENS_WITH_PRONOUN = pattern(r"(?:(?P<subject>s?he)(?P<verb>'s)?|his|her|they|they're|their|dia)\b")
_PERSON = re.compile(
    rf"\b(?i:(?:my|our) (?:(?:best|little|big|older|younger|new) )?(?P<relation>{_FEMALE}|{_MALE}|{_EITHER}))"
    r"(?![\w'-])(?: (?!I\b)[A-Z][a-z]+\b)?"
)


def with_subject(statement: str, earlier: str) -> str | None:
    """`statement` with a person for its opening pronoun. None unless `earlier` leaves no doubt who."""
    pronoun = OPENS_WITH_PRONOUN.match(statement.replace("’", "'"))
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
