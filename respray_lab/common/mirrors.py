"""Comparing URLs, and what a scenario says that its mirrors lack."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

# Every call of a stand-in would pay for this import.
if TYPE_CHECKING:
    from respray_lab.common.messages import Sources


def place(url: str) -> str:
    """The host, any port and the path, which two spellings of one URL share."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].lower()
    host = host.removesuffix({"http": ":80", "https": ":443"}.get(parts.scheme, ""))
    return host + re.sub("//+", "/", unquote(parts.path)).rstrip("/")


def is_lacking(where: str, sources: Iterable[Sources]) -> bool:
    """`where` is a URL's `place`, or an image's full name."""
    return any(
        where.startswith(place(mirror["url"]) + "/") and fnmatchcase(where, f"*/{end.lstrip('/')}")
        for one in sources
        for mirror in one["mirrors"]
        for end in mirror["lacks"]
    )
