"""The memory page in Chromium. One home, server and browser serve all tests; each has a user of its own."""

import re
import shutil
import socket
import threading
from datetime import timedelta
from urllib.parse import urlencode

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from engram.base import clock
from engram.domain.language_model import ModelCall
from engram.domain.outcome import Outcome
from engram.domain.record import Fact
from engram.domain.refusals import Refusal
from engram.operations.pauses import paused_hooks
from engram.pipeline.commit import commit
from engram.storage.lance import where
from engram.storage.ledger.changes import NewChange
from tests.support.driver import files_holding, unique, wait_until
from tests.support.world import World

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH"),
]

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("page") / "home")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        world.engine.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = uvicorn.Server(uvicorn.Config(world.app, log_config=None, lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield world
        server.should_exit = True
        thread.join()
    world.close()


@pytest.fixture(scope="module")
def tab(home):
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_context(reduced_motion="reduce").new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.goto(home.post("/sign-in-links")["url"])
        yield page


@pytest.fixture
def page(tab, home):
    """It fails a test in which a script breaks, the policy refuses something, or another site is asked."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: "Content Security" in message.text and faults.append(message.text),
        "request": lambda request: request.url.startswith(home.engine.url) or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1280, "height": 860})
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


class User:
    def __init__(self, home, page):
        self.home, self.page, self.name = home, page, unique("user")
        self.session = {"id": f"{self.name} {MARKUP}", "user": self.name}

    def open(self, screen, **query):
        self.page.goto(
            f"{self.home.engine.url}/ui/{screen}?{urlencode({'scope': f'user:{self.name}', **query})}"
        )

    def has(self, *texts, **fields):
        """Facts that are stored at once, as if they had been learned. Returns their ids."""
        said = {"scope": f"user:{self.name}", "agent": "main", "origin": "user", "sender": self.name}
        said |= {"type": "observation", "source_kind": "api", "said_at": clock.now()}
        facts = [Fact(id=unique("fact"), text=text, **said | fields) for text in texts]
        commit(self.home.engine, Outcome(add=facts))
        return [fact.id for fact in facts]

    def said(self, message, *texts, answer="Noted.", **fields):
        """A turn, and the facts that were drawn from it."""
        self.home.turn(self.session, message, answer)
        self.home.run("capture")
        its = where.equals(scope=f"user:{self.name}", kind="episode", text=message)
        drawn = {"evidence": self.home.engine.memories.ids(its), "source_kind": "conversation"}
        return [self.has(text, quote=text, **drawn | fields)[0] for text in texts]

    def facts(self, **query):
        return self.home.facts(user=self.name, **query)

    def told(self, message):
        return self.home.told({"id": unique("chat"), "user": self.name}, message)

    def row(self, text):
        return self.page.locator(".row", has_text=text)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def correct(self, old, new):
        self.row(old).hover()
        self.row(old).get_by_role("link", name="Edit").click()
        self.page.get_by_label("What is true").fill(new)
        with self.page.expect_navigation():
            self.press("Save")


@pytest.fixture
def user(home, page):
    return User(home, page)


def test_the_home_shows_profile_plans_agents_and_news_without_a_reload(user, page, home):
    user.has("My name is Noor.", type="profile", received_at=clock.now() - timedelta(hours=3))
    user.has(
        "The recital is in Porto.",
        happened_on=clock.now().date() + timedelta(5),
        received_at=clock.now() - timedelta(hours=3),
    )
    home.context(user.session | {"agent": "codex"})
    home.engine.ledger.marks.set("page-visits", f"0 {clock.timestamp() - 3_600}")
    user.open("")
    expect(page.locator("#profile")).to_contain_text("My name is Noor.")
    expect(page.locator(".plan")).to_contain_text("in 5 days")
    expect(page.locator(".agent", has_text="codex")).to_contain_text("just now")
    page.get_by_role("searchbox").fill("half a thought")
    user.has("I keep bees on the roof.")
    expect(page.locator("#latest")).to_contain_text("1 new since your last visit")
    expect(page.locator(".row.new")).to_contain_text("bees")
    expect(page.get_by_role("searchbox")).to_have_value("half a thought")


def test_twenty_facts_go_with_one_confirmation_even_on_a_double_click_or_back(user, page, home):
    user.has(*(f"Shelf {number} holds quinces." for number in range(20)), type="insight")
    user.has("I keep bees on the roof.")
    user.open("timeline")
    with page.expect_navigation():
        page.get_by_label("Type").select_option("insight")
    user.press("Select all")
    expect(page.locator("#selected")).to_have_text("20 selected")
    user.press("Forget…")
    expect(page.locator("h1")).to_have_text("Forget these 20 for good?")
    page.get_by_role("button", name="Forget for good").dblclick(delay=20)
    expect(page.locator(".lead")).to_have_text("Removed from 20 facts and 0 messages.")
    page.get_by_role("link", name="Back to the list").click()
    expect(page.get_by_label("Type")).to_have_value("insight")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Forgotten")
    assert len(user.facts()) == 1 and files_holding(home.home.path, "quinces") == []


def test_pinning_moving_and_editing_work_by_keyboard_and_keep_the_filters(user, page):
    user.has("Tea comes first.", "Coffee comes second.", "Juice comes third.", type="decision")
    user.open("timeline", type="decision")
    filtered, keys = page.url, page.keyboard

    def send(key):
        with page.expect_navigation():
            keys.press(key)

    keys.type("jxjx")
    send("p")
    assert page.url == filtered and sum(fact["pinned"] for fact in user.facts()) == 2
    keys.type("a")
    page.get_by_role("button", name="Move…").focus()
    send("Enter")
    page.get_by_label("To the project").fill("kitchen")
    send("Enter")
    assert page.url == filtered and {fact["project"] for fact in user.facts()} == {"kitchen"}
    keys.type("je")
    expect(page.get_by_label("What is true")).to_be_focused()
    keys.type(" Never mind.")
    keys.press("Escape")
    expect(page.locator(".editor")).to_have_count(0)
    keys.type("e")
    expect(page.get_by_label("What is true")).to_be_focused()
    keys.type(" Always.")
    send("Control+Enter")
    assert page.url.startswith(filtered) and "Never mind" not in str(user.facts())
    expect(page.locator(":focus")).to_contain_text("Always.")
    send("Enter")
    page.get_by_role("link", name="Back", exact=True).click()
    expect(page).to_have_url(filtered)


def test_forgetting_by_keyboard_returns_to_the_same_place_in_the_list(user, page):
    user.has(*(f"Drawer {number} holds string." for number in range(30)))
    user.open("timeline")
    page.keyboard.type("j" * 20 + "x")
    following = page.locator(".row .text").nth(20).inner_text()
    for key in ("f", "Control+Enter"):
        with page.expect_navigation():
            page.keyboard.press(key)
    expect(page.get_by_role("link", name="Back to the list")).to_be_focused()  # It can come after the load.
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Timeline")
    expect(page.locator(":focus")).to_have_text(following)
    expect(page.locator(":focus")).to_be_in_viewport()
    assert len(user.facts()) == 29


def test_a_correction_replaces_the_old_value_and_forgetting_offers_its_history(user, page, home):
    texts = ["My sister Ines is allergic to walnuts.", "I keep bees on the roof."]
    user.said(" ".join(texts), *texts, answer="Noted: Ines is allergic to walnuts.", project="home")
    user.open("timeline")
    user.correct("walnuts", "My sister Ines is allergic to hazelnuts.")
    told = user.told("What is Ines allergic to?")
    assert "hazelnuts" in told and "walnuts" not in told
    assert home.remember("I like tea.", {"id": "api", "user": user.name})["project"] is None
    user.row("hazelnuts").locator(".text").click()
    expect(user.row("walnuts")).to_be_hidden()
    page.get_by_text("1 earlier version").click()
    expect(user.row("walnuts")).to_contain_text("Replaced")
    page.locator("article").get_by_role("link", name="Forget").click()
    expect(page.locator("#earlier")).to_contain_text("walnuts")
    user.press("Forget for good")
    expect(page.locator("h1")).to_have_text("Forgotten")
    assert files_holding(home.home.path, "walnuts") == files_holding(home.home.path, "hazelnuts") == []


def test_an_edit_keeps_capitals_line_breaks_and_a_bookmarks_address(user, page):
    user.has("we deploy with github actions")
    user.has(
        "A guide to sourdugh", origin="external", source_kind="bookmark", url="https://example.org/bread"
    )
    user.open("timeline")
    user.correct("github", "We deploy with GitHub Actions")
    user.correct("sourdugh", "A guide to sourdough\nPart one")
    assert {fact["text"]: fact["source"]["url"] for fact in user.facts(status="active")} == {
        "We deploy with GitHub Actions": None,
        "A guide to sourdough\nPart one": "https://example.org/bread",
    }


def test_a_fact_keeps_its_own_source_or_none_when_its_neighbour_is_forgotten(user, page):
    gone, kept = user.said(
        "I play the oboe and I drive a tram. The weather is fine.", "I play the oboe", "I drive a tram"
    )
    user.open("forget", id=gone)
    user.press("Forget for good")
    expect(page.locator("h1")).to_have_text("Forgotten")
    user.open(f"memories/{kept}")
    expect(page.locator("h1")).to_have_text("I drive a tram")
    assert all("tram" in source for source in page.locator(".row .text, blockquote").all_inner_texts())


def test_a_conflict_says_which_is_older_and_settling_it_ends_the_old_value(user, page, home):
    (old,) = user.said(
        "I live in Berlin.",
        "I live in Berlin.",
        answer="Berlin it is: you live in Berlin.",
        said_at=clock.now() - timedelta(9),
    )
    (new,) = user.has("I live in Lisbon.")
    commit(home.engine, Outcome(conflicts=[(old, new)]))
    user.open("")
    page.locator(".callout", has_text="Lisbon").get_by_role("link", name="Settle").click()
    conflict = page.locator("form.conflict", has_text=user.name)
    expect(conflict.get_by_role("region", name="Older")).to_contain_text("Berlin")
    expect(conflict.get_by_role("region", name="Newer")).to_contain_text("Lisbon")
    conflict.get_by_role("button", name="Keep the newer").click()
    expect(page.locator(".notice")).to_contain_text("Settled")
    told = user.told("Where do I live?")
    assert "Lisbon" in told and "Berlin" not in told


def test_a_session_shows_why_each_line_was_told_and_marks_what_was_forgotten(user, page, home):
    user.has("My name is Noor.", type="profile")
    user.has("Never deploy on Fridays.", pinned=True)
    (secret,) = user.has("The safe stands behind the tapestry.")
    home.context(user.session)
    home.remember("The spare key is at 14 Damson Lane.", user.session)
    home.run("enrich")
    home.context(user.session, question := "Is the spare key at Damson Lane?")
    user.said(question)
    home.post("/v1/forget", {"session": user.session, "ids": [secret]})
    user.open("sessions")
    page.get_by_role("link", name=question).click()
    page.get_by_text("In the system prompt").click()
    expect(user.row("Noor").locator(".why")).to_have_text("Profile")
    expect(user.row("Fridays").locator(".why")).to_have_text("Pinned")
    expect(page.locator(".gone")).to_contain_text("A line was removed")
    expect(page.locator("section.block", has_text=question).locator(".why")).to_contain_text("Matched ")
    user.row("14 Damson").get_by_role("link").click()
    expect(page.locator("h1")).to_have_text("The spare key is at 14 Damson Lane.")
    page.get_by_role("link", name="Try a message").click()
    page.get_by_role("textbox", name="Message").fill(question)
    page.keyboard.press("Enter")
    expect(user.row("14 Damson").first).to_contain_text("Matched ")


def test_people_and_projects_have_pages_with_their_history_folded(user, page):
    user.has("My brother Tomas teaches cello.", entities=["Tomas"], project="school")
    user.has("My brother wants a kayak.")
    user.has("Tomas lives in Faro.", entities=["Tomas"], status="superseded")
    user.open("people")
    page.get_by_role("link", name="Tomas").click()
    expect(page.locator("#list .row")).to_have_count(2)
    expect(user.row("Faro")).to_be_hidden()
    page.locator("summary").click()
    expect(user.row("Faro")).to_be_visible()
    page.get_by_role("link", name="Projects").click()
    page.get_by_role("link", name="school").click()
    expect(page.locator("#list .row")).to_contain_text(["cello"])


def test_selecting_all_of_a_search_leaves_out_its_weak_matches(user, page, home):
    for text in ("I am allergic to walnuts.", "Our cat Miso takes a thyroid pill every morning."):
        home.remember(text, user.session)
    home.run("enrich")
    user.open("timeline", q="allergic")
    user.press("Select all")
    expect(page.locator("#selected")).to_have_text("1 selected")
    page.get_by_text("Weaker matches").click()
    expect(user.row("Miso")).to_be_visible()


def test_the_link_of_a_run_leads_to_all_of_its_facts(user, page, home):
    ids = user.has(*(f"Crate {number} is full." for number in range(201)))
    home.engine.ledger.changes.append([NewChange("added", key) for key in ids], user.name)
    user.open("facts", run=user.name, start=150)
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".row")).to_contain_text(["Crate 200"])
    expect(page.locator(".pages")).to_contain_text("201 of 201")


def test_relearning_is_previewed_and_then_applied(user, page, home):
    riddle = "A riddle for you: I have three apples and eat one, how many are left?"
    user.said(riddle)
    home.end(user.session)
    home.settle()
    (source,) = home.engine.memories.select(where.equals(kind="episode", text=riddle))
    drawn = {"evidence": [source.id], "quote": riddle, "thread": source.thread, "made_by": "rules"}
    user.has("I have three apples", source_kind="conversation", **drawn)
    home.settle()
    user.open("relearn")
    user.press("Preview")
    expect(user.row("I have three apples").first).to_be_visible()
    assert "I have three apples" in [fact["text"] for fact in user.facts(status="active")]
    user.press("Apply")
    expect(page.locator(".empty")).to_contain_text("Applying")
    home.settle()
    expect(page.locator(".empty")).to_contain_text("Applied")
    assert "I have three apples" not in [fact["text"] for fact in user.facts(status="active")]


def test_a_hook_is_paused_and_resumed(user, page, home):
    user.open("hooks")
    user.press("Pause reflect")
    expect(user.row("reflect").first).to_contain_text("Paused")
    # The second half of a double click, which arrives on the next screen.
    page.evaluate("addEventListener('submit', () => (document.title = 'sent'))")
    page.get_by_role("button", name="Resume reflect").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert page.title().startswith("Hooks") and paused_hooks(home.engine.ledger) == {"reflect"}
    user.press("Resume reflect")
    expect(page.get_by_role("button", name="Pause reflect")).to_be_visible()
    assert paused_hooks(home.engine.ledger) == set()


def test_a_runs_link_and_a_trigger_turned_off_in_prefect_outlast_a_move_to_another_port(make_service, tab):
    service = make_service()
    service.talk("s", "My sister Ines is allergic to walnuts")
    (run, *_), former = service.runs("summarize-session"), service.details["url"]
    of_run = {"flow_runs": {"id": {"any_": [run["id"]]}}}
    ours = {"automations": {"tags": {"all_": [service.tag]}}}
    triggers = {each["name"]: each["id"] for each in service.ask_prefect("/automations/filter", ours)}
    trigger = next(key for name, key in triggers.items() if "capture" in name)
    service.prefect.patch(f"/automations/{trigger}", json={"enabled": False})
    service.stop()
    with socket.create_server(("127.0.0.1", int(former.rpartition(":")[2]))):
        service.start()

    def link():
        (artifact,) = service.ask_prefect("/artifacts/filter", of_run)
        return re.search(r"\((http.*)\)", artifact["data"])[1]

    wait_until(lambda: link().startswith(service.details["url"]))
    with tab.context.browser.new_context() as context:
        page = context.new_page()
        page.goto(service.post("/sign-in-links")["url"])
        page.goto(link())
        expect(page.locator(".row").first).to_contain_text("walnuts")
        page.goto(f"{service.details['url']}/ui/hooks")
        expect(page.get_by_text("Its trigger is off in Prefect")).to_be_visible()
        page.get_by_role("button", name="Resume capture").click()
        wait_until(lambda: service.prefect.get(f"/automations/{trigger}").json()["enabled"])


def test_the_analytics_name_failures_costs_edits_and_memories(user, page, home):
    (fact,) = user.has("The kiln fires on Sundays.")
    for _ in range(9):
        home.engine.ledger.activity.add_later("recalls", route="recall", ids=[fact])
    for error in (None, "model_timeout"):
        home.engine.ledger.spending.record_call(
            ModelCall("observe", "some-model", False, 600, 100, 0.25, 1, error)
        )
    refusal = Refusal("The kiln is in Braga.", "name").as_note(f"user:{user.name}")
    commit(home.engine, Outcome(refused=[refusal]))
    user.open("analytics")
    expect(user.row("Braga")).to_contain_text("a name that nobody gave")
    expect(page.locator("tr", has_text="some-model").locator("td")).to_have_text(["2", "1", "1,400", "$0.50"])
    expect(page.locator("section", has_text="Why model calls failed")).to_contain_text("Timeout")
    corrections = page.locator(".trend", has_text="Corrections").locator(".big")
    before = int(corrections.inner_text())
    page.get_by_role("link", name="The kiln fires").click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("What is true").fill("The kiln fires on Mondays.")
    user.press("Save")
    expect(page.locator("h1")).to_have_text("The kiln fires on Mondays.")
    page.get_by_role("link", name="Back", exact=True).click()
    expect(corrections).to_have_text(str(before + 1))


def test_no_screen_overflows_a_phone_or_takes_text_for_markup(user, page, home):
    awkward = f"Run `make` on {MARKUP} {'x' * 120}"
    fact, other = user.has(
        awkward, f"{awkward} twice", entities=[MARKUP], project=MARKUP, tags=[MARKUP], url="javascript:1"
    )
    commit(home.engine, Outcome(conflicts=[(fact, other)]))
    home.context(user.session | {"agent": MARKUP, "project": MARKUP})
    period = home.engine.ledger.sessions.latest_periods(1)[0]
    page.set_viewport_size({"width": 360, "height": 740})
    for screen in (
        *("", "timeline", "people", "person", "projects", "project", "conflicts", "sessions", "try", "hooks"),
        *(
            "analytics",
            "relearn",
            "forget",
            "move",
            f"sessions/{period.id}",
            f"memories/{fact}/edit",
            f"memories/{fact}",
        ),
    ):
        user.open(screen, id=fact, name=MARKUP, message="make")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, screen
        assert page.locator("main :is(img, script, [href^=javascript])").count() == 0, screen
        assert "`" not in page.locator("main").inner_text(), screen
    expect(page.locator("h1")).to_have_text(awkward.replace("`", ""))
    user.press("Menu")
    page.get_by_role("link", name="Timeline").first.click()
    expect(page.locator("h1")).to_have_text("Timeline")


def test_the_root_address_gives_the_page_or_the_way_to_sign_in(page, home):
    page.goto(home.engine.url)
    expect(page.locator("h1")).to_have_text("What Engram knows about you")
    with page.context.browser.new_context() as other:
        stranger = other.new_page()
        stranger.goto(home.engine.url)
        expect(stranger.locator(".command")).to_have_text("engram ui")
