"""Keeps one SSH session open for each node and user, with node/session/agent.py at its end.

The session starts with the very ssh and sudo command that Ansible would have run. Whatever needs
a terminal, such as `raw` and `script`, and whatever the agent cannot take, goes Ansible's own way.

Stock Ansible logs in for each command. So after anything that may have changed what a login gets, a
real one runs login.sh, and the session is used again only if that gets what the session's own did.
"""

from __future__ import annotations

import contextlib
import functools
import marshal
import os
import re
import select
import shlex
import subprocess
import sysconfig
import threading
from collections import Counter
from importlib.util import MAGIC_NUMBER, cache_from_source, source_hash
from pathlib import Path
from typing import Any

from respray_lab.controller.speedups.ansible_lock import lock_released
from respray_lab.node.session import agent

CHECKED = (12, 14, 15, 16, 17, 18, 19, 20)
PYTHON = "/usr/bin/python3"
PACKAGES = Path(sysconfig.get_path("purelib"))
TIMEOUT = 15
# Python or the loader reads these as it starts, which for the agent is long ago.
READ_AT_START = re.compile(r"PYTHON|LANG|LC_|LD_|HOME=|TZ=")

LOGIN = re.compile(rb"(BECOME-SUCCESS-\w+\n)?respray login\n")
USUAL_BECOME = ("sudo", "sudo", "-H -S -n")
# These modules change nothing on a node.
READ_ONLY = re.compile(r"ansible\.modules\.(stat|slurp|find|ping|getent|service_facts)")

process = os.getpid()
# How many commands may have changed each node's logins. Those under None may have changed any.
changes: Counter[str | None] = Counter()
sessions: dict[Any, Session] = {}
# The nodes where Ansible has logged in otherwise than login_inputs.py assumes.
unwatched: set[str] = set()


def bytecode(sources: set[str]) -> dict[str, bytes]:
    """The toolchain's own. As PEP 552 has it, a node uses each only for the very same source."""
    checked, found = (0b11).to_bytes(4, "little"), {}
    for source in sources:
        compiled = cache_from_source(source)
        with contextlib.suppress(FileNotFoundError):
            header = MAGIC_NUMBER + checked + source_hash((PACKAGES / source).read_bytes())
            found[compiled] = header + (PACKAGES / compiled).read_bytes()[len(header) :]
    return found


class Session:
    def __init__(self, host: str, command: list[bytes], probe: list[bytes]) -> None:
        self.host, self.command, self.probe = host, command, probe
        # What the last login got, and the count of changes when it was tried.
        self.login: bytes | None = None
        self.checked: tuple[int, int] | None = None
        self.trying: subprocess.Popen[bytes] | None = None
        self.ssh: subprocess.Popen[bytes] | None = None
        self.modules: set[str] = set()
        self.sources: set[str] = set()
        self.lock = threading.Lock()

    def try_login(self) -> None:
        """Starts one, unless one has been tried since the last change."""
        now = (changes[self.host], changes[None])
        if now != self.checked:
            if self.trying:
                self.trying.kill()
                self.trying.wait()
            quiet: Any = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            self.checked = now
            self.trying = subprocess.Popen(self.probe, stdout=subprocess.PIPE, **quiet)

    def login_is_clean(self) -> bool:
        """False if a login now fails or prints something, which Ansible must see for itself."""
        self.try_login()
        if self.trying:
            trying, self.trying, login = self.trying, None, None
            with contextlib.suppress(subprocess.TimeoutExpired):
                printed = trying.communicate(timeout=TIMEOUT)[0]
                login = None if trying.returncode else printed
            trying.kill()
            if login != self.login:
                self.close()
            self.login = login
        return bool(self.login and LOGIN.match(self.login))

    def look_ahead(self) -> None:
        """Tries the next login while Ansible prepares the next task, if this session is in use."""
        if not self.trying and self.lock.acquire(blocking=False):
            self.try_login()
            self.lock.release()

    def open(self) -> bool:
        pipe = subprocess.PIPE
        self.ssh = ssh = subprocess.Popen(
            self.command, bufsize=0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        assert ssh.stdout
        self.modules, self.sources = set(), set()
        while select.select([ssh.stdout], [], [], TIMEOUT)[0]:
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

        with lock_released(), self.lock:
            if self.ssh and self.ssh.poll() is not None:
                self.checked, self.ssh = None, None
            if not self.login_is_clean() or not (self.ssh or self.open()):
                self.close()
                return None
            assert self.ssh and self.ssh.stdin and self.ssh.stdout
            if "payload" in request:
                name, without_code = agent.strip_code(request["payload"])
                new = {}
                if name not in self.modules:
                    new = agent.sources(request["payload"], self.sources.__contains__)
                request = {**request, "payload": without_code, "files": new | bytecode(set(new))}
                self.modules.add(name)
                self.sources.update(new)
            request = {**request, "changes": may_change(request)}
            with contextlib.suppress(BrokenPipeError, EOFError):
                agent.send(self.ssh.stdin.fileno(), marshal.dumps(request))
                answer, changed = marshal.loads(agent.receive(self.ssh.stdout.fileno()))
                if changed or (request["changes"] and self.host in unwatched):
                    changes[self.host] += 1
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
        connection.host = host

        def through_ssh(command: str) -> list[bytes]:
            # Let Ansible wrap the command, and catch that in place of running it.
            wrapped: list[str] = []
            connection.exec_command = lambda text, **_: wrapped.append(text) or (0, b"", b"")  # type: ignore[func-returns-value]
            try:
                execute(action, command, sudoable=sudoable)
            finally:
                del connection.exec_command
            ssh = connection.get_option("ssh_executable")
            words: list[bytes] = connection._build_command(ssh, "ssh", host, wrapped[0])
            return words

        # Ansible would append `&& sleep 0`, which starts a program.
        probe = through_ssh(f". {Path(agent.__file__).with_name('login.sh')}; exit")
        is_usual = not how or (how[0], *how[2:]) == USUAL_BECOME
        shares = re.search(rb"ControlMaster=auto.*ControlPersist=[1-9]", b" ".join(probe))
        if not (is_usual and shares and action._play_context.executable == "/bin/sh"):
            unwatched.add(host)
        sessions.setdefault(key, Session(host, through_ssh(f"{python} {agent.__file__}"), probe))
    return sessions[key]


def module_request(command: str, payload: bytes | None) -> tuple[str, dict[str, Any]] | None:
    """Takes `NAME=value ... /usr/bin/python3 [FILE]` apart, if a shell would only unquote it."""
    if re.search(r"[^\w@%+=:,./ -]", re.sub(r"'[^']*'|\"'\"", "", command)):
        return None
    words = shlex.split(command)
    request: dict[str, Any] = {"payload": payload} if payload else {"file": words.pop()}
    if payload and not agent.WRAPPER.search(payload, 0, 400):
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


def may_change(request: dict[str, Any]) -> bool:
    """A shell command that comes to a session is Ansible's own, on its temporary files."""
    if "payload" in request:
        return not READ_ONLY.fullmatch(agent.module_of(request["payload"]))
    return "file" in request and not request["file"].endswith("/AnsiballZ_stat.py")


def counted(method: Any) -> Any:
    @functools.wraps(method)
    def counting(*args: Any, **options: Any) -> Any:
        changes[None] += 1
        return method(*args, **options)

    return counting


def install() -> None:
    from ansible.module_utils.common.text.converters import to_bytes, to_text
    from ansible.plugins.action import ActionBase
    from ansible.plugins.loader import connection_loader

    execute, transfer = ActionBase._low_level_execute_command, ActionBase._transfer_file
    load = connection_loader.get_with_context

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
            try:
                return execute(self, cmd, sudoable=sudoable, in_data=in_data, **options)
            finally:
                changes[None] += 1
        for one in sessions.values():
            if session and one.host == session.host:
                one.look_ahead()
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

    def noting_load(*args: Any, **options: Any) -> Any:
        """A reset, as by `wait_for_connection`, ends the connection that logins share."""
        loaded = load(*args, **options)
        kind = type(loaded.object)
        if "reset" in vars(kind) and not hasattr(kind.reset, "__wrapped__"):
            kind.reset = counted(kind.reset)
        return loaded

    ActionBase._low_level_execute_command, ActionBase._transfer_file = fast_execute, fast_transfer
    connection_loader.get_with_context = noting_load
    # A worker that is a process of its own cannot tell this one what it has run.
    os.register_at_fork(after_in_parent=lambda: changes.update([None]))
