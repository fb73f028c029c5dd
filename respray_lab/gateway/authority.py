"""The CA that the lab trusts, and a certificate for whatever name a client asks for."""

import ssl
import threading
from pathlib import Path

from respray_lab.gateway import pki

STATE = Path("/var/lib/respray")


class Authority:
    def __init__(self) -> None:
        self.path = STATE / "ca"
        if not self.path.with_suffix(".crt").exists():
            pki.issue(self.path, "respray lab")
        self.pem = self.path.with_suffix(".crt").read_text()
        self.contexts: dict[str, ssl.SSLContext] = {}
        self.lock = threading.Lock()

    def context(self, name: str) -> ssl.SSLContext:
        with self.lock:
            if name not in self.contexts:
                leaf = Path("/run/respray/leaf")
                pki.issue(leaf, "respray gateway", self.path, [name])
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(leaf.with_suffix(".crt"), leaf.with_suffix(".key"))
                context.sni_callback = self.choose  # type: ignore[assignment]
                self.contexts[name] = context
            return self.contexts[name]

    def choose(self, connection: ssl.SSLSocket, name: str, _: ssl.SSLContext) -> None:
        if name:
            connection.context = self.context(name)
