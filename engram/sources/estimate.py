"""The batch sizes of an import's model calls, and estimates of the tokens that they take."""

from collections.abc import Iterable, Sequence

from engram.inference.llm.budget import estimate_tokens

CLAIMS_PER_MODEL_CALL = 20
MESSAGES_PER_MODEL_CALL = 20
MESSAGE_CHARS_PER_MODEL_CALL = 12_000
MODEL_PAGE_CHARS = 12_000

_TOKENS_PER_CALL = 1_500
"""The instructions and a usual reply."""


def tokens_for_pages(pages: int) -> int:
    return pages * (_TOKENS_PER_CALL + estimate_tokens("x" * MODEL_PAGE_CHARS))


def tokens_for_claims(claims: Sequence[str]) -> int:
    """A claim is shown with its quote, and may come back reworded."""
    return -(-len(claims) // CLAIMS_PER_MODEL_CALL) * _TOKENS_PER_CALL + 3 * sum(map(estimate_tokens, claims))


def tokens_for_conversation(messages: Sequence[str]) -> int:
    return len(batch_slices(messages)) * _TOKENS_PER_CALL + sum(map(estimate_tokens, messages))


def batch_slices(
    texts: Iterable[str], most: int = MESSAGES_PER_MODEL_CALL, chars: int = MESSAGE_CHARS_PER_MODEL_CALL
) -> list[slice]:
    """Cuts a sequence into batches of at most `most` texts and, unless one is longer, `chars` characters."""
    runs: list[slice] = []
    size = 0
    for index, text in enumerate(texts):
        size += len(text)
        if runs and size <= chars and index - runs[-1].start < most:
            runs[-1] = slice(runs[-1].start, index + 1)
        else:
            runs.append(slice(index, index + 1))
            size = len(text)
    return runs
