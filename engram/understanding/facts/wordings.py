"""The ways in which people ask for a language, a style of answer, or a question before an action."""

from engram.text.languages import known_keys, phrase

LANGUAGE = phrase("<profile.asks_language>")
BARE_LANGUAGE = phrase("(?:<profile.in_language> )?<profile.language><profile.end>")
FACETS = {name: phrase(rf"\b<styles.{name}>\b") for name in known_keys("styles.")}
LASTING_STYLE = phrase("<profile.asks_lasting_style>")
STYLE = phrase("<profile.asks_style>")
ASK_FIRST = phrase("<profile.polite><profile.asks_first>")
IN_INTRODUCTION = {
    "ask_first": phrase("<profile.about_asking>"),
    "language": phrase("<profile.about_language>"),
    "style": phrase("<profile.about_style>"),
}

_LABELS = {
    slot: phrase(f"(?:my )?<labels.{key}>$")
    for slot, key in {
        "name": "name",
        # Apart from the name, so that "Name: Samuel" and "Nickname: Sam" both stay until a new introduction.
        "name/called": "nickname",
        "language": "language",
        "style": "style",
        "style/tone": "tone",
        "ask_first": "ask_first",
    }.items()
}


def label_slot(label: str) -> str | None:
    """The slot that the words before a colon name."""
    return next((slot for slot, words in _LABELS.items() if words.match(label)), None)
