"""Keeps one SSH session open for each node and user, with agent.py at its far end.

The session starts with the very ssh and sudo command that Ansible would have run. Whatever needs
a terminal, such as `raw` and `script`, and whatever the agent cannot take, goes Ansible's own way.
"""

from __future__ import annotations

import contextlib
import marshal
import os
import re
import select
import shlex
import subprocess
import sysconfig
import threading
from importlib.util import MAGIC_NUMBER, cache_from_source, source_hash
from pathlib import Path
from typing import Any

from speedups import agent
from speedups.baton import set_down

CHECKED = (12, 14, 15, 16, 17, 18)
PYTHON = "/usr/bin/python3"
PATIENCE = 15
# Python or the loader reads these as it starts, which for the agent is long ago.
READ_AT_START = re.compile(r"PYTHON|LANG|LC_|LD_|HOME=|TZ=")

process = os.getpid()
sessions: dict[Any, Session] = {}


def bytecode(sources: set[str]) -> dict[str, bytes]:
    """The toolchain's own. As PEP 552 has it, a node uses each only for the very same source."""
    packages, checked = Path(sysconfig.get_path("purelib")), (0b11).to_bytes(4, "little")
    found = {}
    for source in sources:
        compiled = cache_from_source(source)
        with contextlib.suppress(FileNotFoundError):
            header = MAGIC_NUMBER + checked + source_hash((packages / source).read_bytes())
            found[compiled] = header + (packages / compiled).read_bytes()[len(header) :]
    return found


class Session:
    def __init__(self, command: list[bytes]) -> None:
        self.command = command
        self.ssh: subprocess.Popen[bytes] | None = None
        self.modules: set[str] = set()
        self.sources: set[str] = set()
        self.lock = threading.Lock()

    def open(self) -> bool:
        pipe = subprocess.PIPE
        self.ssh = ssh = subprocess.Popen(
            self.command, bufsize=0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        assert ssh.stdout
        self.modules, self.sources = set(), set()
        while select.select([ssh.stdout], [], [], PATIENCE)[0]:
            line = ssh.stdout.readline()
            if line in (agent.READY, b""):
                return line == agent.READY
        return False

    def close(self) -> None:
        if self.ssh:
            self.ssh.kill()
            self.ssh.wait()
        self.ssh = None

    def ask(self, request: dict[str, Any]) -> Any:
        """None if nothing was done, so that Ansible's own way may be tried."""
        from ansible.errors import AnsibleConnectionFailure

        with set_down(), self.lock:
            if (not self.ssh or self.ssh.poll() is not None) and not self.open():
                self.close()
                return None
            assert self.ssh and self.ssh.stdin and self.ssh.stdout
            if "payload" in request:
                name, without_code = agent.slim(request["payload"])
                new = {}
                if name not in self.modules:
                    new = agent.sources(request["payload"], self.sources.__contains__)
                request = {**request, "payload": without_code, "files": new | bytecode(set(new))}
                self.modules.add(name)
                self.sources.update(new)
            with contextlib.suppress(BrokenPipeError, EOFError):
                agent.send(self.ssh.stdin.fileno(), marshal.dumps(request))
                answer = marshal.loads(agent.receive(self.ssh.stdout.fileno()))
                if answer is None:
                    self.close()
                return answer
            self.close()
        raise AnsibleConnectionFailure(
            "Failed to connect to the host via ssh: the connection was closed"
        )


def session_for(action: Any, python: str, sudoable: bool, execute: Any) -> Session | None:
    connection = action._connection
    if connection.transport != "ssh" or os.getpid() != process:
        return None
    if connection.get_option("password") or connection._shell.SHELL_FAMILY != "sh":
        return None
    host = connection.get_option("host") or action._play_context.remote_addr
    options = (
        "port",
        "remote_user",
        "private_key_file",
        "ssh_args",
        "ssh_common_args",
        "ssh_extra_args",
    )
    become = connection.become if sudoable else None
    how = become and (
        become.name,
        *map(become.get_option, ("become_user", "become_exe", "become_flags")),
    )
    key = (host, python, how, action._play_context.executable, *map(connection.get_option, options))
    if key not in sessions:
        # Let Ansible wrap the agent's command, and catch that in place of running it.
        wrapped: list[str] = []
        connection.exec_command = lambda command, **_: wrapped.append(command) or (0, b"", b"")  # type: ignore[func-returns-value]
        try:
            execute(action, f"{python} {agent.__file__}", sudoable=sudoable)
        finally:
            del connection.exec_command
        connection.host = host
        command = connection._build_command(
            connection.get_option("ssh_executable"), "ssh", host, wrapped[0]
        )
        sessions.setdefault(key, Session(command))
    return sessions[key]


def module_request(command: str, payload: bytes | None) -> tuple[str, dict[str, Any]] | None:
    """Takes `NAME=value ... /usr/bin/python3 [FILE]` apart, if a shell would only unquote it."""
    if re.search(r"[^\w@%+=:,./ -]", re.sub(r"'[^']*'|\"'\"", "", command)):
        return None
    words = shlex.split(command)
    request: dict[str, Any] = {"payload": payload} if payload else {"file": words.pop()}
    if payload and not agent.WRAPPER.search(payload, 0, 200):
        return None
    if not words or not re.fullmatch(r"/usr/bin/python3[.\d]*", words[-1]):
        return None
    if not (payload or re.search(r"/AnsiballZ_\w+\.py$", request["file"])):
        return None
    if any(
        READ_AT_START.match(word) or not re.match(r"[A-Za-z_]\w*=", word) for word in words[:-1]
    ):
        return None
    return words[-1], {**request, "environment": dict(word.split("=", 1) for word in words[:-1])}


def install() -> None:
    from ansible.module_utils.common.text.converters import to_bytes, to_text
    from ansible.plugins.action import ActionBase
    from ansible.plugins.strategy import StrategyBase

    execute, transfer = ActionBase._low_level_execute_command, ActionBase._transfer_file
    meta = StrategyBase._execute_meta

    def plain(text: Any) -> bytes:
        """marshal takes no subclass, such as those that Ansible marks as unsafe."""
        return bytes(memoryview(to_bytes(text)))

    def fast_execute(
        self: Any, cmd: str, sudoable: bool = True, in_data: Any = None, **options: Any
    ) -> Any:
        found = None
        if not options and not self._task.action.endswith(("raw", "script")):
            found = (
                module_request(plain(cmd).decode(), in_data and plain(in_data))
                if sudoable
                else None
            )
            if not sudoable and not in_data:
                found = PYTHON, {"shell": plain(cmd)}
        session = found and session_for(self, found[0], sudoable, execute)
        answer = session.ask(found[1]) if session and found else None
        if answer is None:
            return execute(self, cmd, sudoable=sudoable, in_data=in_data, **options)
        out, err = (to_text(stream, errors="surrogate_then_replace") for stream in answer[1:])
        return {
            "rc": answer[0],
            "stdout": out,
            "stdout_lines": out.splitlines(),
            "stderr": err,
            "stderr_lines": err.splitlines(),
        }

    def fast_transfer(self: Any, local: Any, remote: Any) -> Any:
        source = Path(to_text(local))
        session = session_for(self, PYTHON, False, execute) if source.is_file() else None
        if session:
            request = {
                "put": plain(remote),
                "content": source.read_bytes(),
                "mode": source.stat().st_mode & 0o777,
            }
            if session.ask(request):
                return remote
        return transfer(self, local, remote)

    def resetting_meta(self: Any, task: Any, *args: Any, **options: Any) -> Any:
        if task.args.get("_raw_params") == "reset_connection":
            for session in sessions.values():
                session.close()
        return meta(self, task, *args, **options)

    ActionBase._low_level_execute_command, ActionBase._transfer_file = fast_execute, fast_transfer
    StrategyBase._execute_meta = resetting_meta
