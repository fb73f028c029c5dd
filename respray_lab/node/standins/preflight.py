"""Prints the flag that keeps kubeadm from judging what it cannot. $1 is the version asked for."""

from __future__ import annotations

import argparse
import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from respray_lab.common import programs
from respray_lab.node.standins import documents
from respray_lab.node.standins.call import Refusal, note_run

# A node has the kernel, the processors and the memory of that machine.
OF_THE_MACHINE = "SystemVerification,NumCPU,Mem"
# A kubeadm knows only the releases of CoreDNS that came before it.
OF_LATER_RELEASES = "CoreDNSUnsupportedPlugins,CoreDNSMigration"


def ignored_in(value: Any) -> Iterator[str]:
    for key, inner in value.items() if isinstance(value, dict) else ():
        if key == "ignorePreflightErrors" and isinstance(inner, list):
            yield from map(str, inner)
        yield from ignored_in(inner)


def flag(args: list[str], is_older: bool = False) -> str:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for name in ("--config", "--kubeconfig", "--v", "-v"):
        parser.add_argument(name, nargs="?")
    parser.add_argument("--ignore-preflight-errors", nargs="?", const="", action="append")
    given, rest = parser.parse_known_args(args)
    words = [word for word in rest if not word.startswith("-")]
    checks = words[:1] in (["init"], ["join"], ["upgrade"]) and "diff" not in words
    if not checks or ("phase" in words and "preflight" not in words):
        return ""
    ignored = ",".join(given.ignore_preflight_errors or []).split(",")
    with contextlib.suppress(Refusal):
        for document in documents.read(given.config) if given.config else []:
            ignored += ignored_in(document)
    # kubeadm refuses any other name beside `all`.
    if "all" in map(str.lower, ignored):
        return ""
    if is_older and words[0] == "upgrade":
        note_run("kubeadm's checks of CoreDNS (too new to be judged)")
        return f"--ignore-preflight-errors={OF_THE_MACHINE},{OF_LATER_RELEASES}"
    return f"--ignore-preflight-errors={OF_THE_MACHINE}"


def main(asked: str, *args: str) -> None:
    print(flag(list(args), is_older=programs.is_of_older_minor("kubeadm", asked)))


if __name__ == "__main__":
    main(*sys.argv[1:])
