"""What a step's variables say that its nodes download, and what each of those is upstream."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from respray_lab.common.messages import DockerRepository, NamedChart, NamedFile
from respray_lab.controller.defaults import Variables, is_true, load, texts

URL = re.compile(r"https?://[^/\s]+(/\S*)?")
OUTSIDE_DOWNLOADS = re.compile(r"\w+_(download|install)_url")
# Where a commit may name a chart's repository.
PUBLIC = ("roles/**/defaults/**/*.yml", "tests/files/*.yml", "inventory/sample/**/*.yml")


def url_of(variables: Variables, value: Any) -> str:
    url = str(variables.render(value) or "").strip()
    return url if URL.fullmatch(url) else ""


def as_the_commit_has_them(variables: Variables) -> Variables:
    """With the inventory's versions, and without its addresses."""

    def is_address(name: str, default: Any) -> bool:
        return name.endswith("_url") or name == "downloads" or str(default)[:8] == "https://"

    defaults = variables.defaults
    changed = [name for name, default in defaults.items() if variables.raw[name] is not default]
    names = [name for name in changed if is_address(name, defaults[name])]
    return variables.with_defaults(names) if names else variables


def entries(variables: Variables) -> dict[str, Any]:
    """Each file of `downloads`, and each that a role downloads by a variable of its own."""
    found = {key: one for key, one in variables.raw.get("downloads", {}).items() if "url" in one}
    listed = " ".join(str(entry["url"]) for entry in found.values())
    for name in filter(OUTSIDE_DOWNLOADS.fullmatch, variables.defaults):
        if name not in listed:
            found[name] = {"url": variables.raw[name]}
    return found


def stands_for(url: str, origin: str, hosts: set[str]) -> str:
    """The address upstream that a URL means. `origin` is the commit's own for that file.

    A mirror with a layout of its own has the file where the inventory says. One that is laid out by
    upstream's hosts has only what upstream has at that path.
    """
    parts = urlsplit(url)
    if parts.hostname in hosts:
        return f"https://{parts.hostname}{parts.path}"
    for host in sorted(hosts):
        _, is_there, rest = unquote(parts.path).partition(f"/{host}/")
        if is_there:
            return f"https://{host}/{rest}"
    return origin


def files(variables: Variables) -> Iterator[tuple[str, NamedFile]]:
    """Each with its entry's name."""
    own = as_the_commit_has_them(variables)
    origins = {name: url_of(own, entry["url"]) for name, entry in entries(own).items()}
    hosts = {urlsplit(origin).hostname or "" for origin in origins.values() if origin}
    for name, entry in entries(variables).items():
        origin = origins.get(name, "")
        url = origin if own is variables else url_of(variables, entry["url"])
        meant = origin if url == origin else stands_for(url, origin, hosts)
        if url and meant:
            checksum = variables.render(entry.get("checksum") or entry.get("sha256"))
            yield (
                name,
                NamedFile(
                    url=url,
                    origin=meant,
                    is_the_commits=meant == origin,
                    checksum=str(checksum or "").strip() if meant == origin else "",
                    enabled=is_true(variables.render(entry.get("enabled"))),
                ),
            )


def charts(variables: Variables) -> Iterator[NamedChart]:
    for name in [name for name in variables.raw if name.endswith("_chart_ref")]:
        stem = name.removesuffix("_chart_ref")
        names = (f"{stem}_chart_repository_url", f"{stem}_repository_url")
        url = url_of(variables, next(filter(None, map(variables.raw.get, names)), None))
        if url and (reference := variables.get(name)):
            exactly = re.compile(re.escape(url.rstrip("/")) + r"""/?["'\s]""")
            known = (text for pattern in PUBLIC for text in texts(variables.root, pattern))
            yield NamedChart(
                repository=url.rstrip("/"),
                name=str(reference).rpartition("/")[2],
                version=str(variables.get(f"{stem}_chart_version") or ""),
                is_the_commits=any(map(exactly.search, known)),
            )


def docker(variables: Variables) -> Iterator[DockerRepository]:
    """Docker's repository for apt, with the packages that the step will ask for."""
    if variables.get("container_manager") != "docker":
        return
    system = variables.raw["ansible_distribution"].lower()
    own = variables.with_defaults([])
    for text in texts(variables.root, f"roles/container-engine/docker/vars/{system}.yml"):
        own.raw.update(load(variables.loader, text))
    url = url_of(own, own.raw.get(f"docker_{system}_repo_base_url"))
    pins = own.render(own.raw.get("docker_package_info", {}).get("pkgs")) or []
    if url:
        yield DockerRepository(
            url=url.rstrip("/"),
            key_url=url_of(own, own.raw.get(f"docker_{system}_repo_gpgkey")),
            packages=[(name, version) for name, _, version in (p.partition("=") for p in pins)],
        )
