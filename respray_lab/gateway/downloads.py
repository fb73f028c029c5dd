"""What the gateway serves at kubespray's download URLs. The URL gives the tool and its version."""

from __future__ import annotations

import functools
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote, urlsplit

import yaml

from respray_lab.common.packing import archive
from respray_lab.common.programs import VERSION, find
from respray_lab.node.standins.api import Object, make, plural

# The programs whose download only starts the real one, from the depot.
REAL = ("kubeadm", "kubectl", "helm", "etcd", "etcdctl", "etcdutl")
CNI_PLUGINS = """bandwidth bridge dhcp firewall host-device host-local ipvlan loopback macvlan
portmap ptp sbr static tuning vlan vrf"""
CRIO_PROGRAMS = """crio crio-status pinns conmon conmonrs crun runc crio-conmon crio-conmonrs
    crio-crun crio-runc"""
CALICO_KINDS = """BGPConfiguration BGPPeer BlockAffinity ClusterInformation FelixConfiguration
    GlobalNetworkPolicy GlobalNetworkSet HostEndpoint IPAMBlock IPAMConfig IPAMHandle IPPool
    KubeControllersConfiguration"""


def program(name: str, version: str, package: str = "tools") -> bytes:
    if name in REAL:
        command = find(name, version)["command"]
        words = ["/opt/respray/node/standins/real.sh", name, version, str(len(command)), *command]
        return f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'.encode()
    return (
        "#!/usr/bin/python3 -I\nimport sys\nsys.path.insert(0, '/opt/respray/lib')\n"
        "from respray_lab.node.standins.call import main\n"
        f"main({name!r}, {version!r}, {package!r})\n"
    ).encode()


def programs(folder: str, names: str) -> Callable[..., bytes]:
    """An archive of programs. `folder` may name the URL's parts as {0}, {1}."""

    def build(*parts: str) -> bytes:
        return archive(
            {folder.format(*parts) + name: program(name, parts[0]) for name in names.split()}
        )

    return build


def crio(version: str) -> bytes:
    files = {f"cri-o/bin/{name}": program(name, version) for name in CRIO_PROGRAMS.split()}
    files["cri-o/contrib/crio.service"] = Path(__file__).with_name("crio.service").read_bytes()
    files["cri-o/contrib/policy.json"] = b'{"default": [{"type": "insecureAcceptAnything"}]}\n'
    return archive(files)


def definition(kind: str, group: str, *versions: str) -> Object:
    """A custom resource that takes any field. The first version is the stored one."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Cluster",
        "names": {"kind": kind, "plural": plural(kind)},
        "versions": [
            {"name": name, "served": True, "storage": name == versions[0], "schema": schema}
            for name in versions
        ],
    }
    name = f"{plural(kind)}.{group}"
    return make("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, spec=spec)


def calico_definitions() -> dict[str, bytes]:
    return {
        f"crd.projectcalico.org_{kind.lower()}.yaml": yaml.safe_dump(
            definition(kind, "crd.projectcalico.org", "v1")
        ).encode()
        for kind in CALICO_KINDS.split()
    }


def calico_source(version: str) -> bytes:
    """The repository moved its definitions when it became a monorepo, in 3.22."""
    minor = int(version.split(".")[1])
    folders = ["_includes/charts/calico/crds/kdd"] if minor < 22 else ["libcalico-go/config/crd"]
    if minor == 22:
        folders.append("calico/_includes/charts/calico/crds/kdd")
    return archive(
        {
            f"calico-{version}/{folder}/{name}": text
            for folder in folders
            for name, text in calico_definitions().items()
        }
    )


# By the end of the URL's path, so that a mirror with the same layout works too.
CATALOGUE: dict[str, Callable[..., bytes]] = {
    rf"/{VERSION}/bin/linux/\w+/(kubeadm|kubectl|kubelet)": lambda version, name: program(
        name, version
    ),
    rf"/{VERSION}/(runc)\.\w+": lambda version, name: program(name, version),
    rf"/{VERSION}/(calicoctl|skopeo)-linux-\w+": lambda version, name: program(name, version),
    rf"/etcd-{VERSION}-linux-(\w+)\.tar\.gz": programs(
        "etcd-v{0}-linux-{1}/", "etcd etcdctl etcdutl"
    ),
    rf"/containerd-(?:static-)?{VERSION}-linux-\w+\.tar\.gz": programs(
        "bin/", "containerd containerd-shim-runc-v2 ctr"
    ),
    rf"/cri-o\.\w+\.{VERSION}\.tar\.gz": crio,
    rf"/crun-{VERSION}-linux-\w+": lambda version: program("crun", version),
    rf"/crictl-{VERSION}-linux-\w+\.tar\.gz": programs("", "crictl"),
    rf"/nerdctl-{VERSION}-linux-\w+\.tar\.gz": programs("", "nerdctl"),
    rf"/cni-plugins-linux-\w+-{VERSION}\.tgz": programs("./", CNI_PLUGINS),
    rf"/{VERSION}/cilium-linux-\w+\.tar\.gz": programs("", "cilium"),
    rf"/helm-{VERSION}-linux-(\w+)\.tar\.gz": programs("linux-{1}/", "helm"),
    rf"/calico/archive/{VERSION}\.tar\.gz": calico_source,
    rf"/{VERSION}/manifests/crds\.yaml": lambda _: b"---\n".join(calico_definitions().values()),
}


@functools.cache
def answer(url: str) -> bytes | None:
    for pattern, build in CATALOGUE.items():
        found = re.search(f"{pattern}$", unquote(urlsplit(url).path))
        if found:
            return build(*found.groups())
    return None
