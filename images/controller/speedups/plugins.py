"""Looks each Jinja filter and test up once, not once for every Templar."""

from __future__ import annotations

from typing import Any

CHECKED = (12, 14, 15, 16, 17, 18)


def install() -> None:
    from ansible.template import JinjaPluginIntercept

    look_up = JinjaPluginIntercept.__getitem__
    known: dict[Any, Any] = {}

    def look_up_once(self: Any, name: str) -> Any:
        loader = self._pluginloader
        # A role that is loaded later may bring a folder of filters.
        key = (name, loader.subdir, len(loader._extra_dirs), self.__dict__.get("_jinja2_native"))
        if key not in known:
            known[key] = look_up(self, name)
        return known[key]

    JinjaPluginIntercept.__getitem__ = look_up_once
