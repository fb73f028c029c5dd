"""Finds the imports of each module_utils file once, not once for every module that uses it."""

from __future__ import annotations

import functools
from typing import Any

CHECKED = (12, 14, 15, 16, 17, 18)


def install() -> None:
    from ansible.executor import module_common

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
