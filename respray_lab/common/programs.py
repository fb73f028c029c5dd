"""The real programs that the depot holds for this lab, by name and the version asked for."""

from __future__ import annotations

import functools
import json
import re
from pathlib import Path
from typing import Any

from respray_lab.common.unmodelled import Unmodelled

NUMBER = r"\d+\.\d+(?:\.\d+)?(?:-(?:alpha|beta|rc)[.\d]*)?"
VERSION = f"v?({NUMBER})"
Program = dict[str, Any]


@functools.cache
def lab() -> dict[str, Any]:
    """`LabSettings` of harness/lab/mod.rs, as this container got it at boot."""
    found: dict[str, Any] = json.loads(Path("/run/respray/settings.json").read_text())
    return found


def find(name: str, version: str) -> Program:
    for program in lab()["programs"]:
        if (program["name"], program["asked"]) == (name, version):
            found: Program = program
            return found
    raise Unmodelled(f"{name} {version}, which no step's variables name")


def of_image(image: str) -> tuple[str, str]:
    """An image's last name and its version, or its tag if that is none."""
    name, _, tag = re.sub("@.*", "", image).rpartition("/")[2].partition(":")
    version = re.match(VERSION, tag)
    return name, version[1] if version else tag
