"""How much a fact matters, and how that fades. Decay is computed when read, so nothing is rewritten."""

from datetime import timedelta
from typing import NamedTuple

from engram.model.fields import FactType, Priority


class _Curve(NamedTuple):
    start: float
    half_life_days: float
    floor: float


_CURVES: dict[FactType, _Curve] = {
    "profile": _Curve(0.9, 1460, 0.7),
    "correction": _Curve(0.9, 140, 0.5),
    "preference": _Curve(0.75, 730, 0.3),
    "decision": _Curve(0.75, 365, 0.2),
    "error": _Curve(0.65, 90, 0.05),
    "insight": _Curve(0.55, 230, 0.05),
    "session_summary": _Curve(0.55, 70, 0.05),
    "observation": _Curve(0.5, 90, 0.05),
}
_BY_PRIORITY: dict[Priority, float] = {"high": 0.1, "medium": 0.0, "low": -0.2}


def first_importance(fact_type: FactType | None, priority: Priority) -> float:
    return round(min(0.9, _CURVES[fact_type or "observation"].start + _BY_PRIORITY[priority]), 3)


def strengthened(importance: float) -> float:
    """After the fact was said again, or confirmed against a rival."""
    return round(importance + (1 - importance) * 0.2, 3)


def current_importance(fact_type: FactType | None, importance: float, age: timedelta) -> float:
    curve = _CURVES[fact_type or "observation"]
    faded: float = importance * 0.5 ** (max(age.days, 0) / curve.half_life_days)
    return max(faded, min(curve.floor, importance))
