"""A few weeks of one invented user's memory, for pictures of the memory page.

python -m benchmarks.invented_home PATH && ENGRAM_HOME=PATH engram start
"""

import random
import sys
from datetime import timedelta
from pathlib import Path

from engram.base import clock
from engram.base.home import Home
from engram.base.ids import derive_id
from engram.context.build import build_context
from engram.context.copies import save_copies
from engram.domain.outcome import Outcome
from engram.domain.record import Episode, Fact
from engram.domain.scope import OWNER_SCOPE
from engram.model import Session
from engram.model.requests import ContextRequest
from engram.pipeline.commit import commit
from engram.runtime.callers import locate
from engram.runtime.engine import Engine
from engram.runtime.vectors import adopt_embedder
from engram.settings import Settings

# Hours ago | type | project | entities | days until it happens | text
_FACTS = """\
900|profile||||My name is Noor Haddad.
880|profile||||I work as a backend engineer on a payments team.
700|profile||||Keep answers short, and put the command first.
650|profile||||Ask before deleting anything.
820|observation||Berlin||I live in Berlin.
30|observation||Lisbon||I live in Lisbon.
600|preference||||I prefer trains to flights for anything under six hours.
410|preference||||I am vegetarian, but I eat fish when travelling.
300|preference|billing|pnpm||We use `pnpm` here, never `npm`.
560|decision|billing|Postgres||We decided to use Postgres for billing.
380|decision|billing|Stripe||Refunds go through Stripe, and never through the admin panel.
200|observation|billing|Tomas||Tomas reviews every database migration.
26|error|billing|||`make test` fails with "port 5432 is in use" until the local database is stopped.
340|decision|garden-planner|SQLite||The planner keeps its data in SQLite, so that it works offline.
150|observation|garden-planner|||Frost dates come from the last ten years of the nearest station.
500|observation||Ines||My sister Ines is allergic to walnuts.
260|observation||Ines,Porto||Ines teaches cello in Porto.
120|observation||||My sister wants a rain jacket for her birthday.
450|observation||Miso||Our cat Miso takes a thyroid pill every morning.
75|observation||Ines,Porto|3|Ines has her recital in Porto.
50|observation||Miso|9|Miso has a check-up at the vet.
28|observation|billing||16|The new invoices go live.
5|preference||||I like meetings before noon.
3|observation||Tomas||Tomas is on parental leave until spring, and Priya stands in.
1|decision|billing|Priya||Priya and I agreed to store amounts as whole cents.
0.2|correction|billing|||The staging database is on port 6543, not 5432."""
_QUESTIONS = {
    "codex": (50, "garden-planner", "Where do the frost dates come from?"),
    "main": (2, None, "What should I bake for Ines?"),
    "claude-code": (0.1, "billing", "Which port is the staging database on?"),
}


def invent(engine: Engine) -> None:
    now = clock.now()
    records = [record for line in _FACTS.splitlines() for record in _said(engine, *line.split("|"))]
    vectors = engine.models.embedder.embed([record.text for record in records])
    adopt_embedder(engine, vectors.shape[1])
    by_id = {record.id: vector for record, vector in zip(records, vectors, strict=True)}
    moved = (derive_id("I live in Berlin."), derive_id("I live in Lisbon."))
    commit(engine, Outcome(add=records, vectors=by_id, conflicts=[moved]))
    for agent, (hours, project, question) in _QUESTIONS.items():
        with clock.set_to(now - timedelta(hours=hours)):
            session = Session(id=f"{agent}-chat", agent=agent, project=project)
            locate(engine, session)
            build_context(engine, ContextRequest(session=session, query=question))
    _count_activity(engine, [record.id for record in records if record.kind == "fact"])


def _said(engine: Engine, hours: str, type: str, project: str, entities: str, ahead: str, text: str) -> list:
    at = clock.now() - timedelta(hours=float(hours))
    shared = {"scope": OWNER_SCOPE, "agent": "main", "project": project or None, "sender": "owner"}
    shared |= {"origin": "user", "said_at": at, "received_at": at, "source_kind": "conversation"}
    shared["thread"] = derive_id("thread", text)
    message = Episode(id=derive_id("message", text), text=f"By the way: {text}", role="user", **shared)
    day = clock.now(engine.zone).date() + timedelta(int(ahead)) if ahead else None
    fact = Fact(
        id=derive_id(text),
        text=text,
        type=type,
        quote=text,
        evidence=[message.id],
        entities=entities.split(",") if entities else [],
        happened_on=day,
        slot="name" if "name is" in text else None,
        **shared,
    )
    return [message, fact]


def _count_activity(engine: Engine, ids: list[str]) -> None:
    chance, now, add = random.Random(1), clock.now(), engine.ledger.activity.add_later
    for _ in range(500):
        with clock.set_to(now - timedelta(days=chance.triangular(0, 30, 4))):
            add("recalls", route="context", seconds=0.04, ids=chance.choices(ids, range(len(ids)), k=2))
            error = chance.choices([None, "model_timeout", "model_rate_limit"], [96, 3, 1])[0]
            tokens = {"input_tokens": chance.randint(500, 3000), "output_tokens": 150, "cost": 0.0004}
            add("model_calls", hook="observe", model="openai/gpt-4.1-mini", error=error, **tokens)
            hook = chance.choice(["capture", "capture", "enrich", "observe", "detect-conflicts"])
            add("runs", hook=hook, lag_seconds=chance.uniform(0.4, 1.5))
            if chance.random() < 0.2:
                add("fact_changes", op="added", type="observation", source="conversation", facts=1)
                add("skips", hook=hook, reason=chance.choice(["heartbeat", "nothing_new", "heartbeat"]))
            if chance.random() < 0.02:
                add("edits", type="observation")
                add("tool_failures", tool=chance.choice(["Bash", "Bash", "WebFetch"]))


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        raise SystemExit("Give the path of a folder that does not exist yet.")
    opened = Engine(Home(Path(sys.argv[1])), Settings())
    invent(opened)
    save_copies(opened)
    opened.analytics.append()
    opened.close()
