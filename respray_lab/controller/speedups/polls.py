"""Ends the sleep between two polls of an `async` task once its job has ended.

Ansible then asks for the job's result as it always does, and gets what it would have got later.
"""

from __future__ import annotations

import contextlib
import shlex
import threading
import time
from types import SimpleNamespace
from typing import Any

CHECKED = (12, 14, 15, 16, 17, 18, 19, 20)
# Ansible's wrapper puts this in the job's file, and replaces the file when the module has ended.
RUNNING = r'^\{"started": \w+, "finished": (0|false),'
UNTIL_ENDED = 'until [ -s "$1" ] && ! grep -Eq "$0" "$1"; do sleep 0.1; done'

# `job` is the action and the file of the job that this thread polls, until it is known to be over.
polling = threading.local()


def ends_within(seconds: float, action: Any, file: str) -> bool:
    from ansible.errors import AnsibleError

    command = shlex.join(["timeout", str(seconds), "sh", "-c", UNTIL_ENDED, RUNNING, file])
    # A job may restart sshd or its node. Ansible's own poll then decides what that means.
    with contextlib.suppress(AnsibleError):
        return bool(action._low_level_execute_command(command)["rc"] == 0)
    return False


def install() -> None:
    from ansible.executor import task_executor

    poll, sleep = task_executor.TaskExecutor._poll_async_result, task_executor.time.sleep

    def noting_poll(self: Any, result: Any, *args: Any, **options: Any) -> Any:
        file = result.get("results_file")
        polling.job = (self._handler, str(file)) if file and self._task.poll > 1 else None
        try:
            return poll(self, result, *args, **options)
        finally:
            polling.job = None

    def shorter_sleep(seconds: float) -> None:
        job, end = getattr(polling, "job", None), time.monotonic() + seconds
        if job and ends_within(seconds, *job):
            polling.job = None
        else:
            sleep(max(0, end - time.monotonic()))

    task_executor.TaskExecutor._poll_async_result = noting_poll
    task_executor.time = SimpleNamespace(**{**vars(time), "sleep": shorter_sleep})
