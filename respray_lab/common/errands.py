"""What the gateway asks of the courier, which has a network and writes to the depot."""

from __future__ import annotations

import hashlib
import json
import time
from pathlib import Path
from typing import Literal, NamedTuple

ANSWERS = "answers"
# Each distribution's archives, as its nodes name them. The courier fetches packages from no other.
ARCHIVES = (
    *("deb.debian.org/debian", "deb.debian.org/debian-security"),
    *("archive.ubuntu.com/ubuntu", "security.ubuntu.com/ubuntu", "ports.ubuntu.com/ubuntu-ports"),
    *("dl.rockylinux.org/pub/rocky", "repo.almalinux.org/almalinux"),
)


class Errand(NamedTuple):
    """`url` is a chart's repository, or a file's address, or an archive and a path within it."""

    kind: Literal["archive", "file", "program", "chart"]
    url: str
    checksum: str = ""
    name: str = ""
    version: str = ""

    def answer_in(self, depot: Path) -> Path:
        return depot / ANSWERS / hashlib.sha256(json.dumps(self).encode()).hexdigest()


class Answer(NamedTuple):
    status: Literal["found", "lacking", "refused", "out-of-reach"]
    # Where it is from, or else why there is none.
    detail: str
    path: str = ""
    # The time after which it is asked for again. With 0, it never is.
    expires: float = 0

    @property
    def is_current(self) -> bool:
        has_file = self.status != "found" or Path(self.path).is_file()
        return has_file and (not self.expires or time.time() < self.expires)


def last_answer(errand: Errand, depot: Path) -> Answer | None:
    try:
        return Answer(*json.loads(errand.answer_in(depot).read_text()))
    except (OSError, ValueError):
        return None
