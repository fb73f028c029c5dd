"""Keeps what a template gave, with every variable that it read, and reuses it until one changes.

kubespray's `downloads` is thousands of templates, and most tasks render all of them again.
It learns what a template reads from templates.py, and without that it keeps nothing.
"""

from __future__ import annotations

import operator
from types import SimpleNamespace
from typing import Any

from respray_lab.controller.speedups import purity, templates
from respray_lab.controller.speedups.ansible_lock import this_thread

CHECKED = (12, 14, 15, 16, 17, 18)
# From this version on, Ansible itself renders only the parts of a variable that are used.
NEEDLESS_FROM = 19
ABSENT, KEYS, OPEN, CLOSE = object(), object(), object(), object()
# A template has about one result for each host, or for each item of a loop.
REMEMBERED = 12

# Ansible never changes what it has parsed from YAML, so those can be told apart by identity.
parsed: tuple[type, ...] = ()


class Reading:
    """The variables that one rendering has read so far."""

    __slots__ = ("built", "fixed", "is_pure", "rendered", "variables")

    def __init__(self, variables: Any) -> None:
        self.variables = variables
        # Name to the value, where that cannot change.
        self.fixed: dict[str, Any] = {}
        # Name to the contents, for a list or dict that can.
        self.built: dict[str, list[Any]] = {}
        self.is_pure, self.rendered = True, False

    def read(self, name: str) -> None:
        value = self.variables.get(name, ABSENT)
        if type(value) in (dict, list):
            self.built[name] = contents(value, [])
            self.is_pure = self.is_pure and all(map(is_constant, self.built[name]))
        else:
            self.fixed[name] = value
            self.is_pure = self.is_pure and is_constant(value)

    def include(self, other: Reading) -> None:
        self.is_pure = self.is_pure and other.is_pure
        if self.is_pure:
            self.fixed.update(other.fixed)
            self.built.update(other.built)

    def holds_in(self, variables: Any) -> bool:
        get = variables.get
        for name, then in self.fixed.items():
            now = get(name, ABSENT)
            if now is not then and not same(now, then):
                return False
        for name, items in self.built.items():
            current = contents(get(name), [])
            if len(current) != len(items):
                return False
            if not all(map(operator.is_, current, items)) and not all(map(same, current, items)):
                return False
        return True


def same(one: Any, other: Any) -> bool:
    return one is other or (
        type(one) is type(other) and isinstance(one, (str, int)) and one == other
    )


def is_constant(value: Any) -> bool:
    return value is None or isinstance(value, (str, int, float, *parsed)) or type(value) is object


def contents(value: Any, flat: list[Any]) -> list[Any]:
    kind = type(value)
    if kind is dict:
        flat.append(KEYS)
        flat.extend(value)
        value = value.values()
    elif kind is not list:
        return [*flat, value]
    flat.append(OPEN)
    for item in value:
        if type(item) is dict or type(item) is list:
            contents(item, flat)
        else:
            flat.append(item)
    flat.append(CLOSE)
    return flat


def duplicate(value: Any) -> Any:
    """Templates and tasks may change a list or dict that they are given."""
    if type(value) is dict:
        return {
            key: duplicate(item) if type(item) in (dict, list) else item
            for key, item in value.items()
        }
    if type(value) is list:
        return [duplicate(item) if type(item) in (dict, list) else item for item in value]
    return value


def install() -> None:
    global parsed
    from ansible.parsing.yaml.objects import AnsibleMapping, AnsibleSequence
    from ansible.template import Templar

    parsed = (AnsibleMapping, AnsibleSequence)
    render = Templar.template
    memory: dict[Any, list[tuple[Reading, Any, bool, Any]]] = {}
    under_way: list[Reading] = []
    trusts_parsed = True

    def compiled(traits: purity.Traits) -> None:
        nonlocal trusts_parsed
        # Only through `vars` does a template get the very objects, and so a way to change them.
        if "vars" in traits.names and not getattr(this_thread, "worker", False):
            trusts_parsed = False
        if under_way:
            reading = under_way[-1]
            reading.rendered = True
            reading.is_pure = reading.is_pure and traits.is_pure
            for name in traits.names if reading.is_pure else ():
                reading.read(name)

    def template(self: Any, variable: Any, *args: Any, **options: Any) -> Any:
        is_text = isinstance(variable, str)
        if (
            args
            or not trusts_parsed
            or options.get("overrides")
            or options.get("static_vars")
            or options.get("convert_bare")
        ):
            return render(self, variable, *args, **options)
        if hasattr(variable, "__UNSAFE__"):
            return variable
        if not is_text and not isinstance(variable, parsed):
            return render(self, variable, **options)
        if is_text and "{" not in variable and self.environment.variable_start_string == "{{":
            return (
                variable
                if not variable.startswith("#jinja2:")
                else render(self, variable, **options)
            )

        variables = self._available_variables
        key = (
            variable if is_text else id(variable),
            templates.syntax(self.environment),
            *options.items(),
        )
        entries = memory.setdefault(key, [])
        for reading, result, moves_context, _ in entries:
            if reading.holds_in(variables):
                if under_way:
                    under_way[-1].include(reading)
                if moves_context:
                    # Before 2.13, rendering left its context behind for a later look-up to mark.
                    self.cur_context = SimpleNamespace(unsafe=False)
                return duplicate(result)

        reading, context = Reading(variables), self.cur_context
        under_way.append(reading)
        try:
            result = render(self, variable, **options)
        finally:
            under_way.pop()
            if is_text and not reading.rendered:
                note_shortcut(self, variable, reading)
            if under_way:
                under_way[-1].include(reading)
        if reading.is_pure:
            reading.variables = None
            # The last field keeps the variable alive, so that no other object gets its id.
            entries.insert(
                0, (reading, duplicate(result), self.cur_context is not context, variable)
            )
            del entries[REMEMBERED:]
        return result

    templates.watchers.append(compiled)
    Templar.template = template


def note_shortcut(templar: Any, text: str, reading: Reading) -> None:
    """Ansible answers `{{ name }}` without Jinja for a number, or from a cache of its own."""
    single = templar.SINGLE_VAR.match(text)
    value = reading.variables.get(single[1], ABSENT) if single else ABSENT
    if single and (value is None or isinstance(value, (int, float))):
        reading.read(single[1])
    elif any(marker in text for marker in ("{{", "{%", "{#")):
        reading.is_pure = False
