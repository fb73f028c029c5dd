"""The runtime's daemon. Real kubeadm and crictl reach it by gRPC, and stand-ins by JSON."""

from __future__ import annotations

import hashlib
import socket
import struct
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from respray_lab.common import programs
from respray_lab.common.unmodelled import record_unmodelled
from respray_lab.node.standins import network_agents, wire
from respray_lab.node.standins.call import Refusal
from respray_lab.node.standins.cri import POD_METADATA, Message, decode, encode
from respray_lab.node.standins.runtime import full_name

UNKNOWN, UNIMPLEMENTED, UNAVAILABLE = 2, 12, 14
# The real kubelet only judges its configuration. With any other answer it would start to act.
FOR_THE_KUBELET = ("Version", "RuntimeConfig", "ImageFsInfo")


class Failed(Exception):
    """A gRPC status and its text."""


def describe_image(name: str) -> bytes:
    return encode(f"sha256:{hashlib.sha256(name.encode()).hexdigest()}", name, None, 1 << 20)


@dataclass
class Daemon:
    # It is a runtime's own, or asks the daemon that has the runtime.
    answer: wire.Answer
    # Why the real containerd would run without its CRI plugin, if it would.
    without_cri: str = ""

    def ask(self, verb: str, **fields: Any) -> Any:
        return self.answer({"verb": verb, **fields})

    def call(self, method: str, request: Message) -> bytes:
        """Field numbers are those of the CRI's api.proto. Each pod has one container."""
        kind, _, version = self.ask("version").partition("://")
        if method == "Version":
            return encode("0.1.0", kind, version, "v1")
        if method == "RuntimeConfig":
            if kind == "containerd" and version.startswith("1."):
                raise Failed(UNIMPLEMENTED, "unknown method RuntimeConfig")
            return encode(encode(0))
        if method == "Status":
            network = encode("NetworkReady", int(network_agents.network_is_ready()))
            return encode(encode([encode("RuntimeReady", 1), network]), encode("config", "{}"))
        if method == "ImageFsInfo":
            return b""
        if method == "ListImages":
            return encode([describe_image(name) for name in self.ask("images")])
        if method in ("ImageStatus", "PullImage"):
            name = full_name(b"".join(decode(request[1][0])[1]).decode())
            if method == "PullImage":
                self.ask("pull", image=name)
                return encode(name)
            return encode(describe_image(name)) if name in self.ask("images") else b""
        if method == "ListPodSandbox":
            return encode(
                [
                    encode(key, encode(*map(pod.get, POD_METADATA)), int(not pod["running"]))
                    for key, pod in self.ask("pods").items()
                ]
            )
        if method == "ListContainers":
            return encode(
                [
                    encode(key, key, encode(pod["name"]), None, None, 1 if pod["running"] else 2)
                    for key, pod in self.ask("pods").items()
                ]
            )
        for verb in ("stop", "remove"):
            if method in (f"{verb.title()}PodSandbox", f"{verb.title()}Container"):
                self.ask(verb, id=request[1][0].decode())
                return b""
        record_unmodelled(f"the CRI's {method}")
        raise Failed(UNIMPLEMENTED, f"respray does not model {method}")

    def reply(self, path: str, body: bytes, caller: str) -> tuple[bytes, int, str]:
        service, _, method = path[1:].partition("/")
        try:
            if self.without_cri:
                raise Failed(UNIMPLEMENTED, f"unknown service {service}: {self.without_cri}")
            if caller == "kubelet" and method not in FOR_THE_KUBELET:
                raise Failed(UNAVAILABLE, "this kubelet runs no pod")
            answer = self.call(method, decode(body[5:]))
        except Refusal as refusal:
            return b"", UNKNOWN, str(refusal)
        except Failed as failed:
            return b"", failed.args[0], failed.args[1]
        return len(answer).to_bytes(5, "big") + answer, 0, ""

    def speak_grpc(self, connection: socket.socket, caller: str) -> None:
        from h2 import config, events
        from h2.connection import H2Connection

        session = H2Connection(config.H2Configuration(client_side=False, header_encoding="utf-8"))
        session.initiate_connection()
        paths: dict[int, str] = {}
        bodies: dict[int, bytes] = {}
        while data := connection.recv(65536):
            for event in session.receive_data(data):
                stream = getattr(event, "stream_id", 0)
                if isinstance(event, events.RequestReceived):
                    paths[stream], bodies[stream] = dict(event.headers)[":path"], b""
                elif isinstance(event, events.DataReceived):
                    bodies[stream] += event.data
                    session.acknowledge_received_data(event.flow_controlled_length, stream)
                elif isinstance(event, events.StreamEnded):
                    body, status, text = self.reply(paths.pop(stream), bodies.pop(stream), caller)
                    head = [(":status", "200"), ("content-type", "application/grpc")]
                    session.send_headers(stream, head)
                    size = session.max_outbound_frame_size
                    for at in range(0, len(body), size):
                        session.send_data(stream, body[at : at + size])
                    tail = [("grpc-status", str(status)), ("grpc-message", quote(text))]
                    session.send_headers(stream, tail, end_stream=True)
            connection.sendall(session.data_to_send())

    def handle(self, connection: socket.socket) -> None:
        first = connection.recv(3, socket.MSG_PEEK)
        peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        caller = Path(f"/proc/{struct.unpack('3i', peer)[0]}/comm").read_text().strip()
        if first.startswith(b"{"):
            wire.reply(connection, self.answer)
        elif first == b"PRI":
            sys.path += [path for path in programs.lab()["python_path"] if path not in sys.path]
            self.speak_grpc(connection, caller)
        # The kubelet asks CRI-O for statistics in plain HTTP, and does without.
        elif first and caller != "kubelet":
            record_unmodelled(f"plain HTTP to the runtime, from {caller}")

    def serve(self, address: str) -> None:
        self.ask("revive")
        listener = wire.listen_at(Path(address))
        wire.notify_ready()
        wire.accept(listener, self.handle)
