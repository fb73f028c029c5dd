"""OCI images of one layer, made from files at hand and this system's libraries."""

from __future__ import annotations

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

from respray_lab.common.packing import Files, tar
from respray_lab.depot.store import Store
from respray_lab.depot.upstream import ARCHITECTURE

MEDIA = "application/vnd.oci.image"
SYSTEM: Files = {
    **{name: f"usr/{name}" for name in ("bin", "sbin", "lib", "lib64")},
    **dict.fromkeys(("usr/bin/", "usr/sbin/", "usr/lib/", "usr/lib64/", "run/", "tmp/"), b""),
    "etc/passwd": b"root:x:0:0::/:/bin/false\nnobody:x:65534:65534::/:/bin/false\n",
    "etc/group": b"root:x:0:\nnogroup:x:65534:\n",
    "etc/nsswitch.conf": b"hosts: files dns\n",
    "var/run": "/run",
}


def from_this_system(paths: list[str]) -> dict[str, Path]:
    """By their names below the merged /usr."""
    return {
        f"{os.path.realpath(Path(path).parent)}/{Path(path).name}"[1:]: Path(path) for path in paths
    }


def libraries(files: Files) -> dict[str, Path]:
    programs = [path for path in files.values() if isinstance(path, Path)]
    # Go's programs may name the loader and need no library. Then ldd lists nothing, or ends with 1.
    listed = subprocess.run(["ldd", "/bin/true", *programs], capture_output=True, text=True).stdout
    return from_this_system(re.findall(r"(/\S+) \(0x", listed))


def image(store: Store, files: Files, **config: Any) -> str:
    """Returns the manifest's digest."""

    def describe(kind: str, content: bytes) -> dict[str, Any]:
        digest = f"sha256:{store.add(content)}"
        return {"mediaType": f"{MEDIA}.{kind}", "digest": digest, "size": len(content)}

    layer = describe("layer.v1.tar", tar({**SYSTEM, **libraries(files), **files}))
    settings = {
        "architecture": ARCHITECTURE,
        "os": "linux",
        "config": {"Env": ["PATH=/usr/local/bin:/usr/sbin:/usr/bin"], **config},
        "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{MEDIA}.manifest.v1+json",
        "config": describe("config.v1+json", json.dumps(settings).encode()),
        "layers": [layer],
    }
    return store.add(json.dumps(manifest).encode())
