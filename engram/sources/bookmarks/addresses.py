"""Which spellings of a web address mean the same page."""

import re
from urllib.parse import quote, unquote, urlsplit, urlunsplit

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
_TRACKING = re.compile(r"(?:utm_\w+|fbclid|gclid)=")


def canonical(url: str) -> str:
    """Stored ids derive from it, so it must not change. A fragment stays, since it may be an app's route."""
    try:
        scheme, host, path, query, fragment = urlsplit(url)
    except ValueError:
        return url
    host = host.lower().removesuffix(_DEFAULT_PORTS.get(scheme, ""))
    path = "/".join(map(_encoded, path.rstrip("/").split("/"))) or "/"
    query = "&".join(part for part in query.split("&") if not _TRACKING.match(part))
    return urlunsplit((scheme, host, path, query, fragment))


def with_and_without_slash(url: str) -> list[str]:
    path, rest = re.split("(?=[?#]|$)", url, maxsplit=1)
    return [path.rstrip("/") + slash + rest for slash in ("/", "")]


def _encoded(segment: str) -> str:
    return quote(unquote(segment, errors="surrogateescape"), safe="", errors="surrogateescape")
