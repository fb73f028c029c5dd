"""The default tier's real programs: upstream's very release, or else the nearest package's."""

from __future__ import annotations

import compileall
import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from respray_lab.common.messages import OrderSimulated, RealProgram, RealPrograms
from respray_lab.common.real_programs import REAL_PROGRAMS
from respray_lab.depot import labels, releases
from respray_lab.depot.packages import Package, Packages, numbers
from respray_lab.depot.store import CODE_VERSION, Item, Lacking, OutOfReach, Store, say


def nearest(offers: Sequence[Package], version: str) -> Package:
    """The very release, or the newest of the nearest minor.

    Of two as near the earlier wins, since a commit of kubespray supports two minors before its own.
    """
    major, minor = numbers(version)[:2]

    def distance(offer: Package) -> tuple[Any, ...]:
        own = numbers(offer.version)
        gap = (abs(own[1] - minor), own[1]) if own[0] == major else (0, 0)
        return abs(own[0] - major), gap, offer.version != version, [-part for part in own]

    return min(offers, key=distance)


def locate(name: str, folders: Sequence[Path]) -> Path:
    places = ("{}", "*/{}", "usr/*bin/{}", "usr/local/*bin/{}")
    found = (path for folder in folders for one in places for path in folder.glob(one.format(name)))
    program = next((path for path in found if path.is_file()), None)
    if not program:
        raise Lacking(f"what was fetched for {name} does not hold it")
    return program


class Programs:
    def __init__(self, store: Store, sources: Sequence[str]) -> None:
        self.store, self.sources, self.packages = store, list(sources), Packages(store)

    def with_libraries(self, name: str, folders: list[Path]) -> list[str]:
        """Runs it by its own system's loader, so that it starts on a node of any system."""
        libraries = [path for folder in folders for path in folder.glob("**/l[di]*.so*")]
        loader = next(p for p in libraries if p.name.startswith("ld-") and not p.is_symlink())
        search = dict.fromkeys(str(path.parent) for path in libraries if "gconv" not in path.parts)

        def copy(folder: Path) -> None:
            shutil.copy(loader, folder / name)

        # A process is named after the file that was started, so the loader is copied to that name.
        named = self.store.tree((loader, name), copy) / name
        return [str(named), "--library-path", ":".join(search), str(locate(name, folders))]

    def from_upstream(self, name: str, version: str, tag: str) -> RealProgram:
        real = REAL_PROGRAMS[name]
        if not real.releases and not real.in_static_pod:
            raise Lacking(f"upstream has no {name} that can be checked")
        if not real.releases:
            command = self.with_libraries(name, [releases.image(self.store, name, tag)])
        else:
            command = [str(locate(name, [releases.release(self.store, name, version)]))]
        return RealProgram(
            name=name,
            asked=version,
            version=version,
            source="upstream",
            command=command,
            pod_args=list(real.pod_args),
        )

    def unpack(self, package: Package) -> list[Path]:
        libraries = [self.packages.unpack_file(*library) for library in package.libraries]
        return [self.packages.unpack(package), *libraries]

    def from_packages(self, name: str, version: str, tag: str) -> RealProgram:
        real = REAL_PROGRAMS[name]
        names = filter(None, (real.conda_package, real.debian_package))
        offers = [offer for one in names for offer in self.packages.offers(one)]
        if not offers:
            raise Lacking(f"neither conda-forge nor Debian has {name} for this processor")
        package = nearest(offers, version)
        folders, pod_args = self.unpack(package), list(real.pod_args)
        path = locate(name, folders)
        command = self.with_libraries(name, folders) if package.libraries else [str(path)]
        if real.relabelled and package.version != version:

            def relabel(folder: Path) -> None:
                content = bytearray(path.read_bytes())
                labels.relabel(content, package.version, version)
                (folder / name).write_bytes(content)
                (folder / name).chmod(0o755)

            command = [str(self.store.tree((path, version), relabel) / name)]
        if name == "nginx":
            # Upstream's image has this module built in.
            modules = self.packages.offers("libnginx-mod-stream")
            root = self.packages.unpack(next(m for m in modules if m.source == package.source))
            pod_args = ["-g", f"load_module {next(root.glob('**/*stream_module.so'))}; daemon off;"]
        return RealProgram(
            name=name,
            asked=version,
            version=package.version,
            source=package.source,
            command=command,
            pod_args=pod_args,
        )

    def from_source(self, source: str, name: str, version: str, tag: str) -> RealProgram:
        def make() -> Item:
            say(f"{name} {version} from {source}")
            get = self.from_upstream if source == "upstream" else self.from_packages
            return Item("", json.dumps(get(name, version, tag)))

        found: RealProgram = json.loads(
            self.store.once((CODE_VERSION, source, name, version, tag), make).origin
        )
        return found

    def get(self, name: str, version: str, tag: str) -> RealProgram:
        *preferred, last = self.sources
        for source in preferred:
            try:
                return self.from_source(source, name, version, tag)
            except Lacking as lacking:
                say(str(lacking))
            except OutOfReach as trouble:
                say(f"cannot reach {source}: {trouble}")
                # The source is dropped, since each further try could take as long to fail.
                self.sources.remove(source)
        return self.from_source(last, name, version, tag)

    def python_path(self) -> list[str]:
        """The runtime's stand-in speaks gRPC with this library, which needs no compiled code."""

        def make() -> Item:
            folders = self.unpack(self.packages.nearest("python3-h2", "", "bookworm"))
            for folder in folders:
                compileall.compile_dir(folder, quiet=2)
            return Item("", json.dumps([f"{one}/usr/lib/python3/dist-packages" for one in folders]))

        found: list[str] = json.loads(self.store.once((CODE_VERSION, "h2"), make).origin)
        return found


def fill(store: Store, order: OrderSimulated) -> RealPrograms:
    """Labs find the answer under the order's name too."""
    programs = Programs(store, order["sources"])
    supply: RealPrograms = {
        "programs": [programs.get(*program) for program in order["programs"]],
        "python_path": programs.python_path(),
    }
    draft = store.root / "orders" / f".{order['name']}.{os.urandom(4).hex()}"
    draft.write_text(json.dumps(supply))
    draft.rename(draft.with_name(order["name"]))
    return supply
