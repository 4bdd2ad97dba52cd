"""A `World` on a loopback port, for adapters that find the service through `service.json`."""

import json
import os
import socket
import threading
from contextlib import contextmanager

import uvicorn


@contextmanager
def listening(world):
    with socket.create_server(("127.0.0.1", 0)) as port:
        server = uvicorn.Server(uvicorn.Config(world.app, log_config=None, lifespan="off", ws="none"))
        thread = threading.Thread(target=server.run, args=([port],), daemon=True)
        thread.start()
        details = {"url": f"http://127.0.0.1:{port.getsockname()[1]}", "token": "token", "pid": os.getpid()}
        world.home.service_file.write_text(json.dumps(details))
        try:
            yield world
        finally:
            world.home.service_file.unlink()
            server.should_exit = True
            thread.join()
