"""What the gateway has served that a result must list. A checkpoint keeps these notes."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Literal

NOTES = Path("/var/lib/respray/served.jsonl")
# A placeholder is a stand-in that holds nothing of what the real thing does.
Kind = Literal["real", "stand-in", "placeholder"]


def note(kind: Kind, what: str) -> None:
    with NOTES.open("a") as notes:
        print(json.dumps([kind, what]), file=notes)


def noted(*kinds: Kind) -> list[str]:
    lines = NOTES.read_text().split("\n")[:-1] if NOTES.exists() else []
    return sorted({what for kind, what in map(json.loads, lines) if kind in kinds})
