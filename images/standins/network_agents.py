"""What each network plugin's pod leaves on a node and in the cluster once it runs."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from pathlib import Path

from standins.api import Api, make

NETWORKS = Path("/etc/cni/net.d")


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def configure(file: str, plugin: str) -> None:
    write(NETWORKS / file, json.dumps({"cniVersion": "0.3.1", "plugins": [{"type": plugin}]}))


def calico(api: Api, node: str, tag: str) -> None:
    configure("10-calico.conflist", "calico")
    write(NETWORKS / "calico-kubeconfig", Path("/etc/kubernetes/kubelet.conf").read_text())
    if api.find("CustomResourceDefinition", "clusterinformations.crd.projectcalico.org"):
        api.apply(make("ClusterInformation", "default", spec={"calicoVersion": tag}))


def flannel(api: Api, node: str, tag: str) -> None:
    configure("10-flannel.conflist", "flannel")
    write(Path("/run/flannel/subnet.env"), "FLANNEL_MTU=1450\nFLANNEL_IPMASQ=true\n")


AGENTS: dict[str, Callable[[Api, str, str], None]] = {
    "calico/node": calico,
    "/flannel": flannel,
    "cilium/cilium": lambda *_: configure("05-cilium.conflist", "cilium-cni"),
    "/multus-cni": lambda *_: configure("00-multus.conf", "multus"),
}


def run(image: str, api: Api, node: str) -> None:
    repository, _, tag = re.sub("@.*", "", image).rpartition(":")
    for ending, agent in AGENTS.items():
        if repository.endswith(ending):
            agent(api, node, tag)


def network_is_ready() -> bool:
    return any(NETWORKS.glob("*.conf")) or any(NETWORKS.glob("*.conflist"))
