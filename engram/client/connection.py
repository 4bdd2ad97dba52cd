"""Requests to the service, with its refusals as our own errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from engram.base.errors import BadInput, EngramError, NotFound
from engram.base.home import Home, ServiceDown


class Connection:
    """With no address it follows the home's `service.json`, across restarts too."""

    def __init__(
        self, home: Home | None = None, url: str | None = None, token: str | None = None, timeout: float = 120
    ) -> None:
        self._home = home or Home.find()
        self._url, self._token = url, token
        # A proxy from the environment would be sent the token and the user's text.
        self._http = httpx.Client(timeout=timeout, trust_env=False)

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
        except httpx.TransportError:
            raise ServiceDown(f"Engram does not answer at {url}. Run `engram start`.") from None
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
    return BadInput(message) if response.is_client_error else EngramError(message)
