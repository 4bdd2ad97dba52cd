"""Serving the application on its listeners."""

import ssl
import threading

import uvicorn
from starlette.types import ASGIApp

from engram.service.instance import Listeners


def run_servers(app: ASGIApp, listeners: Listeners) -> None:
    """Until a signal comes. A uvicorn server speaks TLS on all its sockets or none, so there may be two."""
    local = server_of(app)
    if listeners.public is None:
        local.run([listeners.local])
        return
    public = server_of(app, listeners.tls)
    thread = threading.Thread(target=public.run, args=([listeners.public],), name="public", daemon=True)
    thread.start()
    try:
        local.run([listeners.local])
    finally:
        public.should_exit = True
        thread.join(4)


def server_of(app: ASGIApp, tls: ssl.SSLContext | None = None) -> uvicorn.Server:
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
    return uvicorn.Server(config)
