"""The downloads that start a real program or a stand-in. The URL gives the tool and its version."""

from __future__ import annotations

import functools
import re
import shlex
from urllib.parse import unquote, urlsplit

from respray_lab.common import programs
from respray_lab.common.download import Download, real_script, standin_script
from respray_lab.common.packing import archive
from respray_lab.common.real_programs import REAL_PROGRAMS
from respray_lab.common.unmodelled import UNMODELLED, Unmodelled
from respray_lab.node.standins import tools

CNI_PLUGINS = """bandwidth bridge dhcp firewall host-device host-local ipvlan loopback macvlan
portmap ptp sbr static tuning vlan vrf"""
# kubespray installs these and they have no stand-in, so any call to one is not modelled.
ONLY_INSTALLED = {
    "crun": Download("/crun-{version}-linux-{arch}"),
    "cni-plugins": Download(
        r"/cni-plugins-linux-{arch}-{version}\.tgz", [f"./{name}" for name in CNI_PLUGINS.split()]
    ),
}
REAL = {name: real.download for name, real in REAL_PROGRAMS.items() if real.download}


def script(name: str, version: str) -> bytes:
    if name not in REAL:
        return standin_script(name, version)
    try:
        command = programs.find(name, version)["command"]
    except Unmodelled as missing:
        # The download is no trouble in itself. Only a call of the program has no answer.
        start = shlex.quote(f"{missing}, in `{name}")
        return (
            f'#!/bin/sh\necho "$(date +%s.%N)" {start} "$*"\'`\' >>{UNMODELLED}\nexit 1\n'.encode()
        )
    return real_script(name, version, command)


def build(name: str, download: Download, parts: dict[str, str]) -> bytes:
    if not download.programs:
        return script(name, parts["version"])
    files = {path: text.encode() for path, text in download.texts.items()}
    for path in download.programs:
        files[path.format(**parts)] = script(path.rpartition("/")[2], parts["version"])
    return archive(files)


def parts_of(url: str, pattern: str) -> dict[str, str] | None:
    """The URL's `version` and `arch`, if its path ends with the pattern."""
    ending = pattern.format(version=f"v?(?P<version>{programs.NUMBER})", arch=r"(?P<arch>\w+)")
    found = re.search(f"{ending}$", unquote(urlsplit(url).path))
    return found.groupdict() if found else None


@functools.cache
def answer(url: str) -> bytes | None:
    standins = {name: tool.download for name, tool in tools.by_name().items() if tool.download}
    for name, download in {**ONLY_INSTALLED, **REAL, **standins}.items():
        if parts := parts_of(url, download.url):
            return build(name, download, parts)
    return None
