"""The files that the steps' variables name, upstream or on a mirror."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from respray_lab.common import programs
from respray_lab.common.errands import Errand
from respray_lab.common.messages import NamedFile
from respray_lab.common.mirrors import place
from respray_lab.common.real_programs import REAL_PROGRAMS
from respray_lab.common.unmodelled import Unmodelled
from respray_lab.gateway import downloads, notes, placeholders
from respray_lab.gateway.courier import Courier
from respray_lab.gateway.replies import NOT_FOUND, Reply

VERSIONS = re.compile(programs.NUMBER)
BARE_PROGRAM = re.compile(r"[-_]linux[-_]\w+$")


def shape(url: str) -> tuple[str, str]:
    """What a URL shares with that of another release of the same file."""
    host, _, path = place(url).partition("/")
    return host, VERSIONS.sub("", path.replace("arm64", "amd64"))


RELEASES = {
    shape(release.url.format(name=name, version="0.0", arch="amd64"))
    for name, real in REAL_PROGRAMS.items()
    for release in real.releases
}


class Files:
    def __init__(self, files: Iterable[NamedFile], courier: Courier, asks_upstream: bool) -> None:
        self.files = {place(file["url"]): file for file in files}
        self.shapes = RELEASES | {
            shape(url)
            for file in self.files.values()
            for url in (file["url"], file["origin"])
            if file["is_the_commits"]
        }
        self.courier, self.asks_upstream = courier, asks_upstream

    def errands(self, file: NamedFile) -> Iterator[Errand]:
        """The ways to get the real file, the best first."""
        is_modelled = downloads.answer(file["origin"]) is not None
        if self.asks_upstream and not (is_modelled and file["is_the_commits"]):
            yield Errand("file", file["origin"], file["checksum"])
        if file["is_the_commits"] and not is_modelled and BARE_PROGRAM.search(file["origin"]):
            yield Errand("program", file["origin"])

    def answer(self, url: str) -> Reply | None:
        file = self.files.get(place(url))
        if not file:
            # A task or a shell step may choose another version as it runs.
            content = downloads.answer(url) if shape(url) in self.shapes else None
            return Reply(content) if content else None
        modelled = downloads.answer(file["origin"])
        modelled = modelled and (downloads.answer(url) or modelled)
        for errand in self.errands(file):
            fetched = self.courier.fetch(errand)
            if fetched.status == "found" and modelled:
                return Reply(modelled)
            if fetched.status == "found":
                notes.note("real", f"{placeholders.title(errand.url)} from {fetched.detail}")
                return Reply(Path(fetched.path))
            if errand.kind == "file" and fetched.status == "lacking":
                return NOT_FOUND
            if errand.kind == "file" and fetched.status == "refused":
                raise Unmodelled(f"download of {url}: {fetched.detail}")
        if not file["is_the_commits"]:
            raise Unmodelled(f"download of {url}, which is not at the commit's own address")
        return Reply(modelled or placeholders.for_file(file["origin"]))
