"""Has the courier fetch what the depot does not hold. respray carries each line to it and back."""

from __future__ import annotations

import contextlib
import json
import socket
import threading
from pathlib import Path

from respray_lab.common.errands import Answer, Errand, last_answer

DEPOT = Path("/depot")
SOCKET = "/run/respray/courier"
# respray connects as each step begins, which a step's first download may come before.
PATIENCE = 15


def at_hand(errand: Errand) -> Answer | None:
    answer = last_answer(errand, DEPOT)
    return answer if answer and answer.is_current else None


class Courier:
    def __init__(self) -> None:
        self.listener = socket.create_server(SOCKET, family=socket.AF_UNIX)
        self.relay: socket.socket | None = None
        self.has_relay = threading.Event()
        self.one_at_a_time = threading.Lock()

    def serve(self) -> None:
        while True:
            self.relay = self.listener.accept()[0]
            self.has_relay.set()

    def fetch(self, errand: Errand) -> Answer:
        if answer := at_hand(errand):
            return answer
        with self.one_at_a_time:
            while not (answer := at_hand(errand)) and self.has_relay.wait(PATIENCE) and self.relay:
                self.has_relay.clear()
                with contextlib.suppress(OSError, ValueError), self.relay.makefile("rw") as relay:
                    print(json.dumps(errand), file=relay, flush=True)
                    answer = Answer(*json.loads(relay.readline()))
                    self.has_relay.set()
                    break
        return answer or Answer("out-of-reach", "no respray runs a step in this lab")
