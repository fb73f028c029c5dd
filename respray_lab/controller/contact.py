"""Notes which hosts' tasks have sent a command over a connection that leaves the controller.

A play, a task, a variable, a delegate and an action can each make a task local, so this watches
the connection that Ansible has settled on.
"""

from __future__ import annotations

import fcntl
import functools
import os
from typing import Any

# A worker may be a fork, so it tells the callback through a file that both have open.
notes = os.memfd_create("contact")
read_up_to = 0
hosts: set[str] = set()


def noting(method: Any) -> Any:
    @functools.wraps(method)
    def noted(action: Any, *args: Any, **options: Any) -> Any:
        if action._connection.transport != "local":
            host = action._templar.available_variables.get("inventory_hostname")
            os.write(notes, f"{host}\n".encode())
        return method(action, *args, **options)

    return noted


def watch() -> None:
    """Call this after the speed-ups are installed, since they may not pass a command on."""
    from ansible.plugins.action import ActionBase

    fcntl.fcntl(notes, fcntl.F_SETFL, os.O_APPEND)
    ActionBase._low_level_execute_command = noting(ActionBase._low_level_execute_command)
    # Mitogen runs modules with no command, but it prepares their arguments as Ansible does.
    ActionBase._update_module_args = noting(ActionBase._update_module_args)


def take(host: str) -> bool:
    """Whether the host's task has made contact. Its next task starts with none."""
    global read_up_to
    new = os.pread(notes, os.fstat(notes).st_size - read_up_to, read_up_to)
    whole = new[: new.rfind(b"\n") + 1]
    read_up_to += len(whole)
    hosts.update(whole.decode().splitlines())
    made = host in hosts
    hosts.discard(host)
    return made
