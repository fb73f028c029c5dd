"""A commit's own variables, read before any playbook runs."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

# The roles that say what is downloaded, and how containerd starts a pod.
ROLES = ("download", "kubespray?defaults", "container-engine/containerd")
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def texts(root: Path, pattern: str) -> Iterator[str]:
    for path in sorted(root.glob(pattern)):
        times = path.stat()
        text = path.read_text()
        # Access times tell which files a playbook has read, so this read must not change them.
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
        yield text


class Variables:
    """What the roles would see on one host."""

    def __init__(self, root: Path, loader: Any, host: Mapping[str, Any]) -> None:
        def of_roles(kind: str) -> dict[str, Any]:
            found: dict[str, Any] = {}
            for role in ROLES:
                for text in texts(root, f"roles/{role}/{kind}/**/*.y*ml"):
                    found.update(loader.load(text) or {})
            return found

        facts = {
            "ansible_system": "Linux",
            "ansible_architecture": platform.machine(),
            "host_architecture": ARCHITECTURES.get(platform.machine()),
        }
        self.loader = loader
        self.raw = {**of_roles("defaults"), **facts, **host, **of_roles("vars")}

    def render(self, value: Any) -> Any:
        """None if it has no value yet. A playbook that needs one says so itself."""
        from ansible.errors import AnsibleError
        from ansible.template import Templar

        try:
            return Templar(self.loader, variables=self.raw).template(value)
        except AnsibleError:
            return None

    def get(self, name: str) -> Any:
        return self.render(self.raw.get(name))


def is_true(value: Any) -> bool:
    return str(value).lower() in ("true", "yes", "1")
