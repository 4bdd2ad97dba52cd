"""Which profile fact replaces which.

A slot is a path, such as `style/length`. A fact replaces the older ones in its slot and below it.
"""

_AFRESH = "/!"


def family(slot: str) -> str:
    return slot.partition("/")[0]


def afresh(slot: str) -> str:
    """The slot for a fact that replaces its whole family, and is itself replaced by a later one in `slot`."""
    return slot + _AFRESH if "/" in slot and not slot.endswith(_AFRESH) else slot


def additive(slot: str) -> str:
    """The reverse of `afresh`."""
    return slot.removesuffix(_AFRESH)


def covers(slot: str | None, other: str | None) -> bool:
    """Whether a fact in `slot` replaces an older one in `other`."""
    if slot is None or other is None:
        return False
    top = family(slot) if slot.endswith(_AFRESH) else slot
    return other == top or other.startswith(f"{top}/")
