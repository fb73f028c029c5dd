"""Gives a Kubernetes program another version to report. Its code stays as it is.

kubeadm will not upgrade a cluster past its own version, and asks the API server for the cluster's.
So both must answer as the release that kubespray has asked for.
"""

from __future__ import annotations

import re
import struct

from respray_lab.depot.store import Lacking

LOADED = 1
# A Go string is a pointer and a length.
STRING = struct.Struct("<QQ")


def segments(program: bytearray) -> list[tuple[int, int, int]]:
    """The place in the file, the address and the size of each part that is loaded."""
    (table,), (size, count) = (
        struct.unpack_from("<Q", program, 32),
        struct.unpack_from("<HH", program, 54),
    )
    headers = (struct.unpack_from("<IIQQQQ", program, table + size * at) for at in range(count))
    return [(at, address, length) for kind, _, at, address, _, length in headers if kind == LOADED]


def relabel(program: bytearray, old: str, new: str) -> None:
    """The linker gave gitVersion and gitMinor strings of their own, each with a spare byte."""
    parts, changed = segments(program), 0
    minors = [version.split(".")[1].encode() for version in (old, new)]
    before, after = f"v{old}".encode(), f"v{new}".encode()
    if len(after) > len(before) + 1 or len(minors[0]) != len(minors[1]):
        raise Lacking(f"Kubernetes {old} cannot answer as {new}, which only upstream has")

    def places(text: bytes, start: int, end: int) -> list[tuple[int, int]]:
        """Where the text is between those two, and where the string is that points to it."""
        found = []
        for match in re.compile(re.escape(text) + b"\0").finditer(program, start, end):
            for at, address, length in parts:
                if at <= match.start() < at + length:
                    header = STRING.pack(address + match.start() - at, len(text))
                    found.append((match.start(), program.find(header)))
        return [(text_at, header_at) for text_at, header_at in found if header_at >= 0]

    for text_at, header_at in places(before, 0, len(program)):
        program[text_at : text_at + len(after)] = after
        struct.pack_into("<Q", program, header_at + 8, len(after))
        changed += 1
        for near in range(header_at - 4 * STRING.size, header_at, STRING.size):
            pointer, length = STRING.unpack_from(program, near)
            for at, address, size in parts:
                place = slice(at + pointer - address, at + pointer - address + length)
                if address <= pointer < address + size and length == len(minors[0]):
                    program[place] = minors[1] if program[place] == minors[0] else program[place]
    if not changed:
        raise Lacking(f"this build of Kubernetes {old} does not hold its version where others do")
