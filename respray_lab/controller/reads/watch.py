"""Notes each path of a tree that this process or a fork of it opens, lists or asks about."""

from __future__ import annotations

import contextlib
import json
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from respray_lab.common.messages import Way

# These pass on no more of a file's status than its kind.
ASKS_KIND = re.compile(r"l?exists|is_?(file|dir|link|symlink)|(_join)?realpath")
STARTS_PROGRAM = {"subprocess.Popen", "os.exec", "os.posix_spawn", "os.spawn", "os.system"}
# Ansible's own, which open only the files that their arguments name.
TRANSPORTS = {"ssh", "sftp", "scp", "sshpass"}
# Python's `platform` and `ctypes` ask these about the system.
SYSTEM_QUERIES = {"uname", "ldconfig"}
# With these, ssh runs a command or follows a file of settings.
LEADS_FURTHER = re.compile(r"^-F|^(-o)?\s*(Proxy|Local|KnownHosts)Command\b", re.IGNORECASE)


def journal_of(tree: Path) -> Path:
    return tree.with_name(f".reads-{tree.name}")


def asks_kind(caller: FrameType) -> bool:
    # pathlib asks through its own methods of these names.
    while caller.f_code.co_name in ("stat", "lstat") and caller.f_back:
        caller = caller.f_back
    return bool(ASKS_KIND.fullmatch(caller.f_code.co_name))


class Watch:
    def __init__(self, tree: Path) -> None:
        # Ansible also looks for a role's folders beside the tree.
        self.trees = str(tree.parent)
        self.journal = os.open(journal_of(tree), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
        self.noted: set[tuple[Any, ...]] = set()
        self.thread = threading.local()

    def note(self, *entry: Any) -> None:
        """A fork ends without flushing, so each entry is written at once."""
        if entry not in self.noted:
            os.write(self.journal, f"{json.dumps(entry)}\n".encode())
            self.noted.add(entry)

    def see(self, way: Way, path: Any, dir_fd: int | None = None) -> None:
        """The path is kept as it was given, so that another tree resolves its links itself."""
        with contextlib.suppress(TypeError, OSError):
            if isinstance(path, int):
                path = os.readlink(f"/proc/self/fd/{path}")
            path = os.fsdecode(path)
            if not path.startswith("/"):
                start = os.getcwd() if dir_fd is None else os.readlink(f"/proc/self/fd/{dir_fd}")
                path = f"{start}/{path}"
            if self.trees[1:] in path:
                forms = (path, os.path.normpath(f"/{path.lstrip('/')}"))
                if any(f"{form}/".startswith(f"{self.trees}/") for form in forms):
                    self.note("saw", way, path)

    @contextlib.contextmanager
    def parsing(self) -> Iterator[None]:
        """What this thread opens meanwhile is only parsed as YAML."""
        self.thread.parses = True
        try:
            yield
        finally:
            self.thread.parses = False

    def see_program(self, arguments: Any) -> None:
        words = arguments if isinstance(arguments, (list, tuple)) else [arguments]
        program, *rest = map(os.fsdecode, words)
        name = os.path.basename(program)
        if name in TRANSPORTS and not any(map(LEADS_FURTHER.match, rest)):
            for word in rest:
                # A look at a path that is missing counts too. A remote command is no path.
                if path := re.fullmatch(r"""(?:-i|.*?=)?["']?([^\s"']{1,255})["']?""", word):
                    self.see("content", path[1])
        elif name not in SYSTEM_QUERIES:
            self.note("unknown", "it runs a program on the controller")

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            if not isinstance(arguments[0], int):
                way: Way = "yaml" if getattr(self.thread, "parses", False) else "content"
                self.see(way, arguments[0])
        elif event in ("os.listdir", "os.scandir"):
            self.see("names", "." if arguments[0] is None else arguments[0])
        elif event in STARTS_PROGRAM:
            self.see_program(arguments[1] if event != "os.system" else "sh")

    def watched(self, ask: Callable[..., Any]) -> Callable[..., Any]:
        tells_more = ask.__name__ not in ("access", "readlink")

        def asked(path: Any, *arguments: Any, **options: Any) -> Any:
            if not isinstance(path, int):
                is_whole = tells_more and not asks_kind(sys._getframe(1))
                self.see("content" if is_whole else "kind", path, options.get("dir_fd"))
            return ask(path, *arguments, **options)

        for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            able.update([asked] if ask in able else [])
        return asked

    def start(self) -> None:
        # Python audits no call that only asks about a path, nor the folder that `open` starts from.
        for name in ("stat", "lstat", "access", "readlink", "open"):
            setattr(os, name, self.watched(getattr(os, name)))
        sys.addaudithook(self.hear)
