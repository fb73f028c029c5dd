"""A stand-in's command line: the calls that it models, and what becomes of the others."""

from __future__ import annotations

import contextlib
import importlib
import os
import shlex
import sys
import threading
from collections.abc import Callable

from respray_lab.common.download import Download
from respray_lab.common.unmodelled import Unmodelled, record_unmodelled

# A file for each program that has run, as old as its last run.
RAN = "/var/lib/respray/ran"


class Refusal(Exception):
    """The real program would refuse this too, with this text."""


def note_run(what: str) -> None:
    """`what` is a real program's name and the version asked for, or a stand-in's name alone."""
    with contextlib.suppress(OSError), open(f"{RAN}/{what}", "w"):
        pass


class Call:
    def __init__(self, version: str, words: list[str], flags: dict[str, list[str]]) -> None:
        self.version = version
        self.words = words
        self.flags = flags

    @property
    def minor(self) -> int:
        return int(self.version.split(".")[1])

    def value(self, flag: str, default: str = "") -> str:
        return self.flags.get(flag, [default])[-1]

    def values(self, flag: str) -> list[str]:
        return [part for value in self.flags.get(flag, []) for part in value.split(",") if part]

    def has(self, flag: str) -> bool:
        return self.value(flag, "false").lower() != "false"


Handler = Callable[[Call], None]


def unbundle(arg: str, known: dict[str, tuple[str, bool]]) -> list[str]:
    """`-af` is `-a -f`."""
    if len(arg) > 2 and arg[2].isalpha() and arg[:2] in known and not known[arg[:2]][1]:
        return [arg[:2], *unbundle(f"-{arg[2:]}", known)]
    return [arg]


def parse(args: list[str], spec: str) -> tuple[list[str], dict[str, list[str]]] | None:
    """Reads flags as Go's pflag does. In `spec`, `-o|--output=` takes a value and `--all` none."""
    known = {
        alias: (entry.rstrip("=").split("|")[-1], entry.endswith("="))
        for entry in spec.split()
        for alias in entry.rstrip("=").split("|")
    }
    words: list[str] = []
    flags: dict[str, list[str]] = {}
    rest = iter(part for arg in args for part in unbundle(arg, known))
    for arg in rest:
        if not arg.startswith("-") or arg == "-":
            words.append(arg)
            continue
        alias, equals, value = arg.partition("=")
        if alias not in known and arg[:2] in known and known[arg[:2]][1]:
            alias, equals, value = arg[:2], "=", arg[2:]
        if alias not in known:
            return None
        name, takes_value = known[alias]
        given = value if equals else next(rest, None) if takes_value else "true"
        if given is None:
            raise Refusal(f"flag needs an argument: {alias}")
        flags.setdefault(name, []).append(given)
    return words, flags


class Tool:
    def __init__(self, common: str = "", download: Download | None = None) -> None:
        """`common` has the flags of every call. A tool in another's archive has no `download`."""
        self.common, self.download = common, download
        self.commands: dict[str, tuple[str, Handler]] = {}
        self.for_any_call: Handler | None = None

    def any_call(self, handler: Handler) -> Handler:
        """For a daemon whose arguments the real program judges. All of them come as words."""
        self.for_any_call = handler
        return handler

    def command(self, path: str, flags: str = "") -> Callable[[Handler], Handler]:
        """Models the call `path`. If that ends in `...`, more words may follow."""

        def register(handler: Handler) -> Handler:
            self.commands[path] = (flags, handler)
            return handler

        return register

    def run(self, version: str, args: list[str]) -> None:
        for path in sorted(self.commands, key=len, reverse=True):
            flags, handler = self.commands[path]
            names = path.removesuffix("...").split()
            parsed = parse(args, f"{self.common} {flags}")
            if parsed and parsed[0][: len(names)] == names:
                words = parsed[0][len(names) :]
                if path.endswith("...") or not words:
                    handler(Call(version, words, parsed[1]))
                    return
        if not self.for_any_call:
            raise Unmodelled
        self.for_any_call(Call(version, args, {}))


def guarded(what: str, work: Callable[[], None]) -> None:
    """Ends the process with the reason if the work cannot go on, in whichever thread."""

    def give_up(error: BaseException | None) -> None:
        if isinstance(error, Refusal):
            print(error, file=sys.stderr)
        else:
            # A stand-in's own crash says nothing about kubespray either.
            detail = str(error) if isinstance(error, Unmodelled) else repr(error)
            call = what + (f" ({detail})" if detail else "")
            record_unmodelled(f"`{call}`")
            print(f"respray does not model `{call}`", file=sys.stderr)
        sys.stdout.flush()
        os._exit(1)

    threading.excepthook = lambda crash: give_up(crash.exc_value)
    try:
        work()
    except BrokenPipeError:
        sys.exit(141)
    except Exception as error:
        give_up(error)


def main(name: str, version: str, package: str = "tools") -> None:
    """What a downloaded stand-in does when it is run."""

    def work() -> None:
        try:
            module = importlib.import_module(f"{__package__}.{package}.{name.replace('-', '_')}")
        except ModuleNotFoundError:
            raise Unmodelled from None
        note_run(name)
        module.tool.run(version, sys.argv[1:])

    guarded(shlex.join([name, *sys.argv[1:]]), work)
