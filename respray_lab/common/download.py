"""How kubespray downloads a program, and the scripts that the lab gives it in its place."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Download(NamedTuple):
    """Both the URL and the programs' paths may hold `{version}` and `{arch}`."""

    # A pattern for the end of the URL's path, so that a mirror with the same layout works too.
    url: str
    # The path of each program in the archive. With none, the download is the program itself.
    programs: Sequence[str] = ()
    # The text of each other file in the archive, by its path.
    texts: Mapping[str, str] = {}


def real_script(name: str, version: str, command: Sequence[str]) -> bytes:
    words = ["/opt/respray/node/standins/real.sh", name, version, str(len(command)), *command]
    return f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'.encode()


def standin_script(name: str, version: str, package: str = "tools") -> bytes:
    """`package` is the folder of node/standins that has the stand-in."""
    return (
        "#!/usr/bin/python3 -I\nimport sys\nsys.path.insert(0, '/opt/respray/lib')\n"
        "from respray_lab.node.standins.call import main\n"
        f"main({name!r}, {version!r}, {package!r})\n"
    ).encode()
