"""Finds each module_utils file and its imports once, not once for every module that uses it."""

from __future__ import annotations

import functools
from typing import Any

CHECKED = (12, 14, 15, 16, 17, 18, 19, 20)


def locate_files_once() -> None:
    from ansible.executor.module_common import LegacyModuleUtilLocator

    locate = LegacyModuleUtilLocator.__init__
    known: dict[str, Any] = {}

    def locate_once(self: Any, *args: Any, **options: Any) -> None:
        # The folders to search are among the arguments, and a role may add one.
        key = repr((args, options))
        if key not in known:
            locate(self, *args, **options)
            known[key] = self
        vars(self).update(vars(known[key]))

    LegacyModuleUtilLocator.__init__ = locate_once


def install() -> None:
    from ansible.executor import module_common

    locate_files_once()
    find = module_common.ModuleDepFinder.__init__
    known: dict[Any, Any] = {}

    def find_once(self: Any, *args: Any) -> None:
        if args not in known:
            find(self, *args)
            known[args] = self
        self.submodules = known[args].submodules
        self.optional_imports = known[args].optional_imports

    # The same source then gives the same tree, which is one of the finder's arguments.
    module_common.compile = functools.cache(compile)
    module_common.ModuleDepFinder.__init__ = find_once
