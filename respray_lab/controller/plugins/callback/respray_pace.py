"""Gives a real control plane the time that the speed-ups would take from it.

A new kubelet restarts the static pods, and the controller manager then waits for its lease.
kubespray does not wait for that: it counts on the tasks that follow being slow.
"""

from __future__ import annotations

import time
from typing import Any

from ansible.plugins.callback import CallbackBase

from respray_lab.controller import events

DOCUMENTATION = """
name: respray_pace
type: aggregate
short_description: Slow tasks after a kubelet's restart
description: Only on real nodes, and only with speed-ups.
"""

SECONDS, SECONDS_A_TASK = 30, 0.5


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "respray_pace"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self.disabled = not (events.speedups_on and events.real)
        self.slow_until = self.last_task = 0.0

    def v2_runner_on_ok(self, result: Any) -> None:
        args = result._task.args
        if (args.get("name"), args.get("state")) == ("kubelet", "restarted"):
            self.slow_until = time.monotonic() + SECONDS

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool = False) -> None:
        next_task = min(self.last_task + SECONDS_A_TASK, self.slow_until)
        time.sleep(max(0, next_task - time.monotonic()))
        self.last_task = time.monotonic()
