"""What the gateway answers to a download: a stand-in, or a real file or image from the depot."""

from __future__ import annotations

import io
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

from respray_lab.common.unmodelled import Unmodelled
from respray_lab.gateway import downloads

BLOBS = Path("/depot/blobs")
# kubeadm asks for this, and does without, as it must behind an air gap.
NEWEST_RELEASE = re.compile(r"/release/(stable|latest)[-.\d]*\.txt")


@dataclass
class Body:
    content: IO[bytes]
    headers: dict[str, str] = field(default_factory=dict)


def simulated(url: str) -> Body | None:
    if NEWEST_RELEASE.fullmatch(urlsplit(url).path):
        return None
    content = downloads.answer(url)
    if content is None:
        raise Unmodelled(f"download of {url}")
    return Body(io.BytesIO(content))


@dataclass
class Depot:
    """The digest of each file and of each image's manifest."""

    files: dict[str, str]
    images: dict[str, str]

    def answer(self, url: str) -> Body | None:
        parts = urlsplit(url)
        if url in self.files:
            return Body((BLOBS / self.files[url]).open("rb"))
        if parts.path == "/v2/":
            return Body(io.BytesIO(b"{}"))
        asked = re.fullmatch(r"/v2/(.+)/(manifests|blobs)/([\w.:-]+)", parts.path)
        if asked:
            return self.registry(parts.netloc.removeprefix("registry-1."), *asked.groups())
        if NEWEST_RELEASE.fullmatch(parts.path):
            return None
        raise Unmodelled(f"download of {url}, which kubespray's `downloads` does not list")

    def registry(self, host: str, name: str, kind: str, reference: str) -> Body:
        digest = self.images.get(f"{host}/{name}:{reference}", reference.removeprefix("sha256:"))
        if not (BLOBS / digest).is_file():
            image = f"{host}/{name}:{reference}"
            raise Unmodelled(f"a pull of {image}, which kubespray's `downloads` does not list")
        headers = {"Docker-Content-Digest": f"sha256:{digest}"}
        if kind == "manifests":
            manifest = json.loads((BLOBS / digest).read_bytes())
            shape = "index" if "manifests" in manifest else "manifest"
            default = f"application/vnd.oci.image.{shape}.v1+json"
            headers["Content-Type"] = manifest.get("mediaType", default)
        return Body((BLOBS / digest).open("rb"), headers)
