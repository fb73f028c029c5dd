"""kubeadm's configuration file, with its defaults."""

from __future__ import annotations

import ipaddress
import re
import socket
from pathlib import Path
from typing import Any

from standins import documents, wire
from standins.call import Call, Refusal
from standins.documents import dig

KUBERNETES = Path("/etc/kubernetes")
# The first minor version of kubeadm that reads each, and the first that no longer does.
VERSIONS = {"v1beta2": (15, 26), "v1beta3": (22, 37), "v1beta4": (31, 1000)}
# The tag of the pause image, by the first minor version that names it.
PAUSE = {0: "3.5", 23: "3.6", 24: "3.7", 25: "3.8", 26: "3.9", 31: "3.10", 34: "3.10.1"}
TOKEN = r"[a-z0-9]{6}\.[a-z0-9]{16}"


def own_address() -> str:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect(("169.254.0.1", 9))
        return str(probe.getsockname()[0])


class Config:
    def __init__(self, call: Call) -> None:
        self.call = call
        self.kinds: dict[str, Any] = {}
        for document in documents.read(call.value("--config")) if call.has("--config") else []:
            self.add(document)
        self.cluster: dict[str, Any] = self.kinds.get("ClusterConfiguration", {})
        self.own: dict[str, Any] = self.kinds.get("InitConfiguration") or self.kinds.get(
            "JoinConfiguration", {}
        )
        self.check()

    def add(self, document: dict[str, Any]) -> None:
        if not document.get("kind") or not document.get("apiVersion"):
            raise Refusal(
                "invalid configuration: kind and apiVersion is mandatory "
                "information that must be specified"
            )
        group, _, version = document["apiVersion"].partition("/")
        first, gone = VERSIONS.get(version, (0, 0))
        if group == "kubeadm.k8s.io" and not first <= self.call.minor < gone:
            raise Refusal(
                f'no kind "{document["kind"]}" is registered for version "{document["apiVersion"]}"'
            )
        self.kinds[document["kind"]] = document

    def check(self) -> None:
        if not re.fullmatch(r"[a-z0-9]([-a-z0-9.]*[a-z0-9])?", self.name):
            raise Refusal(
                f'nodeRegistration.name: Invalid value: "{self.name}": a lowercase RFC 1123 '
                "subdomain must consist of lower case alphanumeric characters"
            )
        for name in dig(self.cluster, "apiServer.certSANs", []):
            if not re.fullmatch(r"(\*\.)?[a-z0-9]([-a-z0-9.]*[a-z0-9])?|[0-9a-fA-F:.]+", str(name)):
                raise Refusal(
                    f'apiServer.certSANs: Invalid value: "{name}": altname is not a valid IP '
                    "address, DNS label or a DNS label with subdomain wildcards"
                )
        for field in ("serviceSubnet", "podSubnet"):
            for subnet in filter(None, dig(self.cluster, f"networking.{field}", "").split(",")):
                try:
                    ipaddress.ip_network(subnet, strict=False)
                except ValueError:
                    raise Refusal(
                        f'networking.{field}: Invalid value: "{subnet}": couldn\'t parse subnet'
                    ) from None

    @property
    def name(self) -> str:
        return str(dig(self.own, "nodeRegistration.name") or socket.gethostname().lower())

    @property
    def endpoint(self) -> dict[str, Any]:
        found: dict[str, Any] = dig(self.own, "localAPIEndpoint") or dig(
            self.own, "controlPlane.localAPIEndpoint", {}
        )
        return found

    @property
    def address(self) -> str:
        given = self.call.value(
            "--apiserver-advertise-address", self.endpoint.get("advertiseAddress", "")
        )
        return given if given not in ("", "0.0.0.0") else own_address()

    @property
    def port(self) -> int:
        return int(self.call.value("--apiserver-bind-port", self.endpoint.get("bindPort", 6443)))

    @property
    def local_server(self) -> str:
        return wire.url_of(self.address, self.port)

    @property
    def server(self) -> str:
        shared = self.cluster.get("controlPlaneEndpoint")
        if not shared:
            return self.local_server
        return (
            f"https://{shared}" if re.search(r":\d+$", shared) else wire.url_of(shared, self.port)
        )

    @property
    def certificates(self) -> Path:
        return Path(
            self.call.value("--cert-dir", self.cluster.get("certificatesDir", KUBERNETES / "pki"))
        )

    @property
    def version(self) -> str:
        return "v" + str(self.cluster.get("kubernetesVersion", self.call.version)).lstrip("v")

    @property
    def has_local_etcd(self) -> bool:
        return not dig(self.cluster, "etcd.external")

    def image(self, name: str) -> str:
        repository = self.cluster.get("imageRepository", "registry.k8s.io")
        own = dig(self.cluster, {"etcd": "etcd.local", "coredns": "dns"}.get(name, "none"), {})
        pause = PAUSE[max(minor for minor in PAUSE if minor <= self.call.minor)]
        tag = {"etcd": "3.5.0-0", "coredns": "v1.11.1", "pause": pause}.get(name, self.version)
        return f"{own.get('imageRepository', repository)}/{name}:{own.get('imageTag', tag)}"

    def extra_arguments(self, component: str) -> dict[str, str]:
        """A mapping up to v1beta3, and a list from v1beta4."""
        given = dig(self.cluster, f"{component}.extraArgs", {})
        return given if isinstance(given, dict) else {one["name"]: one["value"] for one in given}

    def skips(self, phase: str) -> bool:
        skipped = self.call.values("--skip-phases") or self.own.get("skipPhases") or []
        return phase in skipped or phase.split("/")[0] in skipped
