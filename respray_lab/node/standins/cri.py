"""Calls to a runtime's gRPC interface. Field numbers are those of the CRI's api.proto, v1."""

from __future__ import annotations

import re
import subprocess
from collections import defaultdict
from typing import Any
from urllib.parse import unquote

from respray_lab.node.standins.call import Refusal

Message = dict[int, list[Any]]
POD_METADATA = ("name", "uid", "namespace")


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def encode(*fields: bytes | str | int | list[bytes] | None) -> bytes:
    """Numbers the fields from 1. A list is a repeated field, and None one that is left out."""
    out = b""
    for number, field in enumerate(fields, 1):
        for value in field if isinstance(field, list) else [field]:
            if isinstance(value, int):
                out += varint(number << 3) + varint(value)
            elif value is not None:
                content = value.encode() if isinstance(value, str) else value
                out += varint(number << 3 | 2) + varint(len(content)) + content
    return out


def decode(content: bytes) -> Message:
    """The CRI's messages have only varints and fields with a length."""
    at = 0

    def number() -> int:
        nonlocal at
        value = shift = 0
        while True:
            value, shift, at = value | (content[at] & 127) << shift, shift + 7, at + 1
            if content[at - 1] < 128:
                return value

    message: Message = defaultdict(list)
    while at < len(content):
        key, value = number(), number()
        if key & 7 == 2:
            message[key >> 3].append(content[at : at + value])
            at += value
        else:
            message[key >> 3].append(value)
    return message


def ask(address: str, method: str, *fields: bytes | str | int) -> Message:
    service = "ImageService" if "Image" in method else "RuntimeService"
    request = encode(*fields)
    done = subprocess.run(
        [
            *("curl", "--silent", "--show-error", "--http2-prior-knowledge", "--noproxy", "*"),
            *("--unix-socket", address, "--dump-header", "/dev/stderr", "--data-binary", "@-"),
            *("--header", "content-type: application/grpc", "--header", "te: trailers"),
            f"http://localhost/runtime.v1.{service}/{method}",
        ],
        input=len(request).to_bytes(5, "big") + request,
        capture_output=True,
    )
    headers = dict(re.findall(r"^(grpc-\w+): (.*)\r", done.stderr.decode(), re.MULTILINE))
    if headers.get("grpc-status") != "0":
        raise Refusal(f"rpc error: {unquote(headers.get('grpc-message', done.stderr.decode()))}")
    return decode(done.stdout[5:])
