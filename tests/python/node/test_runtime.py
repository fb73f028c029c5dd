"""kubespray's calls to the runtime, runc and the kubelet, against stand-ins and real ones."""

import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from respray_lab.depot import oci
from respray_lab.depot.store import Store
from respray_lab.node.standins.cri_server import Daemon
from respray_lab.node.standins.runtime import Runtime

VERSION = r"\d+\.\d+\.\d+"


@pytest.mark.parametrize(
    ("name", "args", "part"),
    [
        ("containerd", "--version", rf"^containerd \S+ v?{VERSION}"),
        ("runc", "--version", rf"^runc version {VERSION}"),
        ("kubelet", "--version", rf"^Kubernetes v{VERSION}\n$"),
    ],
)
def test_a_call_that_needs_no_daemon_begins_alike(programs, name, args, part):
    for status, out, _ in (
        programs.real(name, args.split()),
        programs.standin(name, "3.4.5", args.split()),
    ):
        assert status == 0 and re.search(part, out), out


def test_the_default_spec_is_a_part_of_the_real_one(programs, daemons):
    ours = json.loads(programs.standin("ctr", "1.7.24", ["oci", "spec"])[1])
    real = json.loads(programs.real("ctr", [daemons, "oci", "spec"])[1])
    assert ours["root"] == real["root"]
    assert ours["process"] == {key: real["process"][key] for key in ours["process"]}


@pytest.fixture(autouse=True)
def lab_settings(monkeypatch):
    settings = {"python_path": [], "sources": []}
    monkeypatch.setattr("respray_lab.common.programs.lab", lambda: settings)


@pytest.fixture(scope="module")
def daemons(programs):
    """Starts both, with all of their state in the tests' folder. Gives the real ctr's flag."""
    if os.geteuid():
        programs.not_run("containerd needs root")
    folder = programs.folder
    (folder / "config.toml").write_text(
        f'version = 2\nroot = "{folder}/root"\nstate = "{folder}/state"\n'
        'disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]\n'
        f'[grpc]\naddress = "{folder}/real.sock"\n'
    )
    programs.serve_real("containerd", {"config": folder / "config.toml"})
    daemon = Daemon(Runtime("containerd", "1.7.24", folder / "standin").answer)
    threading.Thread(target=daemon.serve, args=[str(folder / "standin.sock")], daemon=True).start()
    programs.wait("ctr", [f"--address={folder}/real.sock", "images", "ls"])
    return f"--address={folder}/real.sock"


@pytest.fixture
def image(tmp_path):
    """The name of an image in a registry on loopback."""
    store = Store(tmp_path)
    manifest = oci.image(store, {"file": b"content"})

    class Registry(BaseHTTPRequestHandler):
        def do_GET(self):
            digest = self.path.partition("sha256:")[2] or manifest
            content = store.path(digest).read_bytes()
            self.send_response(200)
            self.send_header("Content-Type", f"{oci.MEDIA}.manifest.v1+json")
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Docker-Content-Digest", f"sha256:{digest}")
            self.end_headers()
            self.wfile.write(content if self.command == "GET" else b"")

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{server.server_port}/pause:3.10"
        server.shutdown()


def test_images_are_pulled_and_listed_alike(programs, daemons, image):
    hosts = programs.folder / "certs.d" / image.partition("/")[0]
    hosts.mkdir(parents=True)
    (hosts / "hosts.toml").write_text(f'server = "http://{hosts.name}"\n')
    pull = f"images pull --hosts-dir {hosts.parent}"
    for line in [
        "images ls -q",
        f"-n k8s.io {pull} {image}",
        f"-n k8s.io {pull} {image.partition(':3.10')[0]}",
        f"-n k8s.io {pull} pause:3.10",
        f"-n k8s.io {pull}",
        "-n k8s.io images ls -q",
        "images ls -q",
        f"{pull} {image}",
        "images ls -q",
    ]:
        ours = programs.standin("ctr", "1.7.24", line.split())
        real = programs.real("ctr", [daemons, *line.split()])
        assert "does not model" not in ours[2]
        assert ours[0] == real[0], (line, real[2])
        assert "pull" in line or ours[1] == real[1], line


def test_the_real_kubeadm_and_crictl_reach_the_runtime_by_grpc(programs, daemons):
    address = f"unix://{programs.folder}/standin.sock"
    pull = ["config", "images", "pull", "--kubernetes-version=v1.34.3", f"--cri-socket={address}"]
    status, _, said = programs.real("kubeadm", pull)
    assert status == 0, said
    _, listed, _ = programs.standin("crictl", "1.34.0", ["-r", address, "images"])
    assert "registry.k8s.io/kube-apiserver:v1.34.3" in listed.split()
