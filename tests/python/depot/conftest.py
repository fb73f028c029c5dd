"""A server on loopback in upstream's place."""

import contextlib
import threading
from http.server import ThreadingHTTPServer

import pytest


@pytest.fixture
def serve_upstream(monkeypatch):
    def serve(handler):
        server = servers.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("RESPRAY_UPSTREAM_MIRROR", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        servers.callback(server.shutdown)
        return server

    with contextlib.ExitStack() as servers:
        yield serve
