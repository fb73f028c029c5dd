"""The data of every simulated etcd and API server, kept once, on the gateway.

Only those two use it. Everything else has to reach them at their own addresses.
"""

from __future__ import annotations

import json
import socket
import threading
from pathlib import Path
from typing import Any

from standins import wire

ADDRESS = ("169.254.0.1", 61999)


def ask(request: dict[str, Any]) -> Any:
    return wire.exchange(socket.create_connection(ADDRESS, timeout=30), request)


def get(key: str) -> Any:
    return ask({"get": key})


def under(prefix: str) -> dict[str, Any]:
    found: dict[str, Any] = ask({"under": prefix})
    return found


def put(key: str, value: Any, unless_present: bool = False) -> None:
    """None deletes."""
    ask({"put": key, "value": value, "unless_present": unless_present})


class Store:
    """Each change is a line in a journal, so that a checkpoint holds them all."""

    def __init__(self, journal: Path) -> None:
        self.journal = journal
        self.lock = threading.Lock()
        lines = journal.read_text().splitlines() if journal.exists() else []
        self.data: dict[str, Any] = dict(json.loads(line) for line in lines if line.endswith("]"))

    def answer(self, request: dict[str, Any]) -> Any:
        with self.lock:
            if "get" in request:
                return self.data.get(request["get"])
            if "under" in request:
                keys = sorted(key for key in self.data if key.startswith(request["under"]))
                return {key: self.data[key] for key in keys if self.data[key] is not None}
            key, value = request["put"], request["value"]
            if not (request["unless_present"] and self.data.get(key)):
                self.data[key] = value
                with self.journal.open("a") as journal:
                    journal.write(json.dumps([key, value]) + "\n")
            return None
