"""What settle.sh goes by: whether a static pod is ready, and when one was last stopped."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from respray_lab.node.standins import runtime
from respray_lab.node.standins.probe import probe


@pytest.mark.parametrize(
    ("status", "ready"), [(200, True), (401, True), (403, False), (500, False)]
)
def test_a_server_that_has_not_read_its_roles_is_not_ready(status, ready):
    class Server(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.handle_request).start()
        assert probe({"readinessProbe": {"httpGet": {"port": server.server_port}}})[0] == ready


@pytest.mark.parametrize("static", [True, False])
def test_only_a_removed_static_pod_is_waited_for(monkeypatch, tmp_path, static):
    commands = []
    monkeypatch.setattr(runtime, "STARTED", tmp_path / "pods")
    monkeypatch.setattr(runtime, "STOPPED", tmp_path / "stopped")
    monkeypatch.setattr("subprocess.run", lambda command, check: commands.append(str(command[0])))
    daemon = runtime.Runtime("containerd", "1.7.24", tmp_path)
    pod = {"name": "a", "images": [], "static": static, "spec": {"containers": []}}
    daemon.answer({"verb": "remove", "id": daemon.answer({"verb": "run", "pod": pod})})
    runtime.await_replacements()
    assert commands[-1].endswith("settle.sh") == static
