"""One module for each stand-in. Its `tool` says where it is downloaded and which calls it models.

The gateway and the docs find the modules here, so a new one is registered nowhere else.
"""

from __future__ import annotations

import importlib

from respray_lab.node.standins.call import Tool


def by_name() -> dict[str, Tool]:
    # Each run of a stand-in imports this package, and should not wait for pkgutil.
    import pkgutil

    return {
        module.name.replace("_", "-"): importlib.import_module(f"{__name__}.{module.name}").tool
        for module in pkgutil.iter_modules(__path__)
    }
