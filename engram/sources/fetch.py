"""Reads the pages behind bookmarks: several hosts at once, one request at a time to each."""

import asyncio
import time
import zlib
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from enum import Enum

import chardet
import httpx

from engram.sources.fetch_addresses import PrivateAddress, public_addresses

PAGE_BYTES = 2 * 1024 * 1024
"""Of a longer page, only this much is read, counted after decompression too."""
REDIRECTS = 5

_HOSTS_AT_ONCE = 8
_CONNECT_SECONDS = 5
_TEXT_TYPES = ("text/plain", "text/markdown")
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; engram-flows; reads its user's bookmarks)",
    "Accept": "text/html, application/xhtml+xml, text/plain;q=0.8",
    "Accept-Encoding": "gzip",
}


class Miss(Enum):
    """Why there is no page."""

    DEAD = "page_dead"
    NOT_TEXT = "page_not_text"
    PRIVATE = "page_private"
    NO_ANSWER = "page_no_answer"

    @property
    def is_final(self) -> bool:
        """The others may go differently with a network, a less busy host or another setting."""
        return self in (Miss.DEAD, Miss.NOT_TEXT)


@dataclass(frozen=True)
class Page:
    title: str
    description: str
    text: str


@dataclass(frozen=True)
class _Body:
    data: bytes
    charset: str | None
    is_html: bool


@dataclass
class _Host:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    free_at: float = 0
    failures: int = 0
    """Requests in a row without an answer. At two, the host is skipped for the rest of this call."""


@dataclass(frozen=True)
class Fetcher:
    resolve: Callable[[str], Awaitable[list[str]]] = public_addresses
    """Asked before every request, redirects included."""
    seconds: float = 15
    """For one request, from the name's lookup to the last byte."""
    pause: float = 0.5
    """Between two requests to one host."""

    def read(self, urls: Sequence[str]) -> list[Page | Miss]:
        bodies = asyncio.run(self._download_all(urls))
        return [body if isinstance(body, Miss) else _page(body) for body in bodies]

    async def _download_all(self, urls: Sequence[str]) -> list[_Body | Miss]:
        hosts: dict[str, _Host] = defaultdict(_Host)
        slots = asyncio.Semaphore(_HOSTS_AT_ONCE)
        # A bare transport has no cookies, no proxy and no log of addresses. Connections are not kept:
        # they are pooled by IP address, and one host's certificate must not vouch for its neighbour.
        async with httpx.AsyncHTTPTransport(limits=httpx.Limits(max_keepalive_connections=0)) as transport:
            return await asyncio.gather(*(self._follow(url, transport, hosts, slots) for url in urls))

    async def _follow(
        self,
        start: str,
        transport: httpx.AsyncHTTPTransport,
        hosts: dict[str, _Host],
        slots: asyncio.Semaphore,
    ) -> _Body | Miss:
        try:
            url = httpx.URL(start)
            for _ in range(REDIRECTS + 1):
                if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65_535:
                    break
                answer = await self._throttled(url, transport, hosts[url.host], slots)
                if not isinstance(answer, str):
                    return answer
                url = url.join(answer)
        except PrivateAddress:
            return Miss.PRIVATE
        except (httpx.InvalidURL, ValueError, zlib.error):
            pass
        return Miss.DEAD

    async def _throttled(
        self, url: httpx.URL, transport: httpx.AsyncHTTPTransport, host: _Host, slots: asyncio.Semaphore
    ) -> _Body | Miss | str:
        async with host.lock:
            if host.failures >= 2:
                return Miss.NO_ANSWER
            await asyncio.sleep(host.free_at - time.monotonic())
            try:
                async with slots, asyncio.timeout(self.seconds):
                    answer = await self._request(url, transport)
            except (httpx.HTTPError, OSError):
                host.failures += 1
                answer = Miss.NO_ANSWER
            else:
                host.failures = 2 if answer is Miss.NO_ANSWER else 0
            host.free_at = time.monotonic() + self.pause
            return answer

    async def _request(self, url: httpx.URL, transport: httpx.AsyncHTTPTransport) -> _Body | Miss | str:
        """The body, why there is none, or the address that it redirects to."""
        response = await self._connect(url, transport)
        try:
            if response.has_redirect_location:
                return response.headers["location"]
            if response.status_code in (429, 503):
                return Miss.NO_ANSWER
            return await _body(response) if response.is_success else Miss.DEAD
        finally:
            await response.aclose()

    async def _connect(self, url: httpx.URL, transport: httpx.AsyncHTTPTransport) -> httpx.Response:
        name = url.raw_host.decode("ascii")
        for address in await self.resolve(name):
            request = httpx.Request(
                "GET",
                url.copy_with(host=address, userinfo=b""),
                headers={**_HEADERS, "Host": url.netloc.decode("ascii")},
                extensions={"sni_hostname": name, "timeout": {"connect": _CONNECT_SECONDS}},
            )
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await transport.handle_async_request(request)
        raise httpx.ConnectError("None of the host's addresses answered.")


async def _body(response: httpx.Response) -> _Body | Miss:
    header = Message()
    header["content-type"] = response.headers.get("content-type", "text/html")
    encoding = response.headers.get("content-encoding", "identity").lower()
    is_packed = encoding in ("gzip", "x-gzip", "deflate")
    if header.get_content_type() not in _TEXT_TYPES + _HTML_TYPES or not (
        is_packed or encoding == "identity"
    ):
        return Miss.NOT_TEXT
    # httpx would unpack each piece whole, however much that makes.
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
    data, received = bytearray(), 0
    async for piece in response.aiter_raw():
        received += len(piece)
        room = PAGE_BYTES - len(data)
        data += unpacker.decompress(piece, room) if is_packed else piece[:room]
        if max(received, len(data)) >= PAGE_BYTES:
            break
    return _Body(bytes(data), header.get_content_charset(), header.get_content_type() in _HTML_TYPES)


def _detected_encoding(data: bytes) -> str:
    return chardet.detect(data, max_bytes=PAGE_BYTES, prefer_superset=True)["encoding"] or "utf-8"


def _page(body: _Body) -> Page | Miss:
    # Imported here: it takes a while, and most people never fetch.
    from trafilatura import extract, extract_metadata

    headers = {"content-type": f"text/plain; charset={body.charset}"} if body.charset else {}
    text = httpx.Response(200, headers=headers, content=body.data, default_encoding=_detected_encoding).text
    if not body.is_html:
        return Page("", "", text)
    try:
        about = extract_metadata(text, extensive=False)
        main = extract(text, include_comments=False, include_tables=False, favor_precision=True)
    except Exception:  # One page that breaks the parser must not cost the others.
        return Miss.NOT_TEXT
    return Page(about.title or "", about.description or "", main or "")
