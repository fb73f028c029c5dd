"""What each network plugin's pod leaves on a node and in the cluster once it runs."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable
from pathlib import Path

from respray_lab.node.standins.api import Api, Declined, Object, make, place
from respray_lab.node.standins.call import note_run

NETWORKS = Path("/etc/cni/net.d")


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def configure(file: str, plugin: str) -> None:
    write(NETWORKS / file, json.dumps({"cniVersion": "0.3.1", "plugins": [{"type": plugin}]}))


def calico(api: Api, pod: Object, tag: str) -> None:
    """It acts as the pod's service account, so with the rights that kubespray has given that."""
    metadata = pod["metadata"]
    account = place(
        "v1", "ServiceAccount", pod["spec"]["serviceAccountName"], metadata["namespace"]
    )
    bound = {"apiVersion": "v1", "kind": "Pod", "name": metadata["name"], "uid": metadata["uid"]}
    request = {"spec": {"boundObjectRef": bound, "expirationSeconds": 86400}}
    user = {"token": api.ask("POST", f"{account}/token", request)["status"]["token"]}
    own = Api(api.server, api.ca, user)
    known = ("crd.projectcalico.org/v1", "ClusterInformation", "default")
    try:
        own.put(make(*known, spec={"calicoVersion": tag}))
    except Declined as declined:
        # With the etcd datastore the cluster has no such kind.
        if declined.status != 404:
            raise
    ca = base64.b64encode(api.ca.encode()).decode()
    cluster = {"server": api.server, "certificate-authority-data": ca}
    kubeconfig = {
        "clusters": [{"name": "local", "cluster": cluster}],
        "users": [{"name": "calico", "user": user}],
        "contexts": [{"name": "calico", "context": {"cluster": "local", "user": "calico"}}],
        "current-context": "calico",
    }
    write(NETWORKS / "calico-kubeconfig", json.dumps(kubeconfig))
    configure("10-calico.conflist", "calico")


def flannel(api: Api, pod: Object, tag: str) -> None:
    configure("10-flannel.conflist", "flannel")
    write(Path("/run/flannel/subnet.env"), "FLANNEL_MTU=1450\nFLANNEL_IPMASQ=true\n")


AGENTS: dict[str, Callable[[Api, Object, str], None]] = {
    "calico/node": calico,
    "/flannel": flannel,
    "cilium/cilium": lambda *_: configure("05-cilium.conflist", "cilium-cni"),
    "/multus-cni": lambda *_: configure("00-multus.conf", "multus"),
}


def run(api: Api, pod: Object) -> None:
    for container in pod["spec"]["containers"]:
        repository, _, tag = re.sub("@.*", "", container["image"]).rpartition(":")
        for ending, agent in AGENTS.items():
            if repository.endswith(ending):
                note_run("network agent")
                agent(api, pod, tag)


def network_is_ready() -> bool:
    return any(NETWORKS.glob("*.conf")) or any(NETWORKS.glob("*.conflist"))
