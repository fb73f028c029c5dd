"""Copies a task, or all of a host's variables, with less work for each part that cannot change."""

from __future__ import annotations

import copy
import functools
import inspect
import sys
from typing import Any

CHECKED = (12, 14, 15, 16, 17, 18, 19, 20)


def share_texts() -> None:
    """The `template` look-up copies every variable, and would build each marked text anew."""
    from ansible.parsing.yaml.objects import AnsibleUnicode
    from ansible.utils.unsafe_proxy import AnsibleUnsafeText

    for kind in (AnsibleUnicode, AnsibleUnsafeText):
        kind.__deepcopy__ = lambda self, _: self


def copy_fields_directly() -> None:
    """Ansible works out where each of a task's keywords is kept, in every copy of it."""
    from ansible.playbook.attribute import Attribute
    from ansible.playbook.base import FieldAttributeBase, Sentinel

    copy_whole = FieldAttributeBase.copy

    @functools.cache
    def moves(kind: Any) -> list[tuple[str, str]] | None:
        """From where to where each value goes. None if some keyword has a setter of its own."""
        found = []
        for name in kind.fattributes:
            field = inspect.getattr_static(kind, name)
            if getattr(type(field), "__set__", None) is not Attribute.__set__:
                return None
            for target in filter(None, (field.name, field.alias)):
                found.append((sys.intern(f"_{name}"), sys.intern(f"_{target}")))
        return found

    def copy_directly(self: Any) -> Any:
        planned = moves(self.__class__)
        if planned is None:
            return copy_whole(self)
        # With no keywords in sight, Ansible's own method copies only the rest.
        self.fattributes = ()
        try:
            twin = copy_whole(self)
        finally:
            del self.fattributes
        for source, target in planned:
            value = getattr(self, source, Sentinel)
            setattr(twin, target, value if value is Sentinel else copy.copy(value))
        return twin

    FieldAttributeBase.copy = copy_directly


def install() -> None:
    from ansible.release import __version__

    minor = int(__version__.split(".")[1])
    if minor < 19:
        share_texts()
    if minor >= 14:
        copy_fields_directly()
