"""The real programs that the depot holds for this lab, by name and the version asked for."""

from __future__ import annotations

import functools
import json
import re
from pathlib import Path
from typing import TYPE_CHECKING

from respray_lab.common.unmodelled import Unmodelled

# Every call of a stand-in would pay for this import.
if TYPE_CHECKING:
    from respray_lab.common.messages import LabSettings, RealProgram

NUMBER = r"\d+\.\d+(?:\.\d+)?(?:-(?:alpha|beta|rc)[.\d]*)?"
VERSION = f"v?({NUMBER})"


@functools.cache
def lab() -> LabSettings:
    """The settings that this container got at boot."""
    found: LabSettings = json.loads(Path("/run/respray/settings.json").read_text())
    return found


def find(name: str, version: str) -> RealProgram:
    for program in lab()["programs"]:
        if (program["name"], program["asked"]) == (name, version):
            return program
    raise Unmodelled(f"{name} {version}, which no step's variables name")


def is_of_older_minor(name: str, version: str) -> bool:
    """Whether an older minor's program runs in this one's place."""
    program = find(name, version)
    own, asked = ([*map(int, one.split(".")[:2])] for one in (program["version"], version))
    return own < asked


def docker_version(pin: str) -> str:
    """From a package's version, such as `5:28.3.3-1~debian.12`. With none, apt takes the newest."""
    found = re.search(NUMBER, pin)
    return found[0] if found else "28.0.0"


def any_release(name: str) -> list[str]:
    """The command of a real program that a stand-in calls, at the last version asked for."""
    for program in reversed(lab()["programs"]):
        if program["name"] == name:
            return program["command"]
    raise Unmodelled(f"{name}, which no step's variables name")


def of_image(image: str) -> tuple[str, str]:
    """An image's last name and its version, or its tag if that is none."""
    name, _, tag = re.sub("@.*", "", image).rpartition("/")[2].partition(":")
    version = re.match(VERSION, tag)
    return name, version[1] if version else tag
