"""Archives with the same bytes each time, as a release has."""

from __future__ import annotations

import gzip
import io
import re
import tarfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Union

# A file to copy, a file's content, or a link's target. A name that ends in / is a folder.
Files = Mapping[str, Union[Path, bytes, str]]


def tar(files: Files) -> bytes:
    folders = {name[: slash.end()] for name in files for slash in re.finditer("/", name)}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as out:
        for name in sorted({*folders, *files}):
            entry, content = tarfile.TarInfo(name), files.get(name, b"")
            entry.uname = entry.gname = "root"
            entry.mode = 0o755
            if name in folders:
                entry.type = tarfile.DIRTYPE
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            content = content.read_bytes() if isinstance(content, Path) else content
            entry.size = len(content)
            # An older Ansible's `unarchive` tells a new release's file only by its time.
            entry.mtime = 1_600_000_000 - zlib.crc32(content) % 100_000_000
            out.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def archive(files: Files) -> bytes:
    # Compression would not pay: it only crosses the lab's bridge, and nodes unpack it often.
    return gzip.compress(tar(files), compresslevel=0, mtime=0)
