"""The words that keyword search works with."""


def head_and_tail(text: str, chars: int) -> str:
    """A long message says what it wants at its start or its end; the middle is pasted material."""
    return text if len(text) <= chars else f"{text[: chars // 2]} {text[-(chars // 2) :]}"
