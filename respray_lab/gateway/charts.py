"""The Helm repositories that the variables name, each with the charts that they ask of it."""

from __future__ import annotations

import io
import json
import tarfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from respray_lab.common.errands import Errand
from respray_lab.common.messages import NamedChart
from respray_lab.common.mirrors import place
from respray_lab.common.packing import archive
from respray_lab.gateway import notes
from respray_lab.gateway.courier import Courier
from respray_lab.gateway.replies import NOT_FOUND, Reply


def errand(chart: NamedChart) -> Errand:
    return Errand("chart", chart["repository"], name=chart["name"], version=chart["version"])


def metadata(packed: bytes) -> dict[str, Any]:
    with tarfile.open(fileobj=io.BytesIO(packed)) as files:
        own = next(one for one in files if one.name.split("/")[1:] == ["Chart.yaml"])
        found: dict[str, Any] = yaml.load(files.extractfile(own) or "", yaml.CBaseLoader)
    return {key: found[key] for key in ("apiVersion", "name", "version") if key in found}


class Charts:
    def __init__(self, charts: Iterable[NamedChart], courier: Courier | None) -> None:
        """With no courier, upstream is not asked."""
        self.charts, self.courier = list(charts), courier

    def pack(self, chart: NamedChart) -> tuple[bytes, notes.Kind] | None:
        if self.courier and chart["is_the_commits"]:
            fetched = self.courier.fetch(errand(chart))
            if fetched.status == "found":
                return Path(fetched.path).read_bytes(), "real"
            if fetched.status == "lacking":
                return None
        empty = {"apiVersion": "v2", "name": chart["name"], "version": chart["version"] or "1.0.0"}
        return archive({f"{chart['name']}/Chart.yaml": json.dumps(empty).encode()}), "placeholder"

    def answer(self, url: str) -> Reply | None:
        repository, _, file = place(url).rpartition("/")
        charts = [chart for chart in self.charts if place(chart["repository"]) == repository]
        if not charts:
            return None
        entries: dict[str, list[Any]] = {}
        for content, kind in filter(None, map(self.pack, charts)):
            about = metadata(content)
            name = f"{about['name']}-{about['version']}.tgz"
            entries.setdefault(about["name"], []).append({**about, "urls": [name]})
            if file == name:
                notes.note(kind, f"the chart {name[:-4]}" + " from upstream" * (kind == "real"))
                return Reply(content)
        index = json.dumps({"apiVersion": "v1", "entries": entries}).encode()
        return Reply(index) if file == "index.yaml" else NOT_FOUND
