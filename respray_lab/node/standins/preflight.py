"""Prints the flag that keeps kubeadm from judging the machine on which the lab runs."""

from __future__ import annotations

import argparse
import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from respray_lab.node.standins import documents
from respray_lab.node.standins.call import Refusal

# A node has the kernel, the processors and the memory of that machine.
OF_THE_MACHINE = "SystemVerification,NumCPU,Mem"


def ignored_in(value: Any) -> Iterator[str]:
    for key, inner in value.items() if isinstance(value, dict) else ():
        if key == "ignorePreflightErrors" and isinstance(inner, list):
            yield from map(str, inner)
        yield from ignored_in(inner)


def flag(args: list[str]) -> str:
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
    return "" if "all" in map(str.lower, ignored) else f"--ignore-preflight-errors={OF_THE_MACHINE}"


if __name__ == "__main__":
    print(flag(sys.argv[1:]))
