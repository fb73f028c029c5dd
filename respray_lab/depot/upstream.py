"""Files and images from the addresses that kubespray names."""

from __future__ import annotations

import ipaddress
import json
import os
import platform
import re
import socket
import urllib.error
from typing import IO, Any
from urllib.parse import urlencode, urlsplit

from respray_lab.depot.store import Item, Lacking, OutOfReach, Store, get, say

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine())
# A scenario can set any URL, and the depot is outside the lab. These are kubespray's defaults.
HOSTS = {
    *("dl.k8s.io", "get.helm.sh", "github.com", "raw.githubusercontent.com"),
    *("storage.googleapis.com", "docker.io", "gcr.io", "ghcr.io", "k8s.gcr.io", "quay.io"),
    "registry.k8s.io",
}
MANIFESTS = (
    "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, "
    "application/vnd.docker.distribution.manifest.list.v2+json, "
    "application/vnd.docker.distribution.manifest.v2+json"
)


def full_name(image: str) -> str:
    """As a runtime asks for it: with its registry, and with a tag or else a digest."""
    if "/" not in image:
        image = f"library/{image}"
    if not re.match(r"[^/]*[.:]", image):
        image = f"docker.io/{image}"
    image = re.sub(r"^docker\.io/(?=[^/]+$)", "docker.io/library/", image)
    return re.sub(r":[^:/@]+@", "@", image)


def address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme != "https" or parts.netloc not in HOSTS:
        raise Lacking(f"respray fetches only from kubespray's own hosts, by HTTPS, and not {url}")
    mirror = os.environ.get("RESPRAY_UPSTREAM_MIRROR")
    if mirror:
        return f"{mirror.rstrip('/')}/{parts.netloc}{parts.path}"
    return url.replace("https://docker.io/", "https://registry-1.docker.io/", 1)


def public_address(url: str) -> str:
    """For a URL that a commit names, on whichever host. None may lead into a private network."""
    parts, mirror = urlsplit(url), os.environ.get("RESPRAY_UPSTREAM_MIRROR")
    if parts.scheme != "https" or parts.netloc != parts.hostname:
        raise OutOfReach(f"respray fetches only by HTTPS, from its usual port, and not {url}")
    if mirror:
        return f"{mirror.rstrip('/')}/{parts.netloc}{parts.path}"
    if parts.netloc not in HOSTS:
        try:
            found = socket.getaddrinfo(parts.netloc, 443)
        except (OSError, UnicodeError) as error:
            raise OutOfReach(f"{url}: {error}") from None
        if not all(ipaddress.ip_address(entry[4][0]).is_global for entry in found):
            raise OutOfReach(f"{parts.netloc} has a private address, which respray leaves alone")
    return url


class Repository:
    """One repository of a registry, read as an anonymous client."""

    def __init__(self, store: Store, name: str) -> None:
        host, _, path = name.partition("/")
        self.store, self.name = store, name
        self.url = address(f"https://{host}/v2/{path}")
        self.headers = {"Accept": MANIFESTS}

    def get(self, path: str, has_new_token: bool = False) -> IO[bytes]:
        """A token may expire between two layers, and is then asked for again."""
        try:
            return get(f"{self.url}/{path}", self.headers)
        except urllib.error.HTTPError as error:
            asked = dict(re.findall(r'(\w+)="([^"]*)"', error.headers.get("WWW-Authenticate", "")))
        realm = asked.pop("realm", "")
        if has_new_token or not realm.startswith(self.url.split(":")[0] + ":"):
            raise Lacking(f"{self.name} is not public")
        with get(f"{realm}?{urlencode(asked)}") as answer:
            grant = json.load(answer)
        self.headers["Authorization"] = f"Bearer {grant.get('token') or grant['access_token']}"
        return self.get(path, has_new_token=True)

    def keep(self, kind: str, reference: str) -> str:
        checksum = reference if ":" in reference else ""
        return self.store.add(self.get(f"{kind}/{reference}"), self.name, checksum)

    def pull(self, reference: str) -> str:
        """Returns the manifest's digest. Of an index, only this machine's layers are kept."""
        digest = self.keep("manifests", reference)
        manifest: dict[str, Any] = json.loads(self.store.path(digest).read_bytes())
        if "manifests" not in manifest:
            for blob in (manifest["config"], *manifest["layers"]):
                self.keep("blobs", blob["digest"])
            return digest
        for entry in manifest["manifests"]:
            runs_on = entry.get("platform", {})
            if (runs_on.get("os"), runs_on.get("architecture")) == ("linux", ARCHITECTURE):
                self.pull(entry["digest"])
            else:
                # ctr reads every platform's manifest and configuration.
                other = self.store.path(self.keep("manifests", entry["digest"]))
                self.keep("blobs", json.loads(other.read_bytes())["config"]["digest"])
        return digest


class Upstream:
    def __init__(self, store: Store) -> None:
        self.store = store

    def require(self, version: str, known: list[str]) -> None:
        if version and version not in known:
            raise Lacking(
                f"Kubernetes {version} cannot be had, since this commit has no checksum for it. "
                f"These can: {', '.join(known)}"
            )

    def file(self, url: str, checksum: str) -> Item:
        def fetch() -> Item:
            say(url)
            return Item(self.store.add(get(address(url)), url, checksum))

        return self.store.once(("upstream", url, checksum), fetch)

    def image(self, image: str) -> Item:
        def pull() -> Item:
            say(image)
            name, reference = image.split("@") if "@" in image else image.rsplit(":", 1)
            return Item(Repository(self.store, name).pull(reference))

        return self.store.once(("upstream", image), pull)
