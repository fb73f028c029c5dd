"""Finds plugins that did not come with Ansible. Any of them may keep state from task to task."""

from __future__ import annotations

import functools
import sys
from pathlib import Path

# The kinds whose code runs in a worker.
KINDS = ("action", "become", "connection", "filter", "lookup", "shell", "test")


@functools.cache
def is_foreign(folder: str, pattern: str) -> bool:
    return not folder.startswith(sys.prefix) and any(Path(folder).glob(pattern))


def exist() -> bool:
    """A role that is loaded later may bring some."""
    from ansible.plugins import loader
    from ansible.utils.collection_loader import AnsibleCollectionConfig

    for kind in KINDS:
        plugins = getattr(loader, f"{kind}_loader")
        if any(is_foreign(str(path), "*.py") for path in plugins._get_paths()):
            return True
    return in_collections(tuple(AnsibleCollectionConfig.collection_paths))


@functools.cache
def in_collections(paths: tuple[str, ...]) -> bool:
    patterns = [f"ansible_collections/*/*/plugins/{kind}/**/*.py" for kind in KINDS]
    return any(is_foreign(str(path), pattern) for path in paths for pattern in patterns)
