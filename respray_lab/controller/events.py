"""Sends the harness a message for each thing that happens in a playbook."""

from __future__ import annotations

import json
import os
import signal
from typing import Any, NoReturn

from respray_lab.common.messages import Message

channel = 2
# A pattern for the names of the task after which the step ends early.
until: str | None = None
# Speed-ups are on, so a crash within Ansible may be their doing.
speedups_on = False
# The nodes run real Kubernetes.
real = False
# Ansible's TaskQueueManager. Only its live counters say whether a failure is about to be rescued.
queue: Any = None


def take_stderr() -> None:
    """Keeps stderr for events. All that Ansible prints goes to stdout."""
    global channel
    channel = os.dup(2)
    os.dup2(1, 2)


def emit(message: Message) -> None:
    line = json.dumps(message, ensure_ascii=False) + "\n"
    with open(channel, "wb", closefd=False) as stream:
        stream.write(line.encode(errors="replace"))


def end_as_killed(message: str) -> NoReturn:
    """A part of Ansible was killed, so it ends with the status that it would have if all was."""
    emit({"event": "error", "message": message})
    raise SystemExit(128 + signal.SIGKILL)
