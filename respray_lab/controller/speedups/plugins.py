"""Looks each Jinja filter, test and vars plugin up once, not once for every task."""

from __future__ import annotations

from typing import Any

CHECKED = (12, 14, 15, 16, 17, 18)
# From this version on, Ansible keeps them itself.
NEEDLESS_FROM = 19


def list_vars_plugins_once() -> None:
    """Before 2.16, Ansible searches its folders for them several times in each task."""
    from ansible.plugins.loader import vars_loader

    search = vars_loader.all
    known: dict[int, list[Any]] = {}

    def search_once(*args: Any, **options: Any) -> Any:
        if args or options:
            return search(*args, **options)
        folders = len(vars_loader._extra_dirs)
        if folders not in known:
            known[folders] = list(search())
        return iter(known[folders])

    vars_loader.all = search_once


def install() -> None:
    from ansible.template import JinjaPluginIntercept

    list_vars_plugins_once()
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
