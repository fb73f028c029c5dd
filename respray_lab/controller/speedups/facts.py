"""Cleans and wraps a host's facts when they change, not for every task."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

CHECKED = (12, 14, 15, 16, 17, 18)
REMEMBERED = 1000


def once_for_each_state(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Ansible replaces a fact as a whole, so the top level of the mapping shows any change."""
    known: dict[int, tuple[list[Any], Any, Any]] = {}

    def remembering(facts: Any) -> Any:
        if type(facts) is not dict or not facts:
            return function(facts)
        state = [*facts, *facts.values()]
        before = known.get(id(facts))
        if (
            not before
            or len(before[0]) != len(state)
            or not all(map(operator.is_, before[0], state))
        ):
            if len(known) > REMEMBERED:
                known.clear()
            before = known[id(facts)] = (state, function(facts), facts)
        return before[1]

    return remembering


def install() -> None:
    from ansible.vars import manager

    namespaced = once_for_each_state(manager.namespace_facts)
    # Interpreter discovery adds its finding to the task's own ansible_facts.
    manager.namespace_facts = lambda facts: {
        "ansible_facts": dict(namespaced(facts)["ansible_facts"])
    }
    manager.wrap_var = once_for_each_state(manager.wrap_var)
    manager.clean_facts = once_for_each_state(manager.clean_facts)
