"""Makes Ansible faster without changing any result. See docs/speed.md.

Each speed-up is one module with an `install()`, and with `CHECKED`: the minor versions of
ansible-core on which the comparison with stock Ansible has passed. On any other it stays off.
"""

from __future__ import annotations

import importlib

NAMES = (
    *("threads", "sessions", "templates", "memo", "plugins"),
    *("facts", "imports", "copies", "polls"),
)


def install(version: str, off: list[str]) -> tuple[list[str], list[str]]:
    """Returns the speed-ups in use, and those that were not checked on this version."""
    minor = int(version.split(".")[1])
    used, unchecked = [], []
    for name in (name for name in NAMES if name not in off):
        module = importlib.import_module(f"{__name__}.{name}")
        if minor >= getattr(module, "NEEDLESS_FROM", minor + 1):
            continue
        if minor in module.CHECKED:
            module.install()
            used.append(name)
        else:
            unchecked.append(name)
    return used, unchecked
