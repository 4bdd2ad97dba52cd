"""Serving the application on its listeners."""

import asyncio
import ssl
from contextlib import AbstractContextManager, nullcontext

import uvicorn
from starlette.types import ASGIApp

from engram.service.instance import Listeners


class _Server(uvicorn.Server):
    takes_signals = True

    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return super().capture_signals() if self.takes_signals else nullcontext()


def run_servers(app: ASGIApp, listeners: Listeners) -> None:
    """Until a signal comes. A uvicorn server speaks TLS on all its sockets or none, so there may be two."""
    local = server_of(app)
    if (socket := listeners.public) is None:
        local.run([listeners.local])
        return
    public = server_of(app, listeners.tls)
    public.takes_signals = False

    async def both() -> None:
        """On one event loop, because the application's locks belong to one."""
        serving = asyncio.create_task(public.serve([socket]))
        try:
            await local.serve([listeners.local])
        finally:
            public.should_exit = True
            await serving

    asyncio.run(both())


def server_of(app: ASGIApp, tls: ssl.SSLContext | None = None) -> _Server:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=3,
        timeout_keep_alive=75,
        server_header=False,
        ssl_context_factory=(lambda *_: tls) if tls else None,
    )
    return _Server(config)
