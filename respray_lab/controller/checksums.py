"""Blanks the download checksums, which no stand-in can match.

Each table keeps its keys, so a version that the commit has no checksum for still fails.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from respray_lab.controller.defaults import texts

TABLE = re.compile(r"\w+_checksums")
SINGLE = re.compile(r"\w+_(binary|archive|crds|install)_checksum")
# Nor can the lab sign with Docker's key. With no id, Ansible takes the key that the URL gives.
DOCKER_KEYS = {"docker_debian_repo_repokey": "", "docker_ubuntu_repo_repokey": ""}


def blank(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(k) if isinstance(k, str) else k: blank(inner) for k, inner in value.items()}
    # Tables mark a build that does not exist with 0.
    return "" if isinstance(value, str) else value


def tables(root: Path) -> Iterator[tuple[str, Any]]:
    for kind in ("defaults", "vars"):
        for text in texts(root, f"roles/*/{kind}/**/*.yml"):
            if re.search(rf"^{TABLE.pattern}:", text, re.MULTILINE):
                try:
                    yield from yaml.load(text, yaml.CSafeLoader).items()
                except yaml.YAMLError:
                    continue  # Ansible will report it, as kubespray's own error.


def overrides(root: Path, user_variables: list[Mapping[str, Any]]) -> dict[str, Any]:
    found = {name: blank(table) for name, table in tables(root) if TABLE.fullmatch(name)}
    for variables in user_variables:
        for name, value in variables.items():
            if TABLE.fullmatch(name) or SINGLE.fullmatch(name):
                found[str(name)] = blank(value)
    return found
