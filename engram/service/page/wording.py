"""How the page puts ids, codes, numbers and times into words."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo

from markupsafe import Markup, escape

from engram.base import clock
from engram.base.hook_names import Hook
from engram.domain.note import Why
from engram.domain.record import WITHDRAWN, Record
from engram.domain.scope import OWNER_SCOPE, Scope
from engram.model.fields import FactType, SourceKind
from engram.model.session import OWNER
from engram.text.chunks import clip

TYPES: dict[FactType, tuple[str, str]] = {
    "profile": ("Profile", "Profile"),
    "preference": ("Preference", "Preferences"),
    "decision": ("Decision", "Decisions"),
    "observation": ("Observation", "Observations"),
    "correction": ("Correction", "Corrections"),
    "error": ("Tool failure", "Tool failures"),
    "insight": ("Insight", "Insights"),
    "session_summary": ("Summary", "Summaries"),
}
SOURCES: dict[SourceKind, str] = {
    "conversation": "Conversation",
    "workspace": "Workspace file",
    "research": "Research",
    "bookmark": "Bookmark",
    "tool": "Tool",
    "api": "Stored directly",
}
REASONS: dict[Why, str] = {
    "profile": "Profile",
    "correction": "Correction",
    "pinned": "Pinned",
    "upcoming": "Coming up",
    "matched": "Matched",
    "entity": "Named",
    "important": "Important",
    "summary": "Last summary",
    "recent": "Said recently",
    "task": "Current task",
    "handoff": "Handed over",
    "observation": "In the log",
    "failure": "Tool failure",
    "file": "Workspace file",
    "conflict": "Open conflict",
    "ignored": "Ignored topic",
}
HOOKS: dict[Hook, str] = {
    "session-start": "Writes the workspace’s memory file when a session starts",
    "capture": "Stores each turn’s messages, and notices corrections",
    "observe": "Finds facts and the current task, every few turns",
    "reflect": "Shortens the observation log when it grows long",
    "summarize-session": "Sums up a conversation when it ends",
    "enrich": "Adds meaning, names and importance to new memories",
    "learn-correction": "Replaces what you correct",
    "detect-conflicts": "Merges repeats, and finds facts that disagree",
    "hand-off": "Briefs a subagent",
    "merge-back": "Keeps what a subagent found",
    "remember-tool-error": "Remembers failed commands, and what worked instead",
    "ingest-transcripts": "Imports old chats",
    "ingest-research": "Imports reports, with their citations",
    "ingest-bookmarks": "Imports bookmarks",
    "sync-workspace": "Follows the files of a workspace",
    "relearn": "Applies what you confirm under Relearn",
    "maintain": "Compacts and indexes the stores",
}
_ROW_CHARS, _LEAD_CHARS = 600, 60
_CODE = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")
_REMARK = re.compile(r" (\([^()]*\d{4}-\d\d-\d\d[^()]*\))$")


def prose(text: str) -> Markup:
    """Escaped, with what stands between backticks set as code."""
    parts = enumerate(_CODE.split(text))
    return Markup().join(Markup("<code>%s</code>") % part if n % 2 else escape(part) for n, part in parts)


def excerpt(text: str, mark: str | None = None) -> Markup:
    """For a row: the start of `text`, or the place of `mark` in it."""
    before, found, after = text.partition(mark) if mark else (text, "", "")
    if not found:
        return prose(clip(text, _ROW_CHARS))
    before = before if len(before) <= _LEAD_CHARS else f"…{before[-_LEAD_CHARS:]}"
    return Markup("%s<mark>%s</mark>%s") % (prose(before), prose(found), prose(after[:_ROW_CHARS]))


def told_line(line: str) -> Markup:
    """A line of a prompt, with its closing dates set back."""
    text, *remark = _REMARK.split(line.removeprefix("- "))
    return prose(text) + (Markup(' <span class="remark">%s</span>') % remark[0] if remark else "")


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or f'{one}s'}"


def figure(number: float | None) -> str:
    return f"{number or 0:,.0f}"


def dollars(amount: float | None) -> str:
    return "unknown" if amount is None else "under $0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def code_in_words(code: str) -> str:
    return code.removeprefix("model_").replace("_", " ").capitalize()


def scope_name(scope: str) -> str:
    kind = {"group": "Group ", "task": "Subagent "}.get(Scope(scope).kind, "")
    return "You" if scope == OWNER_SCOPE else kind + Scope(scope).name


def speaker_of(record: Record) -> str:
    if record.origin != "user":
        return "An outside source" if record.origin == "external" else "The agent"
    name = record.speaker or record.sender
    return "You" if name in (None, OWNER) else str(name)


def state_of(record: Record) -> str:
    """Empty for one that simply holds."""
    if record.status == "superseded":
        return "Retired" if WITHDRAWN in record.tags else "Replaced"
    return {"conflicting": "In conflict", "expired": "Ended"}.get(record.status, "")


class Times:
    def __init__(self, zone: tzinfo) -> None:
        self._zone = zone
        self._now = clock.now(zone)
        self.today = self._now.date()

    def local(self, moment: datetime | float) -> datetime:
        aware = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
        return aware.astimezone(self._zone)

    def day(self, day: date) -> str:
        near = {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}
        return near.get((day - self.today).days) or f"{day:%A}, {self.date(day)}"

    def ahead(self, day: date) -> str:
        """Far plans often name only a month, and are stored as its first day."""
        days = (day - self.today).days
        if days > 60:
            return f"In about {round(days / 30.4)} months"
        return self.day(day) if days < 2 else f"{day:%A}, in {days} days"

    def date(self, day: date) -> str:
        return f"{day.day} {day:%b}" + ("" if day.year == self.today.year else f" {day.year}")

    def full(self, moment: datetime | float) -> str:
        local = self.local(moment)
        return f"{local.day} {local:%b %Y, %H:%M}"

    def ago(self, moment: datetime | float) -> str:
        local = self.local(moment)
        if not timedelta(minutes=-1) < (age := self._now - local) < timedelta(days=7):
            return self.date(local.date())
        for unit, seconds in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
            if (number := int(age.total_seconds() // seconds)) > 0:
                return f"{counted(number, unit)} ago"
        return "just now"
