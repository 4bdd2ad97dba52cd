"""A `World` as other machines see it: behind TLS, on a loopback port that it keeps when it comes back."""

import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from engram.service.instance import listen
from engram.service.server import server_of
from engram.settings import ServiceSettings


def certificate_in(folder):
    """The settings for a self-signed certificate of 127.0.0.1, which is its own authority."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Engram tests")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / "certificate.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return {"certificate_file": str(folder / "certificate.pem"), "key_file": str(folder / "key.pem")}


class Server:
    def __init__(self, world, folder):
        self.world, self.settings, self.port = world, ServiceSettings(**certificate_in(folder)), 0
        self.ca_file = str(self.settings.certificate_file)

    @contextmanager
    def up(self):
        with listen(self.settings, self.port) as listeners:
            self.port = listeners.public.getsockname()[1]
            self.url = f"https://127.0.0.1:{self.port}"
            server = server_of(self.world.app, listeners.tls)
            thread = threading.Thread(target=server.run, args=([listeners.public],), daemon=True)
            thread.start()
            try:
                yield self
            finally:
                server.should_exit = True
                thread.join()
