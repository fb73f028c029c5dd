"""Reading a tree's file and leaving its times alone, which tell what playbooks read and wrote."""

from __future__ import annotations

import os
from pathlib import Path


def read(path: str | Path) -> bytes:
    with open(os.open(path, os.O_RDONLY | os.O_NOATIME), "rb") as file:
        return file.read()
