"""The real tier's files and images, which the depot was filled with before the lab started."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from respray_lab.common.unmodelled import Unmodelled
from respray_lab.gateway.replies import Reply

BLOBS = Path("/depot/blobs")


@dataclass
class Stock:
    """The digest of each file and of each image's manifest."""

    files: dict[str, str]
    images: dict[str, str]

    def answer(self, url: str) -> Reply | None:
        parts = urlsplit(url)
        if url in self.files:
            return Reply(BLOBS / self.files[url])
        if parts.path == "/v2/":
            return Reply(b"{}")
        asked = re.fullmatch(r"/v2/(.+)/(manifests|blobs)/([\w.:-]+)", parts.path)
        host = parts.netloc.removeprefix("registry-1.")
        return self.registry(host, *asked.groups()) if asked else None

    def registry(self, host: str, name: str, kind: str, reference: str) -> Reply:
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
        return Reply(BLOBS / digest, headers=headers)
