"""Decides when a step's `until` task has run on every host that is due to run it.

A host may come to the task later than others: in a later batch of `serial`, under the `free`
strategy, through its own include, or in a later play. Nothing is held back or skipped meanwhile,
so the step is always the first part of what the whole playbook would have done.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any


def name_of(task: Any) -> str:
    """The task's name, without the collection that its role was installed in."""
    return re.sub(r"^kubernetes_sigs\.kubespray\.", "", task.get_name().strip())


def flatten(blocks: Iterable[Any]) -> Iterator[Any]:
    for item in blocks:
        if hasattr(item, "block"):
            yield from flatten([*item.block, *item.rescue, *item.always])
        else:
            yield item


class Until:
    def __init__(self, pattern: str, queue: Any) -> None:
        """`pattern` matches the task's names, and `queue` is Ansible's TaskQueueManager."""
        self.pattern, self.queue = re.compile(pattern), queue
        self.passed: set[str] = set()
        # The task has failed on these, even if that was then ignored or rescued.
        self.failed: set[str] = set()
        # A failure in any task has taken these out of the run.
        self.out: set[str] = set()
        # Where the task and the includes that lead to it are written.
        self.places: set[str] = set()
        self.is_handler = False
        self.running: dict[str, Any] = {}
        # The current play and those after it.
        self.plays: list[Any] = []
        # The hosts of the current play's batches so far, and the current batch's progress.
        self.begun: set[str] = set()
        self.iterator: Any = None

        from ansible.executor.play_iterator import PlayIterator

        create = PlayIterator.__init__

        def created(iterator: Any, *args: Any, **options: Any) -> None:
            create(iterator, *args, **options)
            self.iterator = iterator
            self.begun.update(iterator._host_states)

        PlayIterator.__init__ = created

    def start_batch(self, play: Any) -> None:
        self.iterator = None
        at = [other._uuid for other in self.plays].index(play._uuid)
        if at:
            self.plays, self.begun = self.plays[at:], set()

    def start_playbook(self, plays: list[Any]) -> None:
        self.plays, self.begun, self.iterator = plays, set(), None

    def see_result(self, task: Any, name: str, host: str, status: str, ignored: bool) -> None:
        self.running.pop(host, None)
        if status == "failed" or (status == "unreachable" and not ignored):
            self.out.add(host)
        if not self.is_named(name):
            return
        self.is_handler |= hasattr(task, "listen")
        parent = task
        while parent is not None:
            if hasattr(parent, "action"):
                self.places.add(parent.get_path())
            parent = parent._parent
        if status in ("ok", "changed"):
            self.passed.update(self.iterator._host_states if task.run_once is True else [host])
            self.failed.discard(host)
        elif status != "skipped":
            self.failed.add(host)

    def is_named(self, name: str) -> bool:
        return self.pattern.match(name) is not None

    def leads_there(self, task: Any) -> bool:
        return self.is_named(name_of(task)) or task.get_path() in self.places

    def ahead(self, name: str) -> Iterator[Any]:
        """The tasks that a host of the current batch has yet to finish."""
        if name in self.running:
            yield self.running[name]
        host = self.queue._inventory.get_host(name)
        state, task = self.iterator.get_next_task_for_host(host, peek=True)
        while task is not None:
            yield task
            state, task = self.iterator._get_next_task_from_state(state, host=host)

    def hosts_of(self, play: Any) -> set[str]:
        # Ansible renders a later play's pattern only when it gets there.
        pattern = "all" if "{" in str(play.hosts) else play.hosts
        hosts = self.queue._inventory.get_hosts(pattern, ignore_restrictions=True)
        return {host.name for host in hosts}

    def is_reached(self, starting: Any = None) -> bool:
        """`starting` is a task that Ansible has taken from some hosts' lists and not yet begun."""
        # Ansible fails a host with no result when a role that it includes is missing.
        if not self.passed or self.failed or set(self.queue._failed_hosts) - self.out:
            return False
        done = self.passed | self.out
        for host in set(self.iterator._host_states) - done if self.iterator else ():
            # Any task may yet notify a handler.
            if self.is_handler or (starting is not None and self.leads_there(starting)):
                return False
            if any(map(self.leads_there, self.ahead(host))):
                return False
        for at, play in enumerate(self.plays):
            tasks = flatten([*play.compile(), *play.handlers, *play.compile_roles_handlers()])
            past = done if at else done | self.begun
            if any(map(self.leads_there, tasks)) and self.hosts_of(play) - past:
                return False
        return True
