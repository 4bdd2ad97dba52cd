"""How a fact's days read in a prompt."""

from datetime import date

from engram.domain.record import Record

UPCOMING = "upcoming"
"""Begins the one remark that is wrong by the next day."""


def time_remarks(fact: Record, said_on: date, today: date) -> list[str]:
    day, last = fact.happened_on, fact.expires_on
    if not day:
        return (
            [f"said {said_on}", f"{'until' if last >= today else 'ended'} {last}"] if last else [str(said_on)]
        )
    if day < said_on or (day == said_on and not last):
        return [f"said {said_on}", f"happened {day}"]
    days = f"{day} to {last}" if last and last > day else str(day)
    if max(day, last or day) < today:
        return [f"said {said_on}", f"was set for {days}, now past, outcome unknown"]
    if day <= today and last and last > day:
        return [f"said {said_on}", f"for {days}"]
    ahead = (day - today).days
    counted = {0: "today", 1: "tomorrow"}.get(ahead, f"in {ahead} days")
    return [f"said {said_on}", f"{UPCOMING} {days}, {counted}"]
