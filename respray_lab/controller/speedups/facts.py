"""Cleans and wraps a host's facts when they change, not for every task."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

CHECKED = (12, 14, 15, 16, 17, 18, 19, 20)
REMEMBERED = 1000


def once_for_each_state(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Ansible replaces a fact as a whole, so the top level of the mapping shows any change."""
    known: dict[int, tuple[list[Any], Any]] = {}

    def remembering(facts: Any) -> Any:
        if type(facts) is not dict or not facts:
            return function(facts)
        state = [*facts, *facts.values()]
        key = hash(tuple(map(id, facts.values())))
        before = known.get(key)
        if (
            not before
            or len(before[0]) != len(state)
            or not all(map(operator.is_, before[0], state))
        ):
            if len(known) > REMEMBERED:
                known.clear()
            before = known[key] = (state, function(facts))
        return before[1]

    return remembering


def decode_once() -> None:
    """From 2.19, the cache keeps a host's facts as JSON, and parses that for every task."""
    from ansible._internal._plugins._cache import PluginInterposer

    decode = PluginInterposer._decode
    parsed = functools.lru_cache(REMEMBERED)(lambda self, items: decode(self, dict(items)))
    PluginInterposer._decode = lambda self, value: dict(parsed(self, tuple(value.items())))


def install() -> None:
    from ansible.vars import manager

    namespaced = once_for_each_state(manager.namespace_facts)
    # Interpreter discovery adds its finding to the task's own ansible_facts.
    manager.namespace_facts = lambda facts: {
        "ansible_facts": dict(namespaced(facts)["ansible_facts"])
    }
    if hasattr(manager, "wrap_var"):
        manager.wrap_var = once_for_each_state(manager.wrap_var)
    else:
        decode_once()
    manager.clean_facts = once_for_each_state(manager.clean_facts)
