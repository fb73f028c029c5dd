"""Lays out one step's inventory and variables, and builds its ansible-playbook command."""

from __future__ import annotations

import base64
import json
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any

import yaml

from respray_lab.common.messages import AT_FILE, PASSWORD_FILE, Mirror, Request
from respray_lab.controller.paths import HOME, TREES

PLUGINS = Path(__file__).parent / "plugins"
COLLECTION = "kubernetes_sigs.kubespray"
# kubespray keeps these beside the inventory. They are no inventories, and outlive a step.
KEPT = ("credentials", "artifacts")


def tree_of(step: Request) -> Path:
    return TREES / step.tree


def entries_under(key: str, scenario: str) -> list[tuple[yaml.Node, yaml.Node]]:
    document = yaml.compose(scenario)
    assert document is not None, "the harness has checked the scenario"
    sections = {name.value: value for name, value in document.value}
    return list(sections[key].value) if isinstance(sections.get(key), yaml.MappingNode) else []


def scenario_vars(scenario: str) -> dict[str, yaml.MappingNode]:
    """Each group's variables as YAML nodes, so that Ansible reads scalars as they were typed."""
    groups = entries_under("vars", scenario)
    return {key.value: value for key, value in groups if isinstance(value, yaml.MappingNode)}


def scenario_mirrors(scenario: str) -> list[Mirror]:
    def lacks(mirror: yaml.Node) -> list[str]:
        lists = mirror.value if isinstance(mirror, yaml.MappingNode) else []
        return [name.value for _, names in lists for name in names.value]

    mirrors = entries_under("mirrors", scenario)
    return [Mirror(url=url.value, lacks=lacks(mirror)) for url, mirror in mirrors]


def write_without(folder: Path, hosts: list[str]) -> Path:
    """Writes an inventory source that adds no host. Ansible reads the group_vars beside it."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    source = folder / "respray.yml"
    source.write_text(json.dumps({"plugin": "respray_without", "hosts": hosts}))
    return source


def write_sample(step: Request, folder: Path, shadowing: set[str]) -> Path:
    """A later source wins for any group but `all`, so the sample gives up the keys set there."""
    source = write_without(folder, [])
    sample = tree_of(step) / "inventory/sample/group_vars"
    if sample.is_dir():
        shutil.copytree(sample, folder / "group_vars", ignore_dangling_symlinks=True)
    for path in folder.glob("group_vars/**/*.yml") if shadowing else ():
        try:
            text = path.read_text()
            document = yaml.compose(text) if any(name in text for name in shadowing) else None
        except (yaml.YAMLError, UnicodeDecodeError, OSError):
            continue  # Ansible will report it, if a host is in that group.
        if isinstance(document, yaml.MappingNode):
            document.value = [pair for pair in document.value if pair[0].value not in shadowing]
            path.write_text(yaml.serialize(document))
    return source


def write_inventory(step: Request, folder: Path) -> list[Path]:
    """Replaces the last step's files, and keeps what kubespray or a shell step has added."""
    written = folder.with_name("inventory.json")
    for name in json.loads(written.read_text()) if written.exists() else []:
        if Path(name).parts[0] not in KEPT:
            (folder / name).unlink(missing_ok=True)
    for name, content in step.files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(base64.b64decode(content))
    written.write_text(json.dumps(list(step.files)))
    return [folder / name for name in step.sources]


def lay_out(step: Request, home: Path) -> list[Path]:
    """Returns the inventory sources, weakest first."""
    groups = scenario_vars(step.scenario)
    sources = write_inventory(step, home / "inventory")
    if step.sample_vars:
        for_all = {key.value for key, _ in groups["all"].value} if "all" in groups else set()
        sources.insert(0, write_sample(step, home / "sample", for_all))
    sources.append(write_without(home / "scenario", step.without))
    (home / "scenario/group_vars").mkdir()
    for group, variables in groups.items():
        (home / f"scenario/group_vars/{group}.yml").write_text(yaml.serialize(variables))
    return sources


def locate(step: Request, word: str, inventory: Path) -> str:
    """Finds a playbook where this commit keeps it, and an @file beside the inventory."""
    attached = re.match(AT_FILE, word) or re.match(PASSWORD_FILE, word)
    if attached and attached[2]:
        path = inventory / attached[2]
        return f"{word[: attached.start(2)]}{path}" if path.is_file() else word
    if not re.fullmatch(r"(\./)?(playbooks/)?[\w-]+\.ya?ml", word):
        return word
    name = Path(word).name
    if step.collection:
        for stem in (Path(name).stem.replace("-", "_"), Path(name).stem):
            if (tree_of(step) / f"playbooks/{stem}.yml").exists():
                return f"{COLLECTION}.{stem}"
        return word
    places = (word, name, f"playbooks/{name}")
    return next((place for place in places if (tree_of(step) / place).exists()), word)


def enter(step: Request, home: Path) -> list[str]:
    """Sets this process up as the user's shell would be, and returns the arguments."""
    sources = lay_out(step, home)
    os.chdir(home if step.collection else tree_of(step))
    environment: dict[str, Any] = {
        "PWD": os.getcwd(),
        "ANSIBLE_INVENTORY_PLUGINS": PLUGINS / "inventory",
        "ANSIBLE_CALLBACK_PLUGINS": PLUGINS / "callback",
    }
    if step.collection:
        environment["ANSIBLE_COLLECTIONS_PATH"] = f"{tree_of(step)}.collections"
    if step.mitogen:
        packages = Path(yaml.__file__).parent.parent
        environment["ANSIBLE_STRATEGY_PLUGINS"] = packages / "ansible_mitogen/plugins/strategy"
        environment["ANSIBLE_STRATEGY"] = "mitogen_linear"
    os.environ.update({name: str(value) for name, value in environment.items()})
    options = [word for source in sources for word in ("-i", str(source))]
    words: list[str] = []
    for word in step.args:
        flag = re.match(PASSWORD_FILE, words[-1]) if words else None
        if flag and not flag[2]:
            word = f"{words.pop()}={word}"
        words.append(word)
    return options + [locate(step, word, home / "inventory") for word in words]


if __name__ == "__main__":
    lay_out(Request(**json.load(sys.stdin)), HOME)
