"""A program written against the release, which calls every method of the client. Never adapt it."""

from engram import Client, EngramError
from engram.model import Memory, Message, Session, Turn

with Client() as engram:
    session = Session(id="program")
    turn = Turn(id="program/1", session=session, messages=[Message(role="user", content="I row on Sundays.")])
    assert engram.send(turn).accepted == 1
    assert engram.send([turn, {"id": "end", "type": "session_end", "session": {"id": "x"}}]).duplicates == 1

    fact = engram.remember(
        "My sister Ines keeps goats.", session=session, type="observation", tags=["family"]
    )
    assert isinstance(fact, Memory) and (fact.scope, fact.source.kind) == ("user:owner", "api")
    assert [found.id for found in engram.facts(tag="family", status="active", limit=5).results] == [fact.id]
    assert engram.recall("goats", session=session, limit=3, kinds=["fact"], history=True)[0].id == fact.id
    context = engram.context({"id": "next"}, "Who keeps goats?", recent=[], tools=["exec"], max_chars=9_000)
    assert "goats" in context.stable + context.recalled
    assert "6543" in engram.session("first").summary

    [conflict] = engram.conflicts()
    assert engram.resolve_conflict(conflict.id, "new").new.text == "The standup is at 10:15"
    assert engram.conflicts() == []

    since = engram.changes().next
    assert engram.forget(ids=[fact.id]).facts == 1
    assert fact.id in [change.id for change in engram.changes(since).results]
    assert engram.status().work.failed == 0

    try:
        engram.remember("x", type="rumour")
    except EngramError as error:
        print(error)
