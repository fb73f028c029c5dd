"""The real kubelet judges the flags, the configuration and the kubeconfig. This does the rest."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import threading
import time
from pathlib import Path

from respray_lab.common import programs
from respray_lab.common.download import Download
from respray_lab.common.unmodelled import record_unmodelled
from respray_lab.node.standins import runtime, wire
from respray_lab.node.standins.api import Api
from respray_lab.node.standins.call import Call, Refusal, Tool, note_run
from respray_lab.node.standins.judge import Judge
from respray_lab.node.standins.kubelet import credentials
from respray_lab.node.standins.kubelet.node import Node
from respray_lab.node.standins.kubelet.pods import Pods
from respray_lab.node.standins.kubelet.settings import Settings
from respray_lab.node.standins.kubelet.static import SETTLED, StaticPods
from respray_lab.node.standins.tools import cri_dockerd

tool = Tool(download=Download("/{version}/bin/linux/{arch}/kubelet"))
TICK = 0.2


def answer_health(connection: socket.socket) -> None:
    connection.recv(65536)
    connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok")


def answer_api(connection: socket.socket) -> None:
    if connection.recv(1):
        record_unmodelled("a request to the kubelet, such as `kubectl logs` or `kubectl exec`")


class Kubelet:
    def __init__(self, settings: Settings, version: str) -> None:
        self.settings = settings
        self.node, self.statics = Node(settings, version), StaticPods(settings)
        self.pods = Pods(self.node)
        self.changed = threading.Event()
        self.said: set[str] = set()

    def say(self, text: str) -> None:
        if text not in self.said:
            self.said.add(text)
            print(text, flush=True)

    def run_static_pods(self) -> None:
        while True:
            try:
                if self.statics.sync():
                    self.changed.set()
            except Refusal as refusal:
                self.say(f"Cannot run the static pods: {refusal}")
            time.sleep(TICK)

    def watch(self, api: Api) -> None:
        while True:
            with contextlib.suppress(Refusal):
                for _ in api.lines("GET", f"{self.pods.path}&watch=1&timeoutSeconds=60", wait=70):
                    self.changed.set()
            self.changed.set()
            time.sleep(1)

    def report(self) -> None:
        api, unfinished = None, True
        while True:
            try:
                if not api:
                    api = credentials.connect(self.settings)
                    wire.in_background(self.watch, api)
                self.node.report(api)
                if unfinished or self.changed.is_set():
                    self.changed.clear()
                    unfinished = True
                    trouble = self.pods.sync(api, self.statics.pods)
                    unfinished = bool(trouble) or any(pod.starting for pod in self.statics.pods)
                    for name, why in trouble.items():
                        self.say(f"Error syncing pod {name}: {why}")
            except Refusal as refusal:
                self.say(f"Unable to report to the API server: {refusal}")
                time.sleep(TICK)
            self.changed.wait(1 if self.node.uid else TICK)


def endpoint_flags(call: Call) -> list[str]:
    remote = ["--container-runtime=remote"] if call.minor < 24 else []
    sockets = (cri_dockerd.SOCKET, *runtime.SOCKETS)
    address = next(filter(os.path.exists, sockets), runtime.SOCKETS[0])
    return [*remote, f"--container-runtime-endpoint=unix://{address}"]


def readable_config(call: Call) -> list[str]:
    """An older kubelet cannot judge a gate that came after it, so it gets a copy without that one.

    Only a gate of the commit's own is left out. One that an inventory sets is judged as it is.
    """
    program, gates = programs.find("kubelet", call.version), programs.lab()["feature_gates"]
    if not gates or not programs.is_of_older_minor("kubelet", call.version):
        return []
    try:
        config = Settings(call.words).config
        given = [gate for gate in gates if gate in config["featureGates"]]
    except (Refusal, LookupError, TypeError):
        return []
    code = Path(program["command"][-1]).read_bytes() if given else b""
    unknown = {gate for gate in given if gate.encode() not in code}
    for gate in unknown:
        note_run(f"the feature gate {gate} (too new to be judged)")
        del config["featureGates"][gate]
    copy = Path("/run/respray/kubelet.json")
    copy.write_text(json.dumps(config))
    return [f"--config={copy}"] if unknown else []


@tool.any_call
def daemon(call: Call) -> None:
    if "--version" in call.words:
        print(f"Kubernetes v{call.version}")
        return
    SETTLED.unlink(missing_ok=True)
    # Only a kubelet that rotates its certificate goes on to start before the server has answered.
    args = [*call.words, *readable_config(call), "--rotate-certificates"]
    plain = [*endpoint_flags(call), "--root-dir=/run/respray/kubelet"]
    # Without a serving key, the real kubelet would spend a second on making one.
    plain += ["--tls-cert-file=/dev/null", "--tls-private-key-file=/dev/null"]
    Judge("kubelet", call.version, "Started kubelet").require_acceptance(args, plain)
    settings = Settings(call.words)
    servers = [
        ("address", "port", answer_api),
        ("healthz-bind-address", "healthz-port", answer_health),
    ]
    for address, port, answer in servers:
        try:
            if int(settings[port]):
                wire.in_background(
                    wire.accept, wire.listen(settings[address], int(settings[port])), answer
                )
        except OSError as error:
            raise Refusal(f"Failed to listen and serve: {error}") from None
    kubelet = Kubelet(settings, call.version)
    print(f"Started kubelet v{call.version} for {settings.name}", flush=True)
    wire.in_background(kubelet.run_static_pods)
    kubelet.report()
