"""Sends each task's result to the harness, beside Ansible's normal output."""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import events
from ansible.plugins.callback import CallbackBase

DOCUMENTATION = """
name: respray_events
type: aggregate
short_description: JSON lines for respray
description: One line for each play, task and result.
"""

# Actions that never open a connection.
ON_CONTROLLER = re.compile(
    r"add_host|assert|debug|fail|group_by|meta|pause|set_\w+|(include|import)\w*"
)
NO_PACKAGE = re.compile(r"No package matching '[^']+' is available")


def texts(result: dict[str, Any]) -> Iterator[str]:
    for key in ("msg", "reason", "stderr", "module_stderr", "censored"):
        if result.get(key):
            yield str(result[key])
    items = result.get("results")
    for item in items if isinstance(items, list) else []:
        if isinstance(item, dict) and (item.get("failed") or item.get("unreachable")):
            yield from texts(item)


def name_of(task: Any) -> str:
    """The task's name, without the collection that its role was installed in."""
    return re.sub(r"^kubernetes_sigs\.kubespray\.", "", task.get_name().strip())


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
        self.until: str | None = None

    def end_if_reached(self) -> None:
        if self.until == "passed":
            events.emit("until")
            sys.stdout.flush()
            os._exit(0)
        self.until = None

    def result(self, result: Any, status: str, ignored: bool = False) -> None:
        task, data = result._task, result._result
        # The strategy templates a task's name only while it announces the task.
        name = self.names.get(task._uuid) or name_of(task)
        action = task.action.rsplit(".", 1)[-1]
        host = result._host.get_name()
        targets = delegates(data) or [str(result._task_fields.get("delegate_to") or host)]
        local = result._task_fields.get("connection") == "local" or targets[0] == "localhost"
        ran = status in ("ok", "changed")
        message = "" if ran or status == "skipped" else "\n".join(dict.fromkeys(texts(data)))
        events.emit(
            "result",
            task=name,
            host=host,
            status=status,
            message=message,
            source=source_of(task),
            targets=targets,
            on_node=ran and not local and not ON_CONTROLLER.fullmatch(action),
            ignored=ignored,
        )
        if action == "pause" and ran and self.asks(result):
            events.emit("broken", reason=f"the task {name!r} prompts, and nobody can answer")
        if events.hurried and message.startswith("Unexpected failure during module execution"):
            events.emit("broken", reason=f"Ansible crashed in {name!r}; try --stock: {message}")
        missing = NO_PACKAGE.search(message)
        if missing:
            events.emit("broken", reason=f"a sealed node cannot fetch packages: {missing[0]}")
        if events.until in (name, name.partition(" : ")[2]) and status != "skipped":
            self.until = "passed" if ran and self.until != "failed" else "failed"

    @staticmethod
    def asks(result: Any) -> bool:
        return not {"seconds", "minutes"} & set(result._task_fields.get("args") or {})

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self.end_if_reached()

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool = False) -> None:
        self.end_if_reached()
        self.names[task._uuid] = name_of(task)
        events.emit("task", name=name_of(task))

    v2_playbook_on_handler_task_start = v2_playbook_on_task_start

    def v2_playbook_on_vars_prompt(self, varname: str, *args: Any, **options: Any) -> None:
        events.emit("broken", reason=f"the playbook prompts for {varname}, and nobody can answer")

    def v2_runner_on_ok(self, result: Any) -> None:
        self.result(result, "changed" if result.is_changed() else "ok")

    def v2_runner_on_skipped(self, result: Any) -> None:
        self.result(result, "skipped")

    def v2_runner_on_unreachable(self, result: Any) -> None:
        ignored = result._task_fields.get("ignore_unreachable", result._task.ignore_unreachable)
        self.result(result, "unreachable", bool(ignored))

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        host = result._host.get_name()
        before, self.rescued[host] = self.rescued[host], events.stats.rescued.get(host, 0)
        if ignore_errors:
            self.result(result, "ignored")
        else:
            self.result(result, "rescued" if self.rescued[host] > before else "failed")

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self.end_if_reached()
        events.emit(
            "recap", hosts={host: stats.summarize(host) for host in sorted(stats.processed)}
        )
