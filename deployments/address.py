"""Which Prefect server is used, and keeping any other Prefect set-up on this machine out of it."""

import base64
import os
from dataclasses import dataclass, field
from pathlib import Path

import certifi

from engram.base.files import write_atomically
from engram.base.home import Home


@dataclass(frozen=True)
class Address:
    api_url: str
    auth: str | None = field(repr=False)
    """`name:password`, or an API key for Prefect Cloud."""
    instance: str
    """This home's opaque id, with which its objects are tagged."""
    embedded: bool

    @property
    def tag(self) -> str:
        return f"engram-{self.instance}"

    @property
    def is_key(self) -> bool:
        return self.auth is not None and ":" not in self.auth

    @property
    def headers(self) -> dict[str, str]:
        if self.auth is None:
            return {}
        basic = f"Basic {base64.b64encode(self.auth.encode()).decode()}"
        return {"Authorization": f"Bearer {self.auth}" if self.is_key else basic}

    def flow_name(self, hook: str) -> str:
        """Flows are known by name alone, so on a shared server ours carry the tag."""
        return hook if self.embedded else f"{self.tag}-{hook}"


def configure_prefect(home: Home, address: Address) -> None:
    """Call it before Prefect is imported, which is when it reads its settings."""
    for name in [name for name in os.environ if name.startswith("PREFECT_")]:
        del os.environ[name]
    home.prefect.mkdir(exist_ok=True)
    os.environ.update(
        PREFECT_HOME=str(home.prefect),
        PREFECT_PROFILES_PATH=str(home.prefect / "profiles.toml"),
        PREFECT_API_URL=address.api_url,
        PREFECT_SERVER_EPHEMERAL_ENABLED="false",
        PREFECT_SERVER_ANALYTICS_ENABLED="false",
        PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
        PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS="false",
        PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED="false",
        PREFECT_CLIENT_MAX_RETRIES="2",  # The ledger tries again, and a waiting thread holds its hook up.
        PREFECT_LOGGING_LEVEL="WARNING",
        PREFECT_LOGGING_COLORS="false",
    )
    if address.embedded:
        os.environ["PREFECT_API_SSL_CERT_FILE"] = str(_one_certificate(home))
    if address.auth:
        os.environ["PREFECT_API_KEY" if address.is_key else "PREFECT_API_AUTH_STRING"] = address.auth
    for name in ("NO_PROXY", "no_proxy"):
        if os.environ.get(name) != "*":
            os.environ[name] = ",".join(filter(None, [os.environ.get(name), "127.0.0.1", "localhost"]))


def _one_certificate(home: Home) -> Path:
    """Each flow run parses the trusted certificates twice, even for plain HTTP. None at all is refused."""
    path = home.prefect / "unused.pem"
    if not path.exists():
        write_atomically(path, "".join(certifi.contents().partition("-----END CERTIFICATE-----")[:2]))
    return path
