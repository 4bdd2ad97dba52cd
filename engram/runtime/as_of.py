"""What was current on an earlier day."""

from datetime import date, datetime, time, tzinfo

from engram.storage.lance import where
from engram.storage.lance.memories import Memories


def current_on(memories: Memories, visible: where.Where, day: date, zone: tzinfo) -> where.Where:
    """The facts that held at the end of `day`, and the messages said by then."""
    day = min(max(day, date(1900, 1, 1)), date(9000, 1, 1))  # At the calendar's ends, no zone can be applied.
    said = where.between("said_at", None, datetime.combine(day, time.max, zone))
    # "I moved on 3 March" holds from then, even if it was said in April.
    had_begun = where.any_of(said, where.between("happened_on", None, day))
    had_expired = where.all_of(
        where.between("expires_on", None, day), where.negate(where.equals(expires_on=day))
    )
    superseded = where.equals(status="superseded")
    undated = where.all_of(superseded, where.equals(superseded_on=None))
    had_ended = where.any_of(
        where.all_of(superseded, where.between("superseded_on", None, day)),
        where.all_of(undated, where.negate(where.one_of("id", _replaced_later(memories, visible, said)))),
    )
    held = where.all_of(had_begun, where.NOT_WITHDRAWN, where.negate(had_expired), where.negate(had_ended))
    return where.any_of(where.all_of(where.EPISODES, said), where.all_of(where.FACTS, held))


def _replaced_later(memories: Memories, visible: where.Where, said: where.Where) -> set[str]:
    """Ids of the facts superseded after `said`, for format 1, which did not store `superseded_on`."""
    later = where.all_of(visible, where.FACTS, where.negate(said))
    return {key for keys in memories.columns(["supersedes"], later)["supersedes"].to_pylist() for key in keys}
