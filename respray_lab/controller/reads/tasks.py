"""Notes which files Ansible only parses, and which tasks never have their arguments evaluated."""

from __future__ import annotations

from typing import Any

from respray_lab.controller.reads.watch import Watch

# The minor versions of ansible-core on which this was checked.
CHECKED = range(14, 21)


def watch_ansible(watch: Watch) -> None:
    from ansible.parsing.dataloader import DataLoader
    from ansible.playbook.handler import Handler
    from ansible.playbook.task import Task

    parse, load, evaluate = DataLoader.load_from_file, Task.load_data, Task.post_validate

    def watched_parse(*arguments: Any, **options: Any) -> Any:
        with watch.parsing():
            return parse(*arguments, **options)

    def watched_load(self: Any, *arguments: Any, **options: Any) -> Any:
        task = load(self, *arguments, **options)
        # Ansible itself reads the arguments of an include, an import and `meta`.
        is_plain = type(task) in (Task, Handler) and task.action.rpartition(".")[2] != "meta"
        watch.note("loaded", task._uuid, str(task.get_path()), is_plain and str(task.action))
        return task

    def watched_evaluate(self: Any, *arguments: Any, **options: Any) -> Any:
        # A task's copies keep its id.
        watch.note("evaluated", self._uuid)
        return evaluate(self, *arguments, **options)

    DataLoader.load_from_file = watched_parse
    Task.load_data, Task.post_validate = watched_load, watched_evaluate
