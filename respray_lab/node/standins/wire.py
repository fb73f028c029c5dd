"""Sockets, and how stand-ins ask the runtime: one line of JSON each way."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from respray_lab.node.standins.call import Refusal

Answer = Callable[[dict[str, Any]], Any]


def exchange(connection: socket.socket, request: dict[str, Any]) -> Any:
    try:
        with connection, connection.makefile("rb") as replies:
            connection.sendall(json.dumps(request).encode() + b"\n")
            said = json.loads(replies.readline())
    except (OSError, ValueError):
        raise Refusal("connection reset by peer") from None
    if "refusal" in said:
        raise Refusal(said["refusal"])
    return said["answer"]


def reply(connection: socket.socket, answer: Answer) -> None:
    with connection.makefile("rb") as requests:
        request = json.loads(requests.readline())
    try:
        said = {"answer": answer(request)}
    except Refusal as refusal:
        said = {"refusal": str(refusal)}
    connection.sendall(json.dumps(said).encode() + b"\n")


def listen(host: str, port: int) -> socket.socket:
    if host in ("0.0.0.0", "::") and socket.has_dualstack_ipv6():
        return socket.create_server(("::", port), family=socket.AF_INET6, dualstack_ipv6=True)
    return socket.create_server(
        (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
    )


def listen_at(path: Path) -> socket.socket:
    """A unit that has a socket gets it from systemd, with whoever has connected meanwhile."""
    if os.environ.get("LISTEN_PID") == str(os.getpid()):
        return socket.socket(fileno=3)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    return socket.create_server(str(path), family=socket.AF_UNIX, backlog=64)


def in_background(work: Callable[..., None], *args: Any) -> None:
    threading.Thread(target=work, args=args, daemon=True).start()


def accept(listener: socket.socket, handle: Callable[[socket.socket], None]) -> None:
    def quietly(connection: socket.socket) -> None:
        with contextlib.suppress(OSError), connection:
            handle(connection)

    while True:
        in_background(quietly, listener.accept()[0])


def notify_ready() -> None:
    """For a unit with Type=notify."""
    if "NOTIFY_SOCKET" in os.environ:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.sendto(b"READY=1", os.environ["NOTIFY_SOCKET"].replace("@", "\0", 1))
