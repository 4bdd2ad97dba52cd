"""One POST to the local service. Importing `http.client` would take a third of a hook's time."""

import socket


def post_locally(
    address: str, route: str, headers: dict[str, str], body: bytes, seconds: float
) -> tuple[int, bytes]:
    """The answer's status and body. Raises `OSError`, or `ValueError` for an answer that is not HTTP."""
    host, _, port = address.rpartition(":")
    fields = {"Host": address, "Content-Length": str(len(body)), "Connection": "close", **headers}
    # An answer to HTTP/1.0 is never chunked, and ends when the connection does.
    head = "\r\n".join([f"POST {route} HTTP/1.0", *(f"{name}: {value}" for name, value in fields.items())])
    with socket.create_connection((host.strip("[]"), int(port)), seconds) as connection:
        connection.sendall(f"{head}\r\n\r\n".encode() + body)
        with connection.makefile("rb") as answer:
            _, status, *_ = answer.readline().split()
            while answer.readline().strip():
                pass
            return int(status), answer.read()
