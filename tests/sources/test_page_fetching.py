import gzip
import threading
import time

import pytest

from engram.sources.fetch import PAGE_BYTES, REDIRECTS, Fetcher, Miss
from engram.sources.fetch_addresses import is_public, public_addresses
from engram.sources.fetch_insights import INSIGHTS, key_sentences
from tests.support.web import article, serve_site

FINDING = "Sourdough rises twice as fast at 26 degrees as it does in a cold kitchen."
PAGE = article("Sourdough", FINDING, "Rye flour feeds a sourdough starter better than white flour does.")


@pytest.fixture
def site():
    with serve_site() as site:
        site.pages["/"] = PAGE
        yield site


async def to_loopback(host):
    return ["127.0.0.1"]


def read(*urls, resolve=to_loopback, pause=0, seconds=30):
    return Fetcher(resolve, seconds, pause).read(urls)


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.9", "192.168.1.1", "169.254.10.10", "100.64.0.1", "0.0.0.0"),
        *("224.0.0.1", "192.0.0.100", "::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff02::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
def test_the_address_check_refuses_what_is_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"])
def test_the_address_check_allows_what_is_public(address):
    assert is_public(address)


def test_by_default_nothing_is_sent_to_a_private_address(site):
    assert Fetcher().read([site.url("/"), site.url("/", "localhost")]) == [Miss.PRIVATE] * 2
    assert site.visits == []


def test_a_redirect_is_checked_like_the_first_address(site):
    async def resolve(host):
        return ["127.0.0.1"] if host == "open.test" else await public_addresses(host)

    site.pages["/away"] = (302, {"Location": site.url("/")}, b"")
    assert read(site.url("/away", "open.test"), resolve=resolve) == [Miss.PRIVATE]
    assert site.paths == ["/away"]


def test_the_connection_goes_to_the_checked_address_under_the_hosts_name(site):
    site.pages["/old"] = (301, {"Location": "/", "Set-Cookie": "who=me"}, b"")
    (page,) = read(site.url("/old", "me:pw@bread.test"))
    assert page.title == "Sourdough" and FINDING in page.text and "rights reserved" not in page.text
    headers = site.visits[-1].headers
    assert headers["Host"] == f"bread.test:{site.server_port}"
    assert not {"Cookie", "Authorization"} & headers.keys()


def test_what_cannot_be_read_does_not_cost_the_rest(site):
    site.pages |= {
        "/loop": (302, {"Location": "/loop"}, b""),
        "/mail": (302, {"Location": "mailto:a@bread.test"}, b""),
        "/packed": (200, {"Content-Encoding": "gzip"}, b"not gzip"),
        "/pdf": (200, {"Content-Type": "application/pdf"}, b"%PDF"),
        "/empty": (200, {}, b""),
    }
    *misses, empty, page = read(*map(site.url, ["/gone", "/loop", "/mail", "/packed", "/pdf", "/empty", "/"]))
    assert misses == [Miss.DEAD] * 4 + [Miss.NOT_TEXT]
    assert empty.text == "" and FINDING in page.text
    assert site.paths.count("/loop") == REDIRECTS + 1


@pytest.mark.parametrize("packed", [False, True])
def test_only_the_start_of_a_huge_page_is_read(site, packed):
    body = b"a" * (PAGE_BYTES * 8)
    headers = {"Content-Type": "text/plain"} | ({"Content-Encoding": "gzip"} if packed else {})
    site.pages["/"] = (200, headers, gzip.compress(body) if packed else body)
    assert len(read(site.url("/"))[0].text) == PAGE_BYTES


def test_a_page_that_trickles_for_ever_is_given_up(site):
    def trickle(handler):
        handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        while True:
            handler.wfile.write(b"a")
            time.sleep(0.01)

    site.pages["/"] = trickle
    assert read(site.url("/"), seconds=0.2) == [Miss.NO_ANSWER]


@pytest.mark.parametrize(
    ("declared", "encoding"), [("; charset=cp1252", "cp1252"), ("", "cp1252"), ("; charset=odd", "utf-8")]
)
def test_the_pages_encoding_is_respected(site, declared, encoding):
    text = "Le pain au levain lève deux fois plus vite à 26 degrés, même en été."
    site.pages["/"] = (
        200,
        {"Content-Type": f"text/html{declared}"},
        article("Pain", text).encode(encoding),
    )
    assert text in read(site.url("/"))[0].text


def test_hosts_are_read_together_and_each_with_a_pause(site):
    both = threading.Barrier(2, timeout=20)
    site.pages["/meet"] = lambda _: (both.wait(), PAGE)[1]
    urls = [site.url("/meet", "a.test"), site.url("/", "a.test"), site.url("/meet", "b.test")]
    assert not any(isinstance(page, Miss) for page in read(*urls, pause=0.2))
    first, second = (visit.at for visit in site.visits if visit.headers["Host"].startswith("a.test"))
    assert second - first >= 0.2


def test_a_host_that_asks_for_less_is_left_alone(site):
    site.pages["/busy"] = (429, {}, b"")
    assert read(site.url("/busy"), site.url("/")) == [Miss.NO_ANSWER] * 2
    assert site.paths == ["/busy"]


def test_key_sentences_are_about_the_subject_and_say_each_thing_once():
    asides = [
        "Our neighbour painted her garden fence bright green.",
        "Trains rarely stop near that old village station.",
        "Somebody left an umbrella beside the library door.",
        "Wild geese crossed the evening sky heading south.",
        "Grandfather collected stamps from tropical island nations.",
    ]
    starter = "A sourdough starter kept in a cold kitchen needs feeding weekly."
    lines = [
        "Menu",
        "We use cookies to make sourdough pages load faster.",
        *asides,
        FINDING,
        FINDING.lower(),
        starter,
    ]
    chosen = key_sentences("Sourdough", "How warmth changes bread dough", "\n".join(lines))
    assert len(chosen) == INSIGHTS and chosen[0] == "How warmth changes bread dough"
    assert [sentence.lower() for sentence in chosen if "ourdough" in sentence] == [
        FINDING.lower(),
        starter.lower(),
    ]
