"""A YAML file as Ansible parses it, less the arguments of the tasks that stayed idle.

Ansible evaluates a task's arguments only after its conditions. All else in a skipped task can
still act: its name, `loop`, `register`, `delegate_to` and `vars`. So all else is in the outline.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from typing import Any

import yaml

FREE_FORM = ("command", "shell", "raw", "script")


def parse(text: bytes) -> yaml.Node | None:
    """The root, or None for a file that counts only byte for byte."""
    try:
        root = yaml.compose(text, Loader=yaml.CSafeLoader)
    except yaml.YAMLError:
        return None
    # Ansible tries JSON first, which reads some numbers otherwise.
    if not isinstance(root, yaml.CollectionNode) or root.flow_style:
        return None
    seen: set[int] = set()
    for node in walk(root):
        # An alias could lead into the arguments that are left out.
        if id(node) in seen:
            return None
        seen.add(id(node))
    return root


def walk(node: yaml.Node) -> Iterator[yaml.Node]:
    yield node
    for child in children(node):
        yield from walk(child)


def children(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return [part for pair in node.value for part in pair]
    return node.value if isinstance(node, yaml.SequenceNode) else []


def arguments_of(node: yaml.Node, action: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    keys = [key.value for key, _ in pairs]
    # Ansible checks `args` against the rest as it loads the task.
    if keys.count(action) != 1 or "args" in keys:
        return None
    arguments: yaml.Node = pairs[keys.index(action)][1]
    return arguments if loads_unchecked(arguments, action) else None


def loads_unchecked(arguments: yaml.Node, action: str) -> bool:
    """Whether Ansible takes these as they are, and cannot refuse them in a task that it skips."""
    try:
        value = yaml.constructor.SafeConstructor().construct_document(arguments)
    except (yaml.YAMLError, ValueError):
        return False
    if isinstance(value, str) and action.rpartition(".")[2] in FREE_FORM:
        from ansible.errors import AnsibleError
        from ansible.parsing.splitter import parse_kv

        try:
            return bool(parse_kv(value, check_raw=True))
        except AnsibleError:
            return False
    mappings = (node for node in walk(arguments) if isinstance(node, yaml.MappingNode))
    all_keys = ([str(key.value) for key, _ in node.value] for node in mappings)
    return (
        isinstance(value, dict)
        and all(isinstance(key, str) and not key.startswith("_") for key in value)
        and all(len(set(keys)) == len(keys) for keys in all_keys)
    )


def shape(node: yaml.Node, route: str, idle: dict[str, str]) -> Any:
    left_out = arguments_of(node, idle[route]) if route in idle else None
    if isinstance(node, yaml.ScalarNode):
        return [node.tag, node.value]
    parts = [
        None if child is left_out else shape(child, f"{route}/{at}", idle)
        for at, child in enumerate(children(node))
    ]
    return [node.tag, type(node).__name__, parts]


def routes(node: yaml.Node, route: str = "") -> Iterator[tuple[str, yaml.Node]]:
    yield route, node
    for at, child in enumerate(children(node)):
        yield from routes(child, f"{route}/{at}")


def idle_tasks(text: bytes, actions: dict[int, str]) -> dict[str, str]:
    """From each idle task's line to its route from the root, which no edit of arguments moves."""
    if (root := parse(text)) is None:
        return {}
    found: dict[int, list[str]] = {}
    for route, node in routes(root):
        if isinstance(node, yaml.MappingNode):
            found.setdefault(node.start_mark.line + 1, []).append(route)
    # Where a line starts several mappings, nothing tells which is the task.
    alone = {line: starts[0] for line, starts in found.items() if len(starts) == 1}
    return {alone[line]: action for line, action in actions.items() if line in alone}


def digest(text: bytes, idle: dict[str, str]) -> str | None:
    if (root := parse(text)) is None:
        return None
    return hashlib.sha256(json.dumps(shape(root, "", idle)).encode()).hexdigest()
