"""What people are called by each other, which is often not the name on their account."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from engram.storage.lance.digest import Digest
from engram.text.languages import word_set
from engram.text.terms import terms

_GREETINGS = frozenset(terms(" ".join(word_set("search.greetings"))))
_TIMES, _SHARE = 3, 0.8


def nicknames(digests: Sequence[Digest], keywords: Sequence[str]) -> dict[str, str]:
    """The speaker of each term: whoever keeps answering "Hi Kate" is Kate."""
    places: dict[tuple[str | None, int], Digest] = {
        (row.thread, row.seq): row for row in digests if row.thread is not None
    }
    answered: dict[str, Counter[str | None]] = defaultdict(Counter)
    for row, words in zip(digests, keywords, strict=True):
        opening = words.partition("\n")[0].split(maxsplit=2)
        reply = places.get((row.thread, row.seq + 1))
        if len(opening) > 1 and opening[0] in _GREETINGS and reply and reply.voice != row.voice:
            answered[opening[1]][reply.name] += 1
    return {
        term: name
        for term, names in answered.items()
        for name, times in names.items()
        if name and times >= max(_TIMES, _SHARE * names.total())
    }
