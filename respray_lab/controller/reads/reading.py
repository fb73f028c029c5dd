"""`reading.py take TREE` prints what the playbook saw of that tree.

`reading.py check` gets that on stdin, and prints the first path that now looks otherwise.
"""

from __future__ import annotations

import hashlib
import json
import os
import stat
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from respray_lab.common.messages import Reading, ReadingAnswer, Sight, Way
from respray_lab.controller import unnoticed
from respray_lab.controller.paths import TREES
from respray_lab.controller.reads import outline
from respray_lab.controller.reads.watch import journal_of


def attempt(look: Callable[[str], Any], path: str) -> Any:
    try:
        return look(path)
    except (OSError, ValueError) as error:
        return type(error).__name__


def kind(path: str) -> list[Any]:
    modes = [lambda one: os.lstat(one).st_mode, lambda one: os.stat(one).st_mode]
    return [attempt(look, path) for look in (*modes, os.readlink)]


def names(path: str) -> list[Any]:
    return [(name, kind(f"{path}/{name}")) for name in sorted(os.listdir(path))]


def content(path: str) -> str:
    is_file = stat.S_ISREG(os.stat(path).st_mode)
    return hashlib.sha256(unnoticed.read(path)).hexdigest() if is_file else ""


def look_at(path: str, way: Way) -> str:
    seen = [kind(path), way != "kind" and attempt(names if way == "names" else content, path)]
    return hashlib.sha256(json.dumps(seen).encode()).hexdigest()[:32]


def outline_of(path: str, idle: dict[str, str]) -> str | None:
    try:
        found = outline.digest(unnoticed.read(path), idle)
    except OSError:
        return None
    return found and f"{found} {kind(path)}"


def idle_actions(entries: list[list[Any]]) -> dict[str, dict[int, str]]:
    """For each file, the action of each task that was loaded and never evaluated, by its line."""
    evaluated = {entry[1] for entry in entries if entry[0] == "evaluated"}
    idle: dict[str, dict[int, str]] = {}
    busy = set()
    for _, task, place, action in (entry for entry in entries if entry[0] == "loaded"):
        path, _, line = place.rpartition(":")
        if line.isdigit():
            path = os.path.realpath(path)
            idle.setdefault(path, {})[int(line)] = action
            busy.update([(path, int(line))] if task in evaluated or not action else [])
    for path, number in busy:
        del idle[path][number]
    return idle if evaluated else {}


def was_written(listing: Path) -> bool:
    """unpack.sh has left this list of a tree's files."""
    tree, unpacked = (
        listing.with_name(listing.name.removeprefix(".tree-")),
        listing.stat().st_mtime_ns,
    )
    return any(path.lstat().st_ctime_ns > unpacked for path in [tree, *tree.rglob("*")])


def take(tree: Path) -> ReadingAnswer:
    if not journal_of(tree).exists():
        return {"Unknown": "its version of Ansible cannot be watched"}
    entries = [json.loads(line) for line in journal_of(tree).read_text().splitlines()]
    if why := next((entry[1] for entry in entries if entry[0] == "unknown"), None):
        return {"Unknown": why}
    if any(map(was_written, tree.parent.glob(".tree-*"))):
        return {"Unknown": "it writes into the tree"}
    seen = sorted({(entry[1], entry[2]) for entry in entries if entry[0] == "saw"})
    texts = (Path(path).read_bytes() for _, path in seen if os.path.isfile(path))
    # A task that fails in its condition gives its arguments to this variable as they are.
    actions = {} if any(b"ansible_failed_task" in text for text in texts) else idle_actions(entries)
    sights: list[Sight] = []
    for way, path in seen:
        sight = Sight(path=path, way=way, digest=look_at(path, way), idle={}, outline=None)
        if way == "yaml" and os.path.isfile(path):
            lines = actions.get(os.path.realpath(path), {})
            sight["idle"] = outline.idle_tasks(Path(path).read_bytes(), lines) if lines else {}
            sight["outline"] = outline_of(path, sight["idle"])
        sights.append(sight)
    return {"Known": {"sights": sights}}


def first_change(reading: Reading) -> str | None:
    def holds(sight: Sight) -> bool:
        path, then = sight["path"], sight["outline"]
        is_same = look_at(path, sight["way"]) == sight["digest"]
        return is_same or (then is not None and outline_of(path, sight["idle"]) == then)

    return next((sight["path"] for sight in reading["sights"] if not holds(sight)), None)


if __name__ == "__main__":
    if sys.argv[1] == "take":
        json.dump(take(TREES / sys.argv[2]), sys.stdout)
    else:
        json.dump(first_change(json.load(sys.stdin)), sys.stdout)
