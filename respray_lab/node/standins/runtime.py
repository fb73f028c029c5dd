"""The container runtime's state: its images and pods. A pod that has a program is a unit."""

from __future__ import annotations

import json
import os
import re
import socket
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from respray_lab.common import mirrors, programs
from respray_lab.common.unmodelled import Unmodelled
from respray_lab.node.standins import wire
from respray_lab.node.standins.call import Refusal

SOCKETS = ("/run/containerd/containerd.sock", "/run/crio/crio.sock", "/run/docker.sock")
# containerd's namespace for the kubelet's images.
KUBERNETES = "k8s.io"
STATE = "standin.json"
# A file for each pod whose unit has been started since the node booted.
STARTED = Path("/run/respray/pods")
# Its time is when a static pod was last stopped. settle.sh takes it as it does a manifest.
STOPPED = Path("/run/respray/stopped")
UNIT = ("Restart=always", "RestartSec=2", "StartLimitIntervalSec=0", "TimeoutStopSec=500ms")


def ask(verb: str, **fields: Any) -> Any:
    for path in SOCKETS:
        connection = socket.socket(socket.AF_UNIX)
        if connection.connect_ex(path) == 0:
            return wire.exchange(connection, {"verb": verb, **fields})
        connection.close()
    raise Refusal(f"cannot access the runtime's socket {SOCKETS[0]}: connection refused")


def settle() -> None:
    subprocess.run([Path(__file__).with_name("settle.sh")], check=True)


def await_replacements() -> None:
    """Waits for the static pods that the kubelet starts in place of removed ones."""
    if STOPPED.exists():
        settle()


def full_name(image: str) -> str:
    if not re.fullmatch(
        r"([\w.-]+(:\d+)?/)?[a-z0-9][a-z0-9._/-]*(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?", image
    ):
        raise Refusal(f'failed to resolve reference "{image}": invalid reference format')
    if "/" not in image:
        image = f"library/{image}"
    if not re.match(r"[^/]*[.:]|localhost/", image):
        image = f"docker.io/{image}"
    return image if ":" in image.rpartition("/")[2] else f"{image}:latest"


def unit_of(identity: str, pod: dict[str, Any]) -> str:
    return f"pod-{pod['name'][:200]}-{identity[:8]}.service"


class Runtime:
    """A pod is a dict of what the kubelet asked for. As with a shim, it outlives the daemon."""

    def __init__(self, name: str, version: str, root: Path) -> None:
        self.name, self.version, self.file = name, version, root / STATE
        self.lock = threading.Lock()
        self.state: dict[str, Any] = {"images": {}, "pods": {}}
        if self.file.exists():
            self.state = json.loads(self.file.read_text())

    def start(self, identity: str) -> None:
        pod, file = self.state["pods"][identity], STARTED / identity
        if not pod["running"] or not pod.get("spec") or file.exists():
            return
        STARTED.mkdir(exist_ok=True)
        file.write_text(json.dumps(pod["spec"]))
        unit = [f"--unit={unit_of(identity, pod)}", *(f"--property={one}" for one in UNIT)]
        program = [
            sys.executable,
            "-s",
            "/opt/respray/run.py",
            "node/standins/container.py",
            identity,
        ]
        run = ["systemd-run", "--quiet", "--collect", "--no-block", *unit, *program]
        subprocess.run(run, check=True)

    def stop(self, identity: str) -> None:
        if identity not in self.state["pods"]:
            raise Refusal(
                f'an error occurred when try to find sandbox "{identity}": not found',
            )
        pod = self.state["pods"][identity]
        if pod["running"] and (STARTED / identity).exists():
            subprocess.run(["systemctl", "stop", unit_of(identity, pod)], check=False)
            if pod.get("static"):
                STOPPED.touch()
        pod["running"] = False

    def change(self, request: dict[str, Any]) -> str | None:
        verb, pods = request["verb"], self.state["pods"]
        if verb in ("pull", "load"):
            name = full_name(request["image"])
            if verb == "pull" and mirrors.is_lacking(name, programs.lab()["sources"]):
                raise Refusal(f'failed to resolve reference "{name}": {name}: not found')
            images = self.state["images"].setdefault(request.get("namespace", KUBERNETES), [])
            images[:] = sorted({*images, name})
        elif verb == "run":
            for image in request["pod"]["images"]:
                if full_name(image) not in self.state["images"].get(KUBERNETES, []):
                    self.change({"verb": "pull", "image": image})
            identity = os.urandom(32).hex()
            pods[identity] = {**request["pod"], "running": True}
            self.start(identity)
            return identity
        elif verb == "revive":
            for identity in pods:
                self.start(identity)
        elif verb == "stop":
            self.stop(request["id"])
        elif verb == "remove":
            if request["id"] in pods:
                self.stop(request["id"])
                del pods[request["id"]]
        else:
            raise Unmodelled(verb)
        return None

    def answer(self, request: dict[str, Any]) -> Any:
        if request["verb"] == "version":
            return f"{self.name}://{self.version}"
        with self.lock:
            if request["verb"] in ("pods", "containers"):
                # What `docker run` has started is no pod, and the kubelet must leave it alone.
                return {
                    key: {**pod, "spec": None}
                    for key, pod in self.state["pods"].items()
                    if request["verb"] == "containers" or not pod.get("plain")
                }
            if request["verb"] == "images":
                return self.state["images"].get(request.get("namespace", KUBERNETES), [])
            before = json.dumps(self.state)
            answer = self.change(request)
            if json.dumps(self.state) != before:
                self.file.parent.mkdir(parents=True, exist_ok=True)
                draft = self.file.with_suffix(".new")
                draft.write_text(json.dumps(self.state))
                draft.replace(self.file)
            return answer
