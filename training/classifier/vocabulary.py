"""Cutting the base model's 250,000 tokens down to those that fit in the repository."""

import json
import re
from collections.abc import Iterable

from tokenizers import Tokenizer, normalizers

from engram.understanding.classifier.windows import UNKNOWN

SIZE = 40_000
_ENGLISH = "google-bert/bert-base-uncased"
_SCRIPTS = re.compile(r"▁?[\x21-\u024f\u0400-\u04ff\u3040-\u30ff\u4e00-\u9fff]*")
"""Latin, Cyrillic, Japanese and Chinese. Other scripts keep their single letters."""


def pruned(base: str, texts: Iterable[str]) -> tuple[Tokenizer, list[int]]:
    """A lower-casing tokeniser, and the base model's id for each of its tokens.

    It has the tokens of `texts` and of English words, and then the most frequent ones.
    """
    whole = Tokenizer.from_pretrained(base)
    whole.no_padding()
    whole.no_truncation()
    whole.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    words = [word for word in Tokenizer.from_pretrained(_ENGLISH).get_vocab() if word.isalpha()]
    kept = {token for text in whole.encode_batch([*texts, *words]) for token in text.ids}
    kept |= set(range(UNKNOWN + 1))
    spec = json.loads(whole.to_str())
    pieces = spec["model"]["vocab"]
    for token in sorted(range(len(pieces)), key=lambda token: -pieces[token][1]):
        piece = pieces[token][0]
        if len(kept) < SIZE and piece == piece.lower() and (len(piece) == 1 or _SCRIPTS.fullmatch(piece)):
            kept.add(token)
    order = sorted(kept)
    spec["model"]["vocab"] = [pieces[token] for token in order]
    # A typed "</s>" is text, and the special tokens are put in by id.
    for token in range(UNKNOWN + 1):
        spec["model"]["vocab"][token] = [f"<SPECIAL {token}>", 0.0]
    return Tokenizer.from_str(json.dumps(spec | {"added_tokens": [], "post_processor": None})), order
