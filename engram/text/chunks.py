"""Cutting text to size."""

_BREAKS = ("\n\n", "\n", ". ", "。", "? ", "! ", " ")


def chunk(text: str, size: int) -> list[str]:
    """Pieces of at most `size` characters, cut at the largest kind of break that is near."""
    pieces = []
    start = 0
    while len(text) - start > size:
        found = ((text.rfind(mark, start + size // 2, start + size), mark) for mark in _BREAKS)
        end = next((at + len(mark) for at, mark in found if at >= 0), start + size)
        pieces.append(text[start:end])
        start = end
    return [piece.strip() for piece in [*pieces, text[start:]] if piece.strip()]


def clip(text: str, size: int) -> str:
    return text if len(text) <= size else text[: size - 1].rstrip() + "…"


def clip_middle(text: str, size: int) -> str:
    """Keeps both ends, where a long message usually says what it is about and what came of it."""
    if len(text) <= size:
        return text
    head = (size - 3) * 2 // 3
    return f"{text[:head]} … {text[len(text) - (size - 3 - head) :]}"
