"""Listing, saving and loading images, for each runtime's client. A saved image is only its name."""

from __future__ import annotations

import gzip
import re

from respray_lab.common.unmodelled import Unmodelled
from respray_lab.node.standins import runtime
from respray_lab.node.standins.call import Refusal


def short_name(image: str) -> str:
    return re.sub(r"^docker\.io/(library/)?|@.*", "", image)


def fill(template: str, **fields: str) -> str:
    """A Go template that only names fields."""
    line = re.sub(r"\{\{\s*\.(\w+)\s*\}\}", lambda found: fields.get(found[1], "{{"), template)
    if "{{" in line or not template:
        raise Unmodelled("this format")
    return line


def show(template: str, names: list[str]) -> None:
    for image in names:
        repository, _, tag = short_name(image).rpartition(":")
        print(fill(template, Repository=repository, Tag=tag))


def save(name: str) -> str:
    image = runtime.full_name(name)
    if image not in runtime.ask("images"):
        raise Refusal(f'image "{image}": not found')
    return image


def load(saved: bytes) -> None:
    name = gzip.decompress(saved) if saved.startswith(b"\x1f\x8b") else saved
    runtime.ask("load", image=name.decode(errors="replace").strip())
