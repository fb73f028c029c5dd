"""The courier, and requests that meet trouble, against a server on loopback."""

import json
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from respray_lab.common.errands import Errand
from respray_lab.depot import courier, upstream
from respray_lab.depot.store import OutOfReach, Store, get

ARCHIVE = "deb.debian.org/debian"


class Scripted(BaseHTTPRequestHandler):
    """Gives its replies in turn, whatever is asked."""

    def do_GET(self):
        self.server.asked.append((self.path, self.headers))
        status, headers, content = self.server.replies.pop(0)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(serve_upstream, monkeypatch):
    server = serve_upstream(Scripted)
    server.replies = []
    monkeypatch.setenv("RESPRAY_DEBIAN_MIRROR", f"{server.url}/debian")
    return server


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def test_a_package_lasts_and_an_index_expires(server, store):
    server.replies = [(200, {}, b"package"), (200, {}, b"index")]
    package = courier.run(store, Errand("archive", ARCHIVE, name="/pool/main/h/hello.deb"))
    index = courier.run(store, Errand("archive", ARCHIVE, name="/dists/bookworm/InRelease"))
    assert (Path(package.path).read_bytes(), package.expires) == (b"package", 0)
    assert index.is_current
    assert index.expires


@pytest.mark.parametrize(
    ("archive", "path"),
    [("files.example.test", "/a"), (ARCHIVE, "/../a"), (ARCHIVE, "/a?b"), (ARCHIVE, "@a/b")],
)
def test_only_a_path_in_a_distribution_s_archive_is_fetched(server, store, archive, path):
    assert courier.run(store, Errand("archive", archive, name=path)).status == "refused"
    assert server.asked == []


def test_another_system_s_archive_comes_from_its_own_mirror(server, store, monkeypatch):
    monkeypatch.setenv("RESPRAY_ARCHIVE_MIRROR", f"{server.url}/others/")
    server.replies = [(200, {}, b"")] * 2
    for archive in ("repo.almalinux.org/almalinux", ARCHIVE):
        courier.run(store, Errand("archive", archive, name="/a"))
    paths = [path for path, _ in server.asked]
    assert paths == ["/others/repo.almalinux.org/almalinux/a", "/debian/a"]


def test_a_missing_file_is_told_from_a_server_in_trouble(server, store):
    server.replies = [(404, {}, b""), (503, {}, b"")]
    errand = Errand("file", "https://files.example.test/a.yaml")
    assert [courier.run(store, errand).status for _ in range(2)] == ["lacking", "out-of-reach"]


def test_an_old_index_serves_while_the_archive_is_in_trouble(server, store):
    server.replies = [(200, {}, b"index"), (503, {}, b"")]
    errand = Errand("archive", ARCHIVE, name="/dists/bookworm/InRelease")
    old = courier.run(store, errand)._replace(expires=1)
    errand.answer_in(store.root).write_text(json.dumps(old))
    again = courier.run(store, errand)
    assert (again.path, again.is_current) == (old.path, True)


def test_a_chart_is_found_by_its_version(server, store):
    entries = [{"version": version, "urls": [f"app-{version}.tgz"]} for version in ("2.0", "1.10")]
    server.replies = [
        (200, {}, json.dumps({"entries": {"app": entries}}).encode()),
        (200, {}, b"c"),
    ]
    errand = Errand("chart", "https://charts.example.test", name="app", version="v1.10")
    assert courier.run(store, errand).status == "found"
    assert server.asked[-1][0] == "/charts.example.test/app-1.10.tgz"


def test_a_redirect_keeps_accept_and_loses_the_token(server):
    server.replies = [(307, {"Location": f"{server.url}/storage"}, b""), (200, {}, b"layer")]
    assert get(server.url, {"Accept": "a/b", "Authorization": "Bearer t"}).read() == b"layer"
    headers = server.asked[-1][1]
    assert (headers["Accept"], headers["Authorization"]) == ("a/b", None)


def test_a_busy_server_is_asked_again_but_not_for_ever(server):
    busy = (429, {"Retry-After": "0"}, b"")
    server.replies = [busy, busy, (200, {}, b"file"), *[busy] * 5]
    assert get(server.url).read() == b"file"
    with pytest.raises(OutOfReach, match="429"):
        get(server.url)


def test_an_expired_token_is_renewed(server, store):
    ask = (401, {"WWW-Authenticate": f'Bearer realm="{server.url}/token"'}, b"")
    for token in (b"first", b"second"):
        server.replies += [ask, (200, {}, b'{"token": "%s"}' % token), (200, {}, token)]
    repository = upstream.Repository(store, "docker.io/library/nginx")
    assert [repository.get("blobs/a").read() for _ in range(2)] == [b"first", b"second"]
    assert server.asked[-1][1]["Authorization"] == "Bearer second"
