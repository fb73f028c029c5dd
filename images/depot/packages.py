"""conda-forge's and Debian's builds, checked against their indexes and unpacked."""

from __future__ import annotations

import datetime
import functools
import json
import lzma
import os
import platform
import re
import subprocess
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from depot.shelf import Item, Lacking, Shelf, get, say
from depot.upstream import ARCHITECTURE

CONDA = "https://conda.anaconda.org/conda-forge"
FROM_CONDA = "kubernetes-server|kubernetes-node|kubernetes-client|coredns"
FROM_DEBIAN = (
    "containerd|runc|etcd-server|etcd-client|containernetworking-plugins|catatonit"
    "|nginx|libnginx-mod-stream"
)
SUITES = ("bookworm", "trixie", "sid")
# The oldest that a node can have for these programs to start: Debian 12's.
GLIBC = (2, 36)


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    source: str
    url: str
    sha256: str

    def __str__(self) -> str:
        return f"{self.name} {self.version} from {self.source}"


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def conda_index() -> list[list[str]]:
    folder = f"{os.environ.get('RESPRAY_CONDA_MIRROR', CONDA).rstrip('/')}/linux-"
    folder += "64" if ARCHITECTURE == "amd64" else platform.machine()
    with get(f"{folder}/repodata.json.zst") as packed:
        index = subprocess.check_output(["zstd", "-d"], input=packed.read())
    # As objects, the whole index would take gigabytes.
    pattern = rf'"((?:{FROM_CONDA})-\d[^"]+)":\s*(\{{[^{{}}]*\}})'.encode()
    entries = ((file.decode(), json.loads(text)) for file, text in re.findall(pattern, index))
    return [
        [entry["name"], entry["version"], "conda-forge", f"{folder}/{file}", entry["sha256"]]
        for file, entry in entries
    ]


def debian_index(suite: str) -> list[list[str]]:
    mirror = os.environ["RESPRAY_DEBIAN_MIRROR"]
    with get(f"{mirror}/dists/{suite}/main/binary-{ARCHITECTURE}/Packages.xz") as packed:
        index = lzma.decompress(packed.read()).decode()
    found = []
    for stanza in re.findall(rf"\nPackage: (?:{FROM_DEBIAN})\n(?:.+\n)+", index):
        fields = dict(re.findall(r"^(\S+): (.*)", stanza, re.MULTILINE))
        needed = re.findall(r"libc6 \(>= ([\d.]+)", fields.get("Depends", ""))
        if all(numbers(version) <= GLIBC for version in needed):
            version = re.split("[-+~]", fields["Version"].rpartition(":")[2])[0]
            url = f"{mirror}/{fields['Filename']}"
            found.append([fields["Package"], version, f"Debian {suite}", url, fields["SHA256"]])
    return found


class Packages:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self.scratch = Path(tempfile.mkdtemp())

    @functools.cached_property
    def offers(self) -> list[Package]:
        def read() -> Item:
            say("reading the package lists")
            rows = conda_index() + [row for suite in SUITES for row in debian_index(suite)]
            return Item(self.shelf.add(json.dumps(rows).encode()))

        today = self.shelf.once(("offers", FROM_CONDA, FROM_DEBIAN, datetime.date.today()), read)
        return [Package(*row) for row in json.loads(self.shelf.path(today.digest).read_bytes())]

    def versions(self, name: str) -> set[str]:
        return {offer.version for offer in self.offers if offer.name == name}

    def nearest(self, name: str, version: str, source: str = "") -> Package:
        """With the same major version. An empty `version` takes any."""
        wanted = numbers(version)
        offers = [
            offer
            for offer in self.offers
            if offer.name == name
            and source in offer.source
            and numbers(offer.version)[: len(wanted[:1])] == wanted[:1]
        ]
        if not offers:
            raise Lacking(f"neither conda-forge nor Debian has a {name} like {version}")
        return min(offers, key=lambda o: [abs(a - b) for a, b in zip(numbers(o.version), wanted)])

    def unpack(self, package: Package) -> Path:
        def fetch() -> Item:
            return Item(self.shelf.add(get(package.url), str(package), package.sha256))

        folder = self.scratch / package.sha256
        if folder.exists():
            return folder
        file = self.shelf.path(self.shelf.once(package.sha256, fetch).digest)
        folder.mkdir()
        if package.url.endswith(".deb"):
            subprocess.run(["dpkg-deb", "--extract", file, folder], check=True)
        elif package.url.endswith(".conda"):
            with zipfile.ZipFile(file) as outer:
                inner = outer.read(next(n for n in outer.namelist() if n.startswith("pkg-")))
            subprocess.run(["tar", "-x", "--zstd", "-C", folder], input=inner, check=True)
        else:
            subprocess.run(["python3", "-m", "tarfile", "--extract", file, folder], check=True)
        return folder
