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
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from respray_lab.common.real_programs import REAL_PROGRAMS
from respray_lab.depot.store import Item, Lacking, Store, get, say
from respray_lab.depot.upstream import ARCHITECTURE

CONDA = "https://conda.anaconda.org/conda-forge"
# The indexes are cut down to the default tier's programs and to what else the depot unpacks.
FROM_CONDA = sorted(
    {real.conda_package for real in REAL_PROGRAMS.values() if real.conda_package} | {"coredns"}
)
FROM_DEBIAN = sorted(
    {real.debian_package for real in REAL_PROGRAMS.values() if real.debian_package}
    | {"runc", "containernetworking-plugins", "catatonit", "libnginx-mod-stream", "python3-h2"}
)
LIBRARY = re.compile(r"(?:^|, )((?:lib|zlib|python3-)[^ ,:]*)")
SUITES = ("bookworm", "trixie", "sid")
# A real node runs these programs with its own C library, and the oldest is Debian 12's.
GLIBC = (2, 36)


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    source: str
    url: str
    sha256: str
    # The name, URL and SHA-256 of each library that it needs, from its own release of Debian.
    libraries: Sequence[Sequence[str]] = ()
    runs_on_nodes: bool = True

    def __str__(self) -> str:
        return f"{self.name} {self.version} from {self.source}"


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def conda_index(packages: Sequence[str]) -> list[list[Any]]:
    folder = f"{os.environ.get('RESPRAY_CONDA_MIRROR', CONDA).rstrip('/')}/linux-"
    folder += "64" if ARCHITECTURE == "amd64" else platform.machine()
    with get(f"{folder}/repodata.json.zst") as packed:
        index = subprocess.check_output(["zstd", "-d"], input=packed.read())
    # The index is searched as text, since it would take gigabytes once parsed.
    names = "|".join(packages)
    pattern = rf'"((?:{names})-\d[^"]+)":\s*(\{{[^{{}}]*\}})'.encode()
    entries = ((file.decode(), json.loads(text)) for file, text in re.findall(pattern, index))
    return [
        [entry["name"], entry["version"], "conda-forge", f"{folder}/{file}", entry["sha256"]]
        for file, entry in entries
    ]


def debian_index(suite: str) -> list[list[Any]]:
    mirror = os.environ["RESPRAY_DEBIAN_MIRROR"]
    with get(f"{mirror}/dists/{suite}/main/binary-{ARCHITECTURE}/Packages.xz") as packed:
        index = lzma.decompress(packed.read()).decode()
    stanzas = {
        text.partition("\n")[0].removeprefix("Package: "): text for text in index.split("\n\n")
    }

    def fields(name: str) -> dict[str, str]:
        return dict(re.findall(r"^(\S+): (.*)", stanzas[name], re.MULTILINE))

    def file(name: str) -> list[str]:
        return [f"{mirror}/{fields(name)['Filename']}", fields(name)["SHA256"]]

    found = []
    for name in filter(stanzas.__contains__, FROM_DEBIAN):
        closure = [name]
        for one in closure:
            needed = LIBRARY.findall(fields(one).get("Depends", ""))
            closure += [n for n in dict.fromkeys(needed) if n in stanzas and n not in closure]
        glibc = re.findall(r"libc6 \(>= ([\d.]+)", fields(name).get("Depends", ""))
        version = re.split("[-+~]", fields(name)["Version"].rpartition(":")[2])[0]
        libraries = [[one, *file(one)] for one in closure[1:]]
        old_enough = all(numbers(one) <= GLIBC for one in glibc)
        found.append([name, version, f"Debian {suite}", *file(name), libraries, old_enough])
    return found


class Packages:
    def __init__(self, store: Store) -> None:
        self.store = store

    @functools.cache  # noqa: B019 - There is one for each process.
    def index(self, source: str) -> list[Package]:
        def read() -> Item:
            say(f"reading the list of packages of {source}")
            rows = conda_index(FROM_CONDA) if source == "conda-forge" else debian_index(source)
            return Item(self.store.add(json.dumps(rows).encode()))

        today = self.store.once((source, FROM_CONDA, FROM_DEBIAN, datetime.date.today()), read)
        return [Package(*row) for row in json.loads(self.store.path(today.digest).read_bytes())]

    def offers(self, name: str) -> list[Package]:
        sources = ("conda-forge",) if name in FROM_CONDA else SUITES
        return [offer for source in sources for offer in self.index(source) if offer.name == name]

    def versions(self, name: str) -> set[str]:
        return {offer.version for offer in self.offers(name)}

    def nearest(self, name: str, version: str, source: str = "") -> Package:
        """With the same major version. An empty `version` takes any."""
        wanted = numbers(version)
        offers = [
            offer
            for offer in self.offers(name)
            if offer.runs_on_nodes
            and source in offer.source
            and numbers(offer.version)[: len(wanted[:1])] == wanted[:1]
        ]
        if not offers:
            raise Lacking(f"neither conda-forge nor Debian has a {name} like {version}")
        return min(offers, key=lambda o: [abs(a - b) for a, b in zip(numbers(o.version), wanted)])

    def unpack(self, package: Package) -> Path:
        return self.unpack_file(str(package), package.url, package.sha256)

    def unpack_file(self, name: str, url: str, sha256: str) -> Path:
        def extract(folder: Path) -> None:
            item = self.store.once(sha256, lambda: Item(self.store.add(get(url), name, sha256)))
            file = self.store.path(item.digest)
            if url.endswith(".deb"):
                subprocess.run(["dpkg-deb", "--extract", file, folder], check=True)
            elif url.endswith(".conda"):
                with zipfile.ZipFile(file) as outer:
                    inner = outer.read(next(n for n in outer.namelist() if n.startswith("pkg-")))
                subprocess.run(["tar", "-x", "--zstd", "-C", folder], input=inner, check=True)
            else:
                subprocess.run(["python3", "-m", "tarfile", "--extract", file, folder], check=True)

        return self.store.tree(sha256, extract)
