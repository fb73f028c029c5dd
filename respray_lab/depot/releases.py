"""One program's release from its own project, checked against the sum that is published with it."""

from __future__ import annotations

import json
import shutil
import subprocess
from pathlib import Path

from respray_lab.common.real_programs import REAL_PROGRAMS
from respray_lab.depot.store import Lacking, Store, get
from respray_lab.depot.upstream import ARCHITECTURE, Upstream, address


def published_sum(url: str, file: str) -> str:
    """The file at `url` has one sum, or one line for each file of the release."""
    with get(address(url)) as answer:
        lines = [
            line.split() for line in answer.read(1 << 20).decode(errors="replace").splitlines()
        ]
    for words in filter(None, lines):
        if len(words) == 1 or words[-1].lstrip("*").rpartition("/")[2] == file:
            return words[0]
    raise Lacking(f"{url} has no sum for {file}")


def untar(file: Path, folder: Path) -> None:
    subprocess.run(["tar", "-x", "--no-same-owner", "-f", file, "-C", folder], check=True)


def download(store: Store, url: str, sums: str) -> Path:
    def fill(folder: Path) -> None:
        name = url.rpartition("/")[2]
        file = store.path(Upstream(store).file(url, published_sum(sums, name)).digest)
        if name.endswith(".tar.gz"):
            untar(file, folder)
        else:
            shutil.copyfile(file, folder / name)
            (folder / name).chmod(0o755)

    return store.tree(url, fill)


def release(store: Store, name: str, version: str) -> Path:
    trouble = []
    for file, sums in REAL_PROGRAMS[name].releases:
        url = file.format(name=name, version=version, arch=ARCHITECTURE)
        try:
            return download(store, url, sums.format(url=url, version=version))
        except Lacking as lacking:
            trouble.append(str(lacking))
    raise Lacking("; ".join(trouble))


def image(store: Store, name: str, tag: str) -> Path:
    """The files of Docker's official image."""

    def fill(folder: Path) -> None:
        digest = Upstream(store).image(f"docker.io/library/{name}:{tag}").digest
        manifest = json.loads(store.path(digest).read_bytes())
        for entry in manifest.get("manifests", []):
            if entry.get("platform", {}).get("architecture") == ARCHITECTURE:
                manifest = json.loads(store.path(entry["digest"].partition(":")[2]).read_bytes())
                break
        for layer in manifest["layers"]:
            untar(store.path(layer["digest"].partition(":")[2]), folder)

    return store.tree((name, tag), fill)
