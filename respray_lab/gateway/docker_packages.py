"""Docker's repository for apt. Its packages hold stand-ins, at the commit's versions."""

from __future__ import annotations

import email.utils
import functools
import hashlib
import subprocess
import threading
from collections.abc import Iterable

from respray_lab.common import programs
from respray_lab.common.download import standin_script
from respray_lab.common.messages import DockerRepository
from respray_lab.common.mirrors import place
from respray_lab.common.packing import archive
from respray_lab.gateway import notes
from respray_lab.gateway.authority import STATE
from respray_lab.gateway.replies import NOT_FOUND, Reply

UNITS = "./lib/systemd/system"
ENABLED = "[Install]\nWantedBy=multi-user.target\n"
# Each package's programs, and its units. It enables and starts those as it is installed.
CONTENTS: dict[str, tuple[list[str], dict[str, str]]] = {
    "docker-ce-cli": (["docker"], {}),
    "docker-ce": (
        ["dockerd"],
        {
            "docker.socket": "[Socket]\nListenStream=/run/docker.sock\nSocketGroup=docker\n"
            "[Install]\nWantedBy=sockets.target\n",
            "docker.service": "[Unit]\nAfter=docker.socket\nRequires=docker.socket\n"
            f"[Service]\nType=notify\nExecStart=/usr/bin/dockerd\n{ENABLED}",
        },
    ),
    # Docker's stand-in has no use for a containerd, but its unit must be able to bind to one.
    "containerd.io": (
        [],
        {"containerd.service": f"[Service]\nExecStart=/bin/true\nRemainAfterExit=yes\n{ENABLED}"},
    ),
}
LOCK = threading.Lock()


def gpg(*words: str, text: bytes = b"") -> bytes:
    """The key is made on first use, and a checkpoint keeps it."""
    home = STATE / "gnupg"
    command = ["gpg", "--batch", "--quiet", "--armor", f"--homedir={home}"]
    with LOCK:
        if not home.exists():
            home.mkdir(0o700)
            new = ["--passphrase=", "--quick-generate-key", "respray lab", "ed25519", "sign", "0"]
            subprocess.run([*command, *new], check=True)
        return subprocess.check_output([*command, *words], input=text)


def control(name: str, version: str) -> str:
    fields = {"Package": name, "Version": version, "Architecture": "all", "Maintainer": "respray"}
    return "".join(f"{k}: {v}\n" for k, v in {**fields, "Description": "A stand-in"}.items())


@functools.cache
def package(name: str, version: str) -> bytes:
    tools, units = CONTENTS.get(name, ([], {}))
    release = programs.docker_version(version)
    files = {f"./usr/bin/{tool}": standin_script(tool, release) for tool in tools}
    files.update({f"{UNITS}/{unit}": text.encode() for unit, text in units.items()})
    scripts = {"./control": control(name, version)}
    if units:
        names = " ".join(units)
        start = f"systemctl daemon-reload\nsystemctl enable {names}\nsystemctl start {names}\n"
        scripts["./postinst"] = f"#!/bin/sh\nset -e\ngroupadd --system --force docker\n{start}"
        scripts["./prerm"] = f"#!/bin/sh\nsystemctl stop {names} || true\n"
    members = {
        "debian-binary": b"2.0\n",
        "control.tar.gz": archive({path: text.encode() for path, text in scripts.items()}),
        "data.tar.gz": archive(files),
    }
    # This is the format of `ar`: a line of fixed width, then a member padded to an even length.
    return b"!<arch>\n" + b"".join(
        f"{member:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(content):<10}`\n".encode()
        + content
        + b"\n" * (len(content) % 2)
        for member, content in members.items()
    )


def serve(path: str, pins: set[tuple[str, str]]) -> Reply:
    pool = {f"pool/{name}_{version}.deb": (name, version) for name, version in sorted(pins)}
    if path in pool:
        notes.note("stand-in", "Docker's packages")
        return Reply(package(*pool[path]))
    index = "".join(
        f"{control(*pin)}Filename: {file}\nSize: {len(package(*pin))}\n"
        f"SHA256: {hashlib.sha256(package(*pin)).hexdigest()}\n\n"
        for file, pin in pool.items()
    ).encode()
    if path.endswith("/Packages"):
        return Reply(index)
    if not (path.startswith("dists/") and path.endswith("/InRelease")):
        return NOT_FOUND
    line = f" {hashlib.sha256(index).hexdigest()} {len(index)} stable/binary-{{}}/Packages\n"
    release = (
        f"Suite: {path.split('/')[1]}\nDate: {email.utils.formatdate(usegmt=True)}\n"
        f"Architectures: amd64 arm64\nComponents: stable\nSHA256:\n"
        f"{line.format('amd64')}{line.format('arm64')}"
    )
    return Reply(gpg("--clearsign", text=release.encode()))


def answer(url: str, repositories: Iterable[DockerRepository]) -> Reply | None:
    where, pins, path = place(url), set(), ""
    for repository in repositories:
        if where == place(repository["key_url"]):
            return Reply(gpg("--export"))
        if where.startswith(root := place(repository["url"]) + "/"):
            path = where.removeprefix(root)
            newest = programs.docker_version("")
            pins |= {(name, version or newest) for name, version in repository["packages"]}
    return serve(path, pins) if path else None
