"""A tree that passes for another must show a playbook the same."""

import glob
import json
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from respray_lab.controller.reads import outline, reading
from respray_lab.controller.reads.watch import Watch

PATHS = [
    "a",
    "b",
    "d",
    "d/a",
    "d/b",
    "d/e",
    "d/e/a",
    "link",
    "link/a",
    "d/../b",
    "../tree/a",
    "unseen",
]
LOOKS = [
    lambda path: Path(path).read_text(),
    lambda path: os.read(os.open(path, os.O_RDONLY), 9).hex(),
    lambda path: os.read(os.open("a", os.O_RDONLY, dir_fd=os.open(path, os.O_RDONLY)), 9).hex(),
    os.path.exists,
    os.path.isdir,
    os.path.islink,
    os.path.getsize,
    os.path.realpath,
    lambda path: Path(path).is_file(),
    lambda path: os.access(path, os.X_OK),
    lambda path: os.lstat(path).st_mode,
    lambda path: sorted(os.listdir(path)),
    lambda path: sorted(glob.glob(f"{path}/*/a")),
    lambda path: sorted((top, sorted(files)) for top, _, files in os.walk(path)),
]
EDITS = [
    lambda path: path.write_text("other"),
    lambda path: path.unlink(),
    lambda path: path.mkdir(),
    lambda path: path.chmod(0o755),
    shutil.rmtree,
    lambda path: (path.unlink(missing_ok=True), path.symlink_to("d/e")),
]


def unpack(tree, edit=lambda: None):
    shutil.rmtree(tree.parent, ignore_errors=True)
    (tree / "d/e").mkdir(parents=True)
    for name in ("a", "d/a", "d/e/a", "unseen"):
        (tree / name).write_text(name)
    (tree / "link").symlink_to("d")
    reading.attempt(lambda _: edit(), "")
    tree.with_name(f".tree-{tree.name}").touch()


def watched(tree, work):
    """Runs it in a fork, since a watch lasts as long as its process."""
    answer, answers = os.pipe()
    if not (child := os.fork()):
        try:
            os.chdir(tree)
            watch = Watch(tree)
            watch.start()
            os.write(answers, json.dumps(work(watch)).encode())
        finally:
            os._exit(0)
    os.close(answers)
    os.waitpid(child, 0)
    with open(answer) as file:
        return json.load(file)


@pytest.fixture
def tree(tmp_path):
    unpack(tmp_path / "trees/tree")
    return tmp_path / "trees/tree"


def try_edit(tree, draw):
    looks = [(draw.choice(LOOKS), draw.choice(PATHS[:-1])) for _ in range(3)]
    edit, edited = draw.choice(EDITS), draw.choice(PATHS)

    def look(_):
        return [reading.attempt(*one) for one in looks]

    unpack(tree)
    before, taken = watched(tree, look), reading.take(tree)["Known"]
    unpack(tree, lambda: edit(tree / edited))
    return reading.first_change(taken) is None, watched(tree, look) == before, edited


def test_an_edit_that_passes_changes_nothing_that_was_seen(tree):
    tried = [try_edit(tree, random.Random(seed)) for seed in range(400)]
    assert [seed for seed, (passes, same, _) in enumerate(tried) if passes and not same] == []
    assert all(passes for passes, _, edited in tried if edited == "unseen")
    assert sum(not same for _, same, _ in tried) > 40


@pytest.mark.parametrize(
    ("work", "why"),
    [
        (lambda _: subprocess.call(["true"]), "runs a program"),
        (lambda _: os.system("true"), "runs a program"),
        (lambda watch: watch.see_program(["ssh", "-F", "conf", "a"]), "runs a program"),
        (lambda watch: watch.see_program(["ssh", "-o", "ProxyCommand=x"]), "runs a program"),
        (lambda _: (time.sleep(0.02), Path("new").touch()), "writes into the tree"),
    ],
)
def test_what_cannot_be_followed_is_unknown(tree, work, why):
    watched(tree, work)
    assert why in reading.take(tree)["Unknown"]


def test_a_key_that_ssh_is_given_counts(tree):
    watched(tree, lambda watch: watch.see_program([b"ssh", b"-o", b'IdentityFile="d/a"', b"h"]))
    taken = reading.take(tree)["Known"]
    (tree / "d/a").write_text("other")
    assert reading.first_change(taken) == f"{tree}/d/a"


TASKS = """\
- name: Busy
  file: {path: one}
- name: Idle
  copy:
    dest: two
  when: never
"""


@pytest.mark.parametrize(
    ("old", "new", "passes"),
    [
        ("dest: two", "dest: other\n    mode: 600", True),
        ("- name: Busy", "# A comment.\n- name:   Busy", True),
        ("path: one", "path: other", False),
        ("when: never", "when: always", False),
        ("when: never", "when: never\n  register: skipped", False),
        ("when: never", "when: never\n  args: {}", False),
        ("when: never", "when: never\n- debug:", False),
        ("name: Idle", "name: '{{ lookup(1) }}'", False),
        ("copy:", "cpy:", False),
        ("dest: two", "dest: [", False),
        ("dest: two", "dest: !unknown two", False),
        ("dest: two", "dest: 2020-13-45", False),
        ("dest: two", "dest: a\n    dest: b", False),
        ("dest: two", "_ansible_x: two", False),
        ("dest: two", "text", False),
        ("two\n  when: never", "&it never\n  when: *it", False),
    ],
)
def test_only_an_idle_tasks_arguments_may_differ(old, new, passes):
    idle = outline.idle_tasks(TASKS.encode(), {3: "copy"})
    digests = {outline.digest(text.encode(), idle) for text in (TASKS, TASKS.replace(old, new))}
    assert (len(digests) == 1) == passes


def test_a_task_is_idle_only_if_none_of_its_uses_was_evaluated():
    places = [("a", "/f:1", "copy"), ("b", "/f:1", "copy"), ("c", "/f:5", "file")]
    loaded = [["loaded", *place] for place in [*places, ("d", "/f:9", False)]]
    assert reading.idle_actions([*loaded, ["evaluated", "b"]]) == {"/f": {5: "file"}}
    assert reading.idle_actions(loaded) == {}
