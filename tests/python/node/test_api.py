"""The stand-ins' client of the API server."""

import http.client
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from respray_lab.node.standins import api


@pytest.fixture
def serve(monkeypatch):
    """Answers with `refusal` so many times, and then with an object. Gives the bodies that came."""
    monkeypatch.setattr(api, "PATIENCE", 1)
    monkeypatch.setattr(
        http.client, "HTTPSConnection", lambda host, **_: http.client.HTTPConnection(host)
    )
    servers = []

    def start(refusal, headers, times):
        bodies = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
                self.send_response(refusal if len(bodies) <= times else 200)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(b'{"message": "the answer"}')

        servers.append(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=[0.01], daemon=True).start()
        return api.Api(f"https://127.0.0.1:{servers[-1].server_port}", "", {}), bodies

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize("status", [429, 503])
def test_a_request_is_repeated_when_the_server_asks_for_that(serve, status):
    client, bodies = serve(status, {"Retry-After": "1"}, times=1)
    assert client.ask("POST", "/", [1]) == {"message": "the answer"}
    assert bodies == [b"[1]", b"[1]"]


@pytest.mark.parametrize(("status", "headers"), [(429, {}), (500, {}), (403, {"Retry-After": "1"})])
def test_another_refusal_is_final(serve, status, headers):
    client, bodies = serve(status, headers, times=1)
    with pytest.raises(api.Declined) as declined:
        client.ask("POST", "/", [1])
    assert (declined.value.status, len(bodies)) == (status, 1)


def test_a_server_that_stays_busy_has_refused(serve):
    client, _ = serve(429, {"Retry-After": "1"}, times=1000)
    with pytest.raises(api.Declined, match="the answer"):
        client.ask("POST", "/", [1])
