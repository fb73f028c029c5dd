"""Runs one step: the toolchain's own ansible-playbook, in this process, with events on stderr."""

from __future__ import annotations

import importlib.metadata
import json
import os
import platform
import runpy
import sys
from pathlib import Path
from typing import Any

from respray_lab.common.messages import Request
from respray_lab.controller import contact, events, workspace
from respray_lab.controller.paths import FACT_CACHE, HOME
from respray_lab.controller.reads import tasks
from respray_lab.controller.reads.watch import Watch


def answer_password_prompts() -> None:
    """-K and -k read stdin when there is no terminal. Nodes ask for no password, so any will do."""
    prompts, answers = os.pipe()
    os.write(answers, b"respray\n" * 2)
    os.close(answers)
    os.dup2(prompts, 0)


def watch() -> None:
    """Reports what no callback is told: that playbooks have begun, and the error that ends them."""
    from ansible.executor.playbook_executor import PlaybookExecutor
    from ansible.executor.task_queue_manager import TaskQueueManager
    from ansible.utils.display import Display

    run, error = PlaybookExecutor.run, Display.error
    has_dead_workers = TaskQueueManager.has_dead_workers
    process = os.getpid()

    def watched_run(self: Any) -> Any:
        events.queue = self._tqm
        events.emit({"event": "loaded"})
        return run(self)

    def watched_workers(self: Any) -> bool:
        if has_dead_workers(self):
            events.end_as_killed("one of its workers died")
        return False

    def watched_error(self: Any, msg: Any, *args: Any, **options: Any) -> Any:
        if os.getpid() == process:
            events.emit({"event": "error", "message": str(msg)})
        return error(self, msg, *args, **options)

    PlaybookExecutor.run, Display.error = watched_run, watched_error
    TaskQueueManager.has_dead_workers = watched_workers


def note_cached_facts() -> None:
    """The cache shares /tmp with other files, so `forget: facts` must know which are its own."""
    from ansible.plugins.cache import BaseFileCacheModule

    known = set(json.loads(FACT_CACHE.read_text())) if FACT_CACHE.exists() else set()
    store = BaseFileCacheModule.set

    def noted(self: Any, key: str, value: Any) -> None:
        store(self, key, value)
        if self._get_cache_file_name(key) not in known:
            known.add(self._get_cache_file_name(key))
            FACT_CACHE.write_text(json.dumps(sorted(known)))

    BaseFileCacheModule.set = noted


def watch_reads(step: Request) -> Watch | None:
    """Starts before the sample is copied and Ansible reads its settings."""
    minor = int(importlib.metadata.version("ansible-core").split(".")[1])
    # An older pathlib keeps its own reference to os.stat.
    if minor not in tasks.CHECKED or sys.version_info < (3, 11):
        return None
    reads = Watch(workspace.tree_of(step))
    reads.start()
    return reads


def main() -> None:
    request = sys.stdin.read()
    step = Request(**json.loads(request))
    (HOME / ".ansible/last-step.json").write_text(request)
    (HOME / ".ansible/last-step.env").write_text(f"python={sys.executable}\n")
    events.take_stderr()
    events.until, events.speedups_on, events.real = step.until, not step.stock, step.real
    answer_password_prompts()
    reads = watch_reads(step) if step.notes_reads else None
    args = workspace.enter(step, HOME)
    overrides = HOME / "scenario/checksums.yml"
    overrides.write_text(step.overrides)
    program = str(Path(sys.executable).with_name("ansible-playbook"))
    os.environ["PATH"] = f"{Path(program).parent}:{os.environ['PATH']}"
    sys.argv = [program, *args, "-e", f"@{overrides}"]

    from ansible.release import __version__

    used: list[str] = []
    unused: list[str] = []
    if not step.stock:
        from respray_lab.controller import speedups

        used, unused = speedups.install(__version__, step.speedups_off)
    if reads:
        tasks.watch_ansible(reads)
    watch()
    contact.watch()
    note_cached_facts()
    events.emit(
        {
            "event": "start",
            "ansible": __version__,
            "python": platform.python_version(),
            "speedups": used,
            "unused_speedups": unused,
        }
    )
    runpy.run_path(program, run_name="__main__")


if __name__ == "__main__":
    main()
