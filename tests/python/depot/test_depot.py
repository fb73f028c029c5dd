"""The depot against an upstream that these tests serve on loopback."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler

import pytest

from respray_lab.common.packing import archive
from respray_lab.common.unmodelled import Unmodelled
from respray_lab.depot import programs, upstream
from respray_lab.depot.__main__ import fill
from respray_lab.depot.packages import Package, Packages
from respray_lab.depot.store import Lacking, OutOfReach, Store
from respray_lab.gateway import stock

KUBELET = "https://dl.k8s.io/release/v1.33.4/bin/linux/amd64/kubelet"
REPOSITORY = "/docker.io/v2/library/nginx"


def digest(content, kind="sha256"):
    return f"{kind}:{hashlib.new(kind, content).hexdigest()}"


class Upstream(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        content = self.server.files.get(self.path)
        if "/v2/" in self.path and self.headers["Authorization"] != "Bearer ticket":
            self.send_response(401)
            realm = f"http://{self.headers['Host']}/token"
            self.send_header("WWW-Authenticate", f'Bearer realm="{realm}",scope="pull"')
            content = b""
        else:
            self.send_response(404 if content is None else 200)
        self.send_header("Content-Length", str(len(content or b"") + self.server.missing))
        self.end_headers()
        self.wfile.write(content or b"")

    def log_message(self, *args):
        pass


@pytest.fixture
def server(serve_upstream):
    server = serve_upstream(Upstream)
    server.files = {
        KUBELET.replace("https:/", ""): b"kubelet",
        "/token?scope=pull": b'{"token": "ticket"}',
    }
    server.missing = 0
    return server


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(stock, "BLOBS", tmp_path / "blobs")
    return Store(tmp_path)


def order(store, files=None, images=(), version="1.33.4"):
    needs = {"kube_version": version, "known_versions": ["1.33.4", "1.32.3"]}
    needs |= {"files": files or {}, "images": images}
    return stock.Stock(**fill(store, {"source": "upstream", "needs": [needs]})["index"])


def served(depot, url):
    with depot.answer(url).open() as content:
        return content.read()


def publish(server, kind, content):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    server.files[f"{REPOSITORY}/{kind}/{digest(content)}"] = content
    return {"digest": digest(content)}


def publish_image(server):
    """An index with this machine's platform and another, behind a token."""
    entries = []
    for name in (upstream.ARCHITECTURE, "other"):
        config, layer = (publish(server, "blobs", f"{name} {p}".encode()) for p in ("c", "layer"))
        entry = publish(server, "manifests", {"config": config, "layers": [layer]})
        entries.append({**entry, "platform": {"os": "linux", "architecture": name}})
    server.files[f"{REPOSITORY}/manifests/1.28"] = json.dumps({"manifests": entries}).encode()
    return f"{upstream.ARCHITECTURE} layer".encode()


@pytest.mark.parametrize(
    "checksum", [digest(b"kubelet"), digest(b"kubelet")[7:], digest(b"kubelet", "sha512")]
)
def test_a_file_is_fetched_once_and_served_at_its_own_url(server, store, checksum):
    order(store, {KUBELET: checksum})
    assert served(order(store, {KUBELET: checksum}), KUBELET) == b"kubelet"
    assert len(server.asked) == 1


def test_a_file_that_misses_its_checksum_is_not_kept(server, store):
    with pytest.raises(Lacking, match="kubelet has the checksum"):
        order(store, {KUBELET: digest(b"another")})
    assert list(stock.BLOBS.iterdir()) == []


def test_a_download_that_is_cut_short_is_not_kept(server, store):
    server.missing = 10
    with pytest.raises(OutOfReach, match="cut short"):
        order(store, {KUBELET: ""})


def test_a_truncated_file_is_fetched_again(server, store):
    order(store, {KUBELET: ""})
    next(stock.BLOBS.iterdir()).write_bytes(b"ku")
    assert served(order(store, {KUBELET: ""}), KUBELET) == b"kubelet"


def test_a_server_that_is_gone_is_out_of_reach_and_a_missing_file_is_not(server, store):
    with pytest.raises(Lacking, match="404"):
        order(store, {f"{KUBELET}-missing": ""})
    server.shutdown()
    server.server_close()
    with pytest.raises(OutOfReach):
        order(store, {KUBELET: ""})


def test_a_scenario_cannot_have_its_own_host_fetched(server, store):
    own = f"127.0.0.1:{server.server_port}"
    for url in (f"http://{own}/x", f"https://{own}/x", f"https://dl.k8s.io@{own}/x"):
        with pytest.raises(Lacking, match="only from kubespray's own hosts"):
            order(store, {url: ""})
    with pytest.raises(Lacking, match="only from kubespray's own hosts"):
        order(store, images=[f"{own}/image:1"])
    assert server.asked == []


def test_an_unknown_version_names_those_that_can_be_had(server, store):
    with pytest.raises(Lacking, match=r"1\.99\.0 cannot be had.* 1\.33\.4, 1\.32\.3"):
        order(store, version="1.99.0")


def test_an_image_is_pulled_for_this_platform_and_served_as_a_registry(server, store):
    layer = publish_image(server)
    depot, registry = order(store, images=["nginx:1.28"]), "https://registry-1.docker.io/v2"
    index = served(depot, f"{registry}/library/nginx/manifests/1.28?ns=docker.io")
    assert index == server.files[f"{REPOSITORY}/manifests/1.28"]
    assert served(depot, f"{registry}/library/nginx/blobs/{digest(layer)}") == layer
    assert f"{REPOSITORY}/blobs/{digest(b'other layer')}" not in server.asked
    with pytest.raises(Unmodelled, match=r"nginx:1\.29"):
        depot.answer(f"{registry}/library/nginx/manifests/1.29")


def test_a_layer_that_misses_its_digest_is_refused(server, store):
    server.files[f"{REPOSITORY}/blobs/{digest(publish_image(server))}"] = b"another"
    with pytest.raises(Lacking, match="has the checksum"):
        order(store, images=["nginx:1.28"])


@pytest.mark.parametrize(("asked", "taken"), [("1.7.21", "1.7.24"), ("2.2.3", "2.1.9")])
def test_the_nearest_package_has_the_same_major_version(store, asked, taken):
    packages = Packages(store)
    versions = ("1.6.20", "1.7.24", "2.1.9")
    packages.offers = lambda name: [Package(name, version, "", "", "") for version in versions]
    assert packages.nearest("containerd", asked).version == taken
    with pytest.raises(Lacking):
        packages.nearest("containerd", "3.0.0")


@pytest.mark.parametrize(
    ("asked", "taken"),
    [
        ("1.32.2", "1.32.2"),
        ("1.32.1", "1.32.3"),
        ("1.26.5", "1.25.3"),
        ("1.27.5", "1.25.3"),
        ("1.28.6", "1.29.4"),
        ("1.36.4", "1.32.3"),
    ],
)
def test_a_program_is_the_very_release_or_the_newest_of_the_nearest_minor(asked, taken):
    offers = [Package("k", one, "", "", "") for one in ("1.25.3", "1.29.4", "1.32.2", "1.32.3")]
    assert programs.nearest(offers, asked).version == taken


def publish_release(server, url, content, sums, line):
    server.files[url.replace("https:/", "")] = content
    server.files[sums.replace("https:/", "")] = line.format(digest(content)[7:]).encode()


def content_of(program):
    with open(program["command"][-1], "rb") as file:
        return file.read()


def test_upstreams_programs_are_checked_against_its_sums_and_fetched_once(server, store):
    arch = upstream.ARCHITECTURE
    kubelet = KUBELET.replace("amd64", arch)
    publish_release(server, kubelet, b"kubelet", f"{kubelet}.sha256", "{}")
    release = "https://github.com/etcd-io/etcd/releases/download/v3.6.1"
    name = f"etcd-v3.6.1-linux-{arch}"
    etcd = archive({f"{name}/etcd": b"server", f"{name}/etcdctl": b"client"})
    sums = f"{'0' * 64}  other.zip\n{{}}  {name}.tar.gz\n"
    publish_release(server, f"{release}/{name}.tar.gz", etcd, f"{release}/SHA256SUMS", sums)
    wanted = [("kubelet", "1.33.4"), ("etcd", "3.6.1"), ("etcdctl", "3.6.1")] * 2
    found = [programs.Programs(store, ["upstream"]).get(*one, "") for one in wanted]
    assert list(map(content_of, found)) == [b"kubelet", b"server", b"client"] * 2
    assert {(one["source"], one["version"] == one["asked"]) for one in found} == {
        ("upstream", True)
    }
    assert len(server.asked) == 4


def test_a_program_that_misses_upstreams_sum_is_refused(server, store):
    kubelet = KUBELET.replace("amd64", upstream.ARCHITECTURE)
    publish_release(server, kubelet, b"kubelet", f"{kubelet}.sha256", "0" * 64)
    with pytest.raises(Lacking, match="has the checksum"):
        programs.Programs(store, ["upstream"]).get("kubelet", "1.33.4", "")


def test_a_program_of_an_image_runs_by_that_images_loader(server, store):
    layer = publish(server, "blobs", archive({"usr/sbin/nginx": b"n", "lib/ld-musl.so.1": b"ld"}))
    manifest = {"config": publish(server, "blobs", b"{}"), "layers": [layer]}
    server.files[f"{REPOSITORY}/manifests/1.28.0-alpine"] = json.dumps(manifest).encode()
    nginx = programs.Programs(store, ["upstream"]).get("nginx", "1.28.0", "1.28.0-alpine")
    loader = {"command": nginx["command"][:1]}
    assert (content_of(loader), content_of(nginx)) == (b"ld", b"n")


def test_packages_stand_in_for_an_upstream_that_is_out_of_reach(server, store, monkeypatch):
    def from_packages(self, name, version, tag):
        return {"name": name, "asked": version, "version": "1.33.2", "source": "conda-forge"}

    monkeypatch.setattr(programs.Programs, "from_packages", from_packages)
    server.shutdown()
    server.server_close()
    supply = programs.Programs(store, ["upstream", "packages"])
    assert supply.get("kubelet", "1.33.4", "")["source"] == "conda-forge"
    assert supply.sources == ["packages"]
