"""A web site on loopback, whose pages a test writes."""

import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Visit(NamedTuple):
    path: str
    headers: dict
    at: float


def article(title, *paragraphs):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return (
        f"<html><head><title>{title}</title></head><body>"
        "<nav><a href='/'>Home and all our other pages.</a></nav>"
        f"<article><h1>{title}</h1>{body}</article>"
        "<footer>All rights reserved by the publisher.</footer></body></html>"
    )


class Site(ThreadingHTTPServer):
    """`pages` maps a path to HTML, to (status, headers, body), or to a function of the request's handler."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages = {}
        self.visits = []

    def url(self, path, host="127.0.0.1"):
        return f"http://{host}:{self.server_port}{path}"

    @property
    def paths(self):
        return [visit.path for visit in self.visits]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.visits.append(Visit(self.path, dict(self.headers), time.monotonic()))
        page = self.server.pages.get(self.path, (404, {}, b"Not found"))
        with suppress(ConnectionError):
            if answer := page(self) if callable(page) else page:
                status, headers, body = (200, {}, answer.encode()) if isinstance(answer, str) else answer
                self.send_response(status)
                for name, value in {
                    "Content-Type": "text/html",
                    "Content-Length": len(body),
                    **headers,
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serve_site():
    with Site() as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
