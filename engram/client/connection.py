"""Requests to the service, with its refusals as our own errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from engram.base.errors import BadInput, EngramError, Forbidden, NotFound
from engram.base.home import Home, ServiceDown
from engram.base.remote import Remote, tls_context


class Connection:
    """With no address it uses the service that the home has joined, or follows `service.json`."""

    def __init__(
        self, home: Home | None = None, url: str | None = None, token: str | None = None, timeout: float = 120
    ) -> None:
        self._home = home or Home.find()
        authority = None
        if url is None and (remote := Remote.of(self._home)):
            url, token, authority = remote.url, token or remote.token, remote.authority
        self._url, self._token = url, token
        verify = tls_context(authority) if url and url.startswith("https:") else True
        # A proxy from the environment would be sent the token and the user's text.
        self._http = httpx.Client(timeout=timeout, trust_env=False, verify=verify)

    def call(self, method: str, path: str, **options: Any) -> Any:
        """The answer's JSON. `options` are httpx's."""
        with self.stream(method, path, **options) as response:
            response.read()
            return response.json()

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        service = {} if self._url and self._token else self._home.service()
        url, token = self._url or service["url"], self._token or service["token"]
        headers = {"Authorization": f"Bearer {token}", **options.pop("headers", {})}
        try:
            with self._http.stream(method, url.rstrip("/") + path, headers=headers, **options) as response:
                if response.is_error:
                    raise _refusal(response)
                yield response
        except httpx.TimeoutException:
            raise ServiceDown(f"Engram at {url} did not answer in time. Run `engram status`.") from None
        except httpx.TransportError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise ServiceDown(
                    f"The certificate of {url} is not trusted. Name its authority's in SSL_CERT_FILE."
                ) from None
            step = "Check the address, and that it runs there" if self._url else "Run `engram start`"
            raise ServiceDown(f"Engram does not answer at {url}. {step}.") from None
        except UnicodeEncodeError:
            raise BadInput("An argument is not valid Unicode. Convert it to UTF-8 and try again.") from None

    def close(self) -> None:
        self._http.close()


def _refusal(response: httpx.Response) -> EngramError:
    response.read()
    try:
        message = str(response.json()["detail"])
    except (ValueError, KeyError, TypeError):
        message = f"The answer, HTTP {response.status_code}, is not Engram's. Check the address."
    if response.status_code == 404:
        return NotFound(message)
    if response.status_code == 403:
        return Forbidden(message)
    return BadInput(message) if response.is_client_error else EngramError(message)
