"""Sends each task's result to the harness, beside Ansible's normal output."""

from __future__ import annotations

import os
import re
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ansible.plugins.callback import CallbackBase

from respray_lab.common.messages import Status
from respray_lab.controller import contact, events
from respray_lab.controller.until import Until, name_of

DOCUMENTATION = """
name: respray_events
type: aggregate
short_description: JSON lines for respray
description: One line for each play, task and result.
"""

# A process that a signal ended has the signal's negative as its status, or 128 more from a shell.
KILLED = {rc for sent in (signal.SIGKILL, signal.SIGTERM) for rc in (-sent, 128 + sent)}


def texts(result: dict[str, Any]) -> Iterator[str]:
    for key in ("msg", "reason", "response", "stderr", "module_stderr", "censored"):
        if result.get(key):
            yield str(result[key])
    items = result.get("results")
    for item in items if isinstance(items, list) else []:
        if isinstance(item, dict) and (item.get("failed") or item.get("unreachable")):
            yield from texts(item)


def was_killed(result: dict[str, Any]) -> bool:
    """Whether ssh or the module itself was killed. A command that a module ran is not meant."""
    items = result.get("results")
    parts = [result, *(items if isinstance(items, list) else [])]
    return any(
        isinstance(part, dict) and "module_stdout" in part and part.get("rc") in KILLED
        for part in parts
    )


def source_of(task: Any) -> str:
    root = r"^/kubespray/\w+(\.collections/ansible_collections/\w+/\w+)?/"
    return re.sub(root, "", task.get_path())


def delegates(result: dict[str, Any]) -> list[str]:
    items = result.get("results")
    parts = [result, *(items if isinstance(items, list) else [])]
    found = (part.get("_ansible_delegated_vars") for part in parts if isinstance(part, dict))
    return [str(v.get("ansible_delegated_host") or v.get("ansible_host")) for v in found if v]


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "respray_events"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self.rescued: Counter[str] = Counter()
        self.names: dict[str, str] = {}
        self.until = Until(events.until, events.queue) if events.until else None
        # A step has no verdict before a task has run on a node, so it goes on for one if it can.
        self.may_end = False

    def end_if_reached(self, starting: Any = None) -> None:
        if self.until and self.may_end and self.until.is_reached(starting):
            events.emit({"event": "until"})
            sys.stdout.flush()
            os._exit(0)

    def result(self, result: Any, status: Status, ignored: bool = False) -> None:
        task, data = result._task, result._result
        # The strategy templates a task's name only while it announces the task.
        name = self.names.get(task._uuid) or name_of(task)
        action = task.action.rsplit(".", 1)[-1]
        host = result._host.get_name()
        targets = delegates(data) or [str(result._task_fields.get("delegate_to") or host)]
        ran = status in ("ok", "changed")
        message = "" if ran or status == "skipped" else "\n".join(dict.fromkeys(texts(data)))
        on_node = contact.take(host) and ran
        self.may_end |= on_node
        events.emit(
            {
                "event": "result",
                "task": name,
                "host": host,
                "status": status,
                "message": message,
                "source": source_of(task),
                "targets": targets,
                "on_node": on_node,
                "ignored": ignored,
            }
        )
        if action == "pause" and ran and self.asks(result):
            events.emit({"event": "task-prompts", "task": name})
        if events.speedups_on and message.startswith("Unexpected failure during module execution"):
            events.emit({"event": "task-crashed", "task": name, "detail": message})
        if not ran and was_killed(data):
            events.end_as_killed(f"the session or the module of {name!r} on {host} was killed")
        if self.until:
            self.until.see_result(task, name, host, status, ignored)

    @staticmethod
    def asks(result: Any) -> bool:
        return not {"seconds", "minutes"} & set(result._task_fields.get("args") or {})

    def v2_playbook_on_start(self, playbook: Any) -> None:
        if self.until:
            self.until.start_playbook(playbook.get_plays())

    def v2_playbook_on_play_start(self, play: Any) -> None:
        if self.until:
            self.until.start_batch(play)
        self.end_if_reached()

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool = False) -> None:
        self.end_if_reached(task)
        self.names[task._uuid] = name_of(task)
        events.emit({"event": "task", "name": name_of(task)})

    v2_playbook_on_handler_task_start = v2_playbook_on_task_start

    def v2_playbook_on_vars_prompt(self, varname: str, *args: Any, **options: Any) -> None:
        events.emit({"event": "play-prompts", "variable": varname})

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        if self.until:
            self.until.running[host.get_name()] = task

    def v2_runner_on_ok(self, result: Any) -> None:
        self.result(result, "changed" if result.is_changed() else "ok")

    def v2_runner_on_skipped(self, result: Any) -> None:
        self.result(result, "skipped")

    def v2_runner_on_unreachable(self, result: Any) -> None:
        ignored = result._task_fields.get("ignore_unreachable", result._task.ignore_unreachable)
        self.result(result, "unreachable", bool(ignored))

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        host = result._host.get_name()
        before, self.rescued[host] = self.rescued[host], events.queue._stats.rescued.get(host, 0)
        if ignore_errors:
            self.result(result, "ignored")
        else:
            self.result(result, "rescued" if self.rescued[host] > before else "failed")

    def v2_playbook_on_stats(self, stats: Any) -> None:
        if self.until:
            self.until.start_playbook([])
        self.may_end = True
        self.end_if_reached()
        hosts = {host: stats.summarize(host) for host in sorted(stats.processed)}
        events.emit({"event": "recap", "hosts": hosts})
