"""The container runtime's daemon and client: images, and pods with a process for each server."""

from __future__ import annotations

import json
import os
import signal
import socket
import sys
import threading
from pathlib import Path
from typing import Any

from standins import wire
from standins.call import Refusal, Unmodelled

SOCKETS = ("/run/containerd/containerd.sock", "/run/crio/crio.sock")
# containerd's namespace for the kubelet's images.
KUBERNETES = "k8s.io"
STATE = "standin.json"
PIDS = Path("/run/respray/pods")


def ask(verb: str, **fields: Any) -> Any:
    for path in SOCKETS:
        connection = socket.socket(socket.AF_UNIX)
        if connection.connect_ex(path) == 0:
            return wire.exchange(connection, {"verb": verb, **fields})
        connection.close()
    raise Refusal(f"cannot access the runtime's socket {SOCKETS[0]}: connection refused")


def full_name(image: str) -> str:
    import re

    if not re.fullmatch(
        r"([\w.-]+(:\d+)?/)?[a-z0-9][a-z0-9._/-]*(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?", image
    ):
        raise Refusal(f'failed to resolve reference "{image}": invalid reference format')
    if "/" not in image:
        image = f"library/{image}"
    if not re.match(r"[^/]*[.:]|localhost/", image):
        image = f"docker.io/{image}"
    return image if ":" in image.rpartition("/")[2] else f"{image}:latest"


class Runtime:
    """A pod is a dict of what the kubelet asked for. As with a shim, it outlives the daemon."""

    def __init__(self, root: Path) -> None:
        self.file = root / STATE
        self.lock = threading.Lock()
        self.state: dict[str, Any] = {"images": {}, "pods": {}}
        if self.file.exists():
            self.state = json.loads(self.file.read_text())

    def start(self, identity: str) -> None:
        import subprocess

        from standins import pods

        pod = self.state["pods"][identity]
        if not pod["running"] or not pods.server_of(pod["image"]) or self.process(identity):
            return
        program = [sys.executable, "-m", "standins.pods", json.dumps(pod)]
        process = subprocess.Popen(program, cwd="/opt/respray", stdout=subprocess.PIPE, env={})
        # It closes its output once it listens.
        process.stdout.read()  # type: ignore[union-attr]
        threading.Thread(target=process.wait, daemon=True).start()
        PIDS.mkdir(exist_ok=True)
        (PIDS / identity).write_text(str(process.pid))

    def process(self, identity: str) -> int | None:
        try:
            pid = int((PIDS / identity).read_text())
            return pid if b"standins.pods" in Path(f"/proc/{pid}/cmdline").read_bytes() else None
        except OSError:
            return None

    def stop(self, identity: str) -> None:
        import time

        if identity not in self.state["pods"]:
            raise Refusal(
                "rpc error: code = NotFound desc = an error occurred when try "
                f'to find sandbox "{identity}": not found'
            )
        self.state["pods"][identity]["running"] = False
        pid = self.process(identity)
        if pid:
            os.kill(pid, signal.SIGTERM)
        while self.process(identity):
            time.sleep(0.01)

    def change(self, request: dict[str, Any]) -> None:
        verb, pods = request["verb"], self.state["pods"]
        if verb == "pull":
            images = self.state["images"].setdefault(request.get("namespace", KUBERNETES), [])
            images[:] = sorted({*images, full_name(request["image"])})
        elif verb == "run":
            self.change({"verb": "pull", "image": request["pod"]["image"]})
            identity = os.urandom(32).hex()
            pods[identity] = {**request["pod"], "running": True}
            self.start(identity)
        elif verb == "revive":
            for identity in pods:
                self.start(identity)
        elif verb in ("stop", "remove"):
            self.stop(request["id"])
            if verb == "remove":
                del pods[request["id"]]
        else:
            raise Unmodelled(verb)

    def answer(self, request: dict[str, Any]) -> Any:
        with self.lock:
            if request["verb"] == "pods":
                return self.state["pods"]
            if request["verb"] == "images":
                return self.state["images"].get(request.get("namespace", KUBERNETES), [])
            before = json.dumps(self.state)
            self.change(request)
            if json.dumps(self.state) != before:
                self.file.parent.mkdir(parents=True, exist_ok=True)
                self.file.write_text(json.dumps(self.state))
            return None


def serve(root: str, address: str) -> None:
    runtime = Runtime(Path(root))
    runtime.answer({"verb": "revive"})
    Path(address).parent.mkdir(parents=True, exist_ok=True)
    Path(address).unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(address)
    listener.listen(64)
    wire.serve(listener, runtime.answer)
    wire.notify_ready()
    threading.Event().wait()
