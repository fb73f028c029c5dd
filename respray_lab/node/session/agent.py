"""Runs on a node, at the far end of a session: forks a warm Python for each module."""

from __future__ import annotations

import ast
import atexit
import base64
import contextlib
import gc
import glob
import importlib
import importlib.util
import io
import marshal
import os
import re
import runpy
import select
import selectors
import shutil
import site
import sys
import tempfile
import threading
import zipfile
from collections.abc import Callable
from typing import Any

READY = b"respray agent ready\n"
WRAPPER = re.compile(rb"_ANSIBALLZ_WRAPPER = True")
MODULE = re.compile(rb"(?:runpy\.run_module\(mod_name|\nmodule_fqn)='([\w.]+)'")
# From ansible-core 2.19, the wrapper ends in a call that has each of its arguments on a line.
NEWER = b"\nzip_data="
OLDER_NAMES = {b"zip_data": b"ZIPDATA", b"params": b"ANSIBALLZ_PARAMS"}
LOADER = "ansible.module_utils._internal._ansiballz._loader"
# What the C library reads for a process that starts. Python's own reads are watched as they happen.
READ_BY_LIBC = ("/etc/localtime", "/etc/ld.so.cache", "/etc/ld.so.preload", "/etc/nsswitch.conf")
BASIC = "ansible.module_utils.basic"

# The next module is likely to import what the last one did, so these are imported before a fork.
to_preload = [BASIC]


class FilesRead:
    """All that this warm Python has read. A new one differs only if some of that has changed."""

    def __init__(self, library: str) -> None:
        self.library, self.machine, self.watching = library, os.uname(), False
        self.files: dict[str, Any] = {}
        folders = [*sys.path, *site.getsitepackages(), site.getusersitepackages()]
        # A folder changes when a module appears in it, whose import may have failed before.
        for folder in folders:
            for path in (folder, *glob.glob(f"{folder}/*.pth")):
                self.note(path)
        loaded = [getattr(module, "__file__", None) for module in sys.modules.values()]
        for path in (sys.executable, *READ_BY_LIBC, *filter(None, loaded)):
            self.note(path)
        sys.addaudithook(self.on_audit_event)

    @staticmethod
    def state(path: str) -> tuple[int, int] | None:
        try:
            found = os.stat(path)
        except OSError:
            return None
        return found.st_ino, found.st_ctime_ns

    def note(self, path: str) -> None:
        # Python writes bytecode as it imports, and the source stands for that.
        if "__pycache__" in path:
            with contextlib.suppress(ValueError):
                self.note(importlib.util.source_from_cache(path))
        elif not path.startswith((self.library, "/proc/", "/dev/")) and path not in self.files:
            self.files[path] = self.state(path)

    def on_audit_event(self, event: str, args: tuple[Any, ...]) -> None:
        if self.watching and event in ("open", "os.listdir") and isinstance(args[0], str):
            self.note(args[0])

    def load(self, module: str) -> None:
        self.watching = True
        with contextlib.suppress(Exception):
            importlib.import_module(module)
        self.watching = False

    def are_unchanged(self) -> bool:
        unchanged = all(self.state(path) == then for path, then in self.files.items())
        return unchanged and os.uname() == self.machine


def send(channel: int, message: bytes) -> None:
    rest = memoryview(len(message).to_bytes(8, "big") + message)
    while rest:
        rest = rest[os.write(channel, rest) :]


def receive(channel: int) -> bytes:
    def exactly(count: int) -> bytes:
        data = bytearray()
        while len(data) < count:
            chunk = os.read(channel, count - len(data))
            if not chunk:
                raise EOFError
            data += chunk
        return bytes(data)

    return exactly(int.from_bytes(exactly(8), "big"))


def span(payload: bytes, name: bytes) -> slice:
    """Where the wrapper's one-line value for `name` stands."""
    newer = NEWER in payload
    lead = b"\n" + name + b"=" if newer else b"\n    " + OLDER_NAMES[name] + b" = "
    start = payload.rindex(lead) + len(lead)
    return slice(start, payload.index(b"\n", start) - newer)


def value(payload: bytes, name: bytes) -> Any:
    return ast.literal_eval(payload[span(payload, name)].decode())


def module_of(payload: bytes) -> str:
    found = MODULE.search(payload)
    return found[1].decode() if found else ""


def sources(payload: bytes, known: Callable[[str], bool]) -> dict[str, bytes]:
    """The module and its module_utils, less those that are known."""
    packed = payload[span(payload, b"zip_data")].strip(b"'\"")
    code = zipfile.ZipFile(io.BytesIO(base64.b64decode(packed)))
    return {path: code.read(path) for path in code.namelist() if not known(path)}


def strip_code(payload: bytes) -> tuple[str, bytes]:
    """The module's name, and the payload without its code."""
    code = span(payload, b"zip_data")
    rest = payload[: code.start] + b"''" + payload[code.stop :]
    return module_of(rest), rest


def in_child(work: Callable[[], None]) -> tuple[int, bytes, bytes, bytes]:
    """Returns the exit status, stdout, stderr, and what the child wrote to descriptor 3."""
    pipes = [os.pipe() for _ in range(4)]
    child = os.fork()
    if child == 0:
        for number, end in enumerate([pipes[0][0], *(pipe[1] for pipe in pipes[1:])]):
            os.dup2(end, number, inheritable=number < 3)
        os.closerange(4, 64)
        try:
            work()
        finally:
            os._exit(1)
    for end in (*pipes[0], *(pipe[1] for pipe in pipes[1:])):
        os.close(end)
    streams = {pipe[0]: bytearray() for pipe in pipes[1:]}
    waiting = list(streams)
    while waiting[:1] and waiting != [pipes[3][0]]:
        for end in select.select(waiting, [], [])[0]:
            chunk = os.read(end, 1 << 16)
            streams[end] += chunk
            if not chunk:
                waiting.remove(end)
    for end in streams:
        os.close(end)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    out, err, note = map(bytes, streams.values())
    return (status if status >= 0 else 128 - status), out, err, note


def end_as_python_does() -> None:
    """The warm Python's own objects are frozen, so this takes only those of the module."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    for one in gc.get_objects():
        if isinstance(one, (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)):
            with contextlib.suppress(OSError, ValueError):
                one.flush()
    gc.collect()


def skip_waits_for_nothing(kind: Any) -> None:
    """If a program ends between two polls, Ansible waits 1 s for pipes that it has closed."""
    wait = kind.select

    def shorter_wait(self: Any, timeout: float | None = None) -> Any:
        is_over = not self.get_map() and sys._getframe(1).f_code.co_name == "run_command"
        return wait(self, 0 if is_over else timeout)

    kind.select = shorter_wait


def start_module(name: str, wrapper: bytes, library: str) -> None:
    parameters = value(wrapper, b"params").encode()
    if NEWER in wrapper:
        importlib.import_module(LOADER).run_module(
            json_params=parameters,
            profile=value(wrapper, b"profile"),
            module_fqn=name,
            modlib_path=library,
            extensions={},
        )
    else:
        vars(importlib.import_module(BASIC))["_ANSIBLE_ARGS"] = parameters
        runpy.run_module(name, {"_module_fqn": name, "_modlib_path": library}, "__main__", True)
        print('{"msg": "New-style module did not handle its own exit", "failed": true}')


def execute_module(name: str, wrapper: bytes, environment: dict[str, str], library: str) -> None:
    """What Ansible's wrapper does once it has unpacked the module."""
    gc.freeze()
    os.environ.update(environment)
    loaded, status = set(sys.modules), 1
    sys.argv = [""]
    try:
        try:
            start_module(name, wrapper, library)
        except Exception as error:
            # The file module reports its failures through a hook of its own.
            sys.excepthook(type(error), error, error.__traceback__)
    except SystemExit as end:
        if isinstance(end.code, str):
            print(end.code, file=sys.stderr)
        else:
            status = end.code or 0
    end_as_python_does()
    standard = os.path.dirname(os.__file__)
    for new in set(sys.modules) - loaded:
        # Other packages, such as apt's, read the machine's state as they are imported.
        path = getattr(sys.modules[new], "__file__", None) or ""
        if path.startswith((standard, f"{library}/ansible/module_utils/")):
            with contextlib.suppress(OSError):
                os.write(3, f"{new} ".encode())
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def asks_for_more(wrapper: bytes) -> bool:
    """A limit on open files, a debugger or coverage, which only Ansible's own wrapper sets up."""
    if NEWER in wrapper:
        return bool(value(wrapper, b"rlimit_nofile") or value(wrapper, b"extensions"))
    return b"setrlimit" in wrapper


def run_module(request: dict[str, Any], files_read: FilesRead) -> tuple[int, bytes, bytes] | None:
    if not files_read.are_unchanged():
        return None
    library, payload, files = files_read.library, request.get("payload"), request.get("files", {})
    if not payload:
        with open(request["file"], "rb") as file:
            payload = file.read()
        files = sources(payload, lambda path: os.path.exists(f"{library}/{path}"))
    name, rest = strip_code(payload)
    if asks_for_more(rest):
        return None
    for path, content in files.items():
        os.makedirs(os.path.dirname(f"{library}/{path}"), exist_ok=True)
        with open(f"{library}/{path}", "wb") as new:
            new.write(content)
    if files:
        importlib.invalidate_caches()
    for module in to_preload:
        files_read.load(module)
    status, out, err, imported = in_child(
        lambda: execute_module(name, rest, request["environment"], library)
    )
    to_preload[:] = sorted(imported.decode().split())
    return status, out, err


def answer(request: dict[str, Any], files_read: FilesRead) -> Any:
    if "shell" in request:
        return in_child(lambda: os.execv("/bin/sh", ["/bin/sh", "-c", request["shell"]]))[:3]
    if "put" in request:
        with open(
            os.open(request["put"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, request["mode"]), "wb"
        ) as file:
            file.write(request["content"])
        return True
    return run_module(request, files_read)


def main() -> None:
    gc.disable()
    for kind in (selectors.PollSelector, selectors.EpollSelector):
        skip_waits_for_nothing(kind)
    # A child reports its imports on descriptor 3, so no pipe may get that number.
    os.open(os.devnull, os.O_RDONLY)
    # It is run and not imported, so that Ansible's modules do not find it in sys.modules.
    inputs = runpy.run_path(f"{sys.path[0]}/login_inputs.py")["LoginInputs"]()
    library = sys.path[0] = tempfile.mkdtemp(prefix="ansible-modules-", dir="/run/respray/agents")
    files_read = FilesRead(library)
    os.write(1, READY)
    try:
        while True:
            request, reply = marshal.loads(receive(0)), None
            with contextlib.suppress(OSError):
                reply = answer(request, files_read)
            send(1, marshal.dumps((reply, request.get("changes") and inputs.may_have_changed())))
    except (EOFError, BrokenPipeError):
        shutil.rmtree(library, ignore_errors=True)


if __name__ == "__main__":
    main()
