"""A commit's own variables, read before any playbook runs."""

from __future__ import annotations

import copy
import functools
import platform
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from respray_lab.controller import unnoticed

# The roles that say what is downloaded, and how containerd starts a pod.
ROLES = ("download", "kubespray?defaults", "container-engine/containerd")
# Any other role's defaults count if they name something to download.
NAMES_A_SOURCE = re.compile(
    r"^(\w+_(download_url|install_url|chart_ref|repo_base_url)|containerd_package):", re.MULTILINE
)
# Ansible's name for each system, its family, its version and its release.
SYSTEMS = {
    "debian-11": ("Debian", "Debian", "11", "bullseye"),
    "debian-12": ("Debian", "Debian", "12", "bookworm"),
    "debian-13": ("Debian", "Debian", "13", "trixie"),
    "ubuntu-22.04": ("Ubuntu", "Debian", "22.04", "jammy"),
    "ubuntu-24.04": ("Ubuntu", "Debian", "24.04", "noble"),
    "rocky-9": ("Rocky", "RedHat", "9", "Blue Onyx"),
    "almalinux-9": ("AlmaLinux", "RedHat", "9", ""),
}
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def texts(root: Path, pattern: str) -> Iterator[str]:
    return (unnoticed.read(path).decode() for path in sorted(root.glob(pattern)))


def load(loader: Any, text: str) -> dict[str, Any]:
    """From ansible-core 2.19, only text that is marked as trusted has templates."""
    from ansible import template

    return loader.load(getattr(template, "trust_as_template", str)(text)) or {}


@functools.cache
def of_roles(root: Path, loader: Any, kind: str) -> dict[str, Any]:
    """`kind` is `defaults` or `vars`."""
    others = texts(root, "roles/**/defaults/main.yml") if kind == "defaults" else ()
    own = (text for role in ROLES for text in texts(root, f"roles/{role}/{kind}/**/*.y*ml"))
    found: dict[str, Any] = {}
    for text in [*filter(NAMES_A_SOURCE.search, others), *own]:
        found.update(load(loader, text))
    return found


def facts_of(system: str) -> dict[str, Any]:
    name, family, version, release = SYSTEMS[system]
    facts = {
        "system": "Linux",
        "architecture": platform.machine(),
        "os_family": family,
        "distribution": name,
        "distribution_version": version,
        "distribution_major_version": version.partition(".")[0],
        "distribution_release": release,
    }
    return {"ansible_facts": facts, **{f"ansible_{key}": value for key, value in facts.items()}}


class Variables:
    """What the roles would see on one host."""

    def __init__(self, root: Path, loader: Any, host: Mapping[str, Any], system: str) -> None:
        self.root, self.loader = root, loader
        self.defaults = of_roles(root, loader, "defaults")
        self.raw = {
            **self.defaults,
            "host_architecture": ARCHITECTURES.get(platform.machine()),
            **host,
            **facts_of(system),
            **of_roles(root, loader, "vars"),
        }

    def with_defaults(self, names: Iterable[str]) -> Variables:
        """As if the inventory did not set these."""
        other = copy.copy(self)
        other.raw = {**self.raw, **{name: self.defaults[name] for name in names}}
        return other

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
