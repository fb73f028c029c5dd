"""Files by their SHA-256, and a note for each thing that has been fetched or made."""

from __future__ import annotations

import fcntl
import hashlib
import http.client
import io
import json
import shutil
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

from respray_lab.common.errands import ANSWERS

MAX_BYTES = 2 << 30
# Seconds, for a server that asks for fewer requests.
LONGEST_WAIT = 60

# What is made from packages is made again when the code that makes it has changed.
SOURCES = [Path(__file__).parents[1] / folder for folder in ("common", "depot")]
CODE_VERSION = hashlib.sha256(
    b"".join(path.read_bytes() for folder in SOURCES for path in sorted(folder.glob("*.*")))
).hexdigest()


class Lacking(Exception):
    """The source answers, and cannot give this."""


class Missing(Lacking):
    """The source says that it has no such thing."""


class OutOfReach(Exception):
    """The source does not answer."""


@dataclass
class Item:
    digest: str
    # For the result: what this really is.
    origin: str = ""
    stand_in: bool = False


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class NoDowngrade(urllib.request.HTTPRedirectHandler):
    """A redirect from a public host must not lead to a plain service on this machine's network."""

    def redirect_request(self, request: Any, *rest: Any) -> Any:
        if not rest[-1].startswith(("https://", f"{request.type}://")):
            raise Lacking(f"{request.full_url} leads to {rest[-1]}, which is not HTTPS")
        return super().redirect_request(request, *rest)


def get(url: str, headers: dict[str, str] | None = None, tries: int = 5) -> IO[bytes]:
    """A 401 is raised as it is, since it says where to get a token."""
    request = urllib.request.Request(url)
    for name, value in (headers or {}).items():
        # A redirect may lead to another party's storage, which must not get the token.
        add = request.add_unredirected_header if name == "Authorization" else request.add_header
        add(name, value)
    try:
        response: IO[bytes] = urllib.request.build_opener(NoDowngrade).open(request, timeout=20)
    except urllib.error.HTTPError as error:
        if error.code == 401:
            raise
        if error.code == 429 and tries > 1:
            asked = error.headers.get("Retry-After", "")
            time.sleep(min(int(asked) if asked.isdigit() else 2 ** (5 - tries), LONGEST_WAIT))
            return get(url, headers, tries - 1)
        raise (Missing if error.code == 404 else OutOfReach)(f"{url}: {error}") from None
    except (OSError, http.client.HTTPException) as error:
        raise OutOfReach(f"{url}: {error}") from None
    return response


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        # The size of each file that the item under way consists of.
        self.sizes: dict[str, int] = {}
        for folder in ("blobs", "notes", "trees", "orders", ANSWERS):
            (root / folder).mkdir(exist_ok=True)

    def path(self, digest: str) -> Path:
        return self.root / "blobs" / digest

    def add(self, content: IO[bytes] | bytes, name: str = "", checksum: str = "") -> str:
        """Keeps nothing unless it matches `checksum`: hex, with `sha512:` or the like before it."""
        stream = io.BytesIO(content) if isinstance(content, bytes) else content
        kind, _, expected = checksum.rpartition(":")
        own, asked, size = hashlib.sha256(), hashlib.new(kind or "sha256"), 0
        with stream, tempfile.TemporaryDirectory(dir=self.root) as scratch:
            draft = Path(scratch, "draft")
            with draft.open("wb") as file:
                while chunk := stream.read(8 << 20):
                    own.update(chunk)
                    asked.update(chunk)
                    size += file.write(chunk)
                    if size > MAX_BYTES:
                        raise Lacking(f"{name} is over {MAX_BYTES >> 30} GB")
                    if name:
                        say(f"{name}: {size >> 20} MB")
            if getattr(stream, "length", None):
                raise OutOfReach(f"{name}: the download was cut short")
            if expected and asked.hexdigest() != expected.lower():
                raise Lacking(f"{name} has the checksum {asked.hexdigest()}, not {expected}")
            draft.rename(self.path(own.hexdigest()))
        self.sizes[own.hexdigest()] = size
        return own.hexdigest()

    def once(self, key: object, make: Callable[[], Item]) -> Item:
        """Makes the item unless it is here and whole. Of two processes, one waits."""
        note = self.root / "notes" / hashlib.sha256(repr(key).encode()).hexdigest()
        outer, self.sizes = self.sizes, {}
        with note.open("a+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            item = self.read_note(note)
            if not item:
                item = make()
                note.write_text(json.dumps({"item": asdict(item), "sizes": self.sizes}))
        self.sizes = outer
        return item

    def tree(self, key: object, fill: Callable[[Path], None]) -> Path:
        """A folder that is filled once, and appears only when it is whole."""
        name = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
        folder = self.root / "trees" / name
        with (self.root / "notes" / f"tree-{name}").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                draft = folder.with_suffix(".draft")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                fill(draft)
                draft.chmod(0o755)
                draft.rename(folder)
        return folder

    def read_note(self, note: Path) -> Item | None:
        try:
            kept = json.loads(note.read_text())
            sizes = {digest: self.path(digest).stat().st_size for digest in kept["sizes"]}
        except (ValueError, FileNotFoundError):
            return None
        return Item(**kept["item"]) if sizes == kept["sizes"] else None
