"""Requests to the service, with its refusals as our own errors."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError

from engram.base.errors import BadInput, EngramError, Forbidden, NotFound
from engram.base.home import Home, ServiceDown
from engram.base.remote import Remote, is_on_this_machine, tls_context

Answer = TypeVar("Answer")

_logger = logging.getLogger("engram")


class Connection:
    """With no address it uses the service that the home has joined, or follows `service.json`."""

    def __init__(
        self, home: Home | None = None, url: str | None = None, token: str | None = None, timeout: float = 120
    ) -> None:
        self._home = home or Home.find()
        authority = None
        remote = None if url and token else Remote.of(self._home)
        if remote and (url or remote.url).rstrip("/") == remote.url:
            url, token, authority = remote.url, token or remote.token, remote.authority
        self._url, self._token = url, token and token.strip()
        scheme = (url or "").partition(":")[0].lower()
        if url and token and scheme == "http" and not is_on_this_machine(url):
            # Version 0.1.0 allowed it. Not `warnings.warn`, which a program may have turned into an error.
            _logger.warning(
                "Engram's token and memories go unencrypted to another machine. Use an https:// address."
            )
        verify = tls_context(authority) if scheme == "https" else True
        # A proxy from the environment would be sent the token and the user's text.
        self._http = httpx.Client(timeout=timeout, trust_env=False, verify=verify)

    def ask(self, answer: type[Answer], method: str, path: str, **options: Any) -> Answer:
        with expecting_engram():
            return TypeAdapter(answer).validate_python(self.call(method, path, **options))

    def call(self, method: str, path: str, **options: Any) -> Any:
        """The answer's JSON, unchecked: to read it, use `ask`. `options` are httpx's."""
        with self.stream(method, path, **options) as response:
            response.read()
            try:
                return response.json()
            except (ValueError, RecursionError):  # Such as a proxy's page for signing in.
                raise _foreign(response.status_code) from None

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        if self._url and not self._token and not is_on_this_machine(self._url):
            # The home's own token is the administrator's, and is not for another machine to see.
            raise BadInput(f"{self._url} needs a token. Give one from `engram tokens create` there.")
        service = {} if self._url and self._token else self._home.service()
        url, token = self._url or service["url"], self._token or service["token"]
        headers = {"Authorization": f"Bearer {token}", **options.pop("headers", {})}
        try:
            with self._http.stream(method, url.rstrip("/") + path, headers=headers, **options) as response:
                if not response.is_success:
                    raise _refusal(response)
                yield response
        except httpx.TimeoutException:
            raise ServiceDown(f"Engram at {url} did not answer in time. Run `engram status`.") from None
        except httpx.RequestError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise ServiceDown(
                    f"The certificate of {url} is not trusted. Name its authority's in SSL_CERT_FILE."
                ) from None
            step = "Check the address, and that it runs there" if self._url else "Run `engram start`"
            raise ServiceDown(f"Engram does not answer at {url}. {step}.") from None
        except httpx.InvalidURL:
            raise BadInput("The address is not valid, or is too long. Check it and try again.") from None
        except UnicodeEncodeError:
            raise BadInput("An argument is not valid Unicode. Convert it to UTF-8 and try again.") from None

    def close(self) -> None:
        self._http.close()


@contextmanager
def expecting_engram() -> Iterator[None]:
    """Reports an answer that fails validation as another program's."""
    try:
        yield
    except ValidationError:
        raise _foreign(200) from None


def _foreign(status: int) -> EngramError:
    return EngramError(f"The answer, HTTP {status}, is not Engram's. Check the address.")


def _refusal(response: httpx.Response) -> EngramError:
    response.read()
    try:
        message = str(response.json()["detail"])
    except (ValueError, KeyError, TypeError, RecursionError):
        message = str(_foreign(response.status_code))
    if response.status_code == 404:
        return NotFound(message)
    if response.status_code == 403:
        return Forbidden(message)
    return BadInput(message) if response.is_client_error else EngramError(message)
