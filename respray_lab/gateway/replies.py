"""A request for a download, and what it gets."""

from __future__ import annotations

import io
from dataclasses import dataclass, field
from email.message import Message
from pathlib import Path
from typing import IO, NamedTuple


class Request(NamedTuple):
    url: str
    headers: Message


@dataclass
class Reply:
    content: bytes | Path = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)

    def open(self) -> IO[bytes]:
        return (
            self.content.open("rb") if isinstance(self.content, Path) else io.BytesIO(self.content)
        )


NOT_FOUND = Reply(status=404)
