"""What each network plugin's pod leaves on a node and in the cluster once it runs."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable
from pathlib import Path

from respray_lab.node.standins import calico_store
from respray_lab.node.standins.api import Api, Object, make, place
from respray_lab.node.standins.call import note_run
from respray_lab.node.standins.documents import dig

NETWORKS = Path("/etc/cni/net.d")


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def configure(file: str, plugin: str) -> None:
    write(NETWORKS / file, json.dumps({"cniVersion": "0.3.1", "plugins": [{"type": plugin}]}))


def environment(api: Api, pod: Object) -> dict[str, str]:
    """That of the first container, with each path in a host's volume as the node has it."""
    container, found = pod["spec"]["containers"][0], {}
    volumes = {one["name"]: dig(one, "hostPath.path") for one in pod["spec"].get("volumes", [])}
    for entry in container.get("env", []):
        value = entry.get("value", "")
        if source := dig(entry, "valueFrom.configMapKeyRef"):
            where = place("v1", "ConfigMap", source["name"], pod["metadata"]["namespace"])
            value = dig(api.find(where), "data", {}).get(source["key"], "")
        for mount in container.get("volumeMounts", []):
            if volumes.get(mount["name"]) and value.startswith(f"{mount['mountPath']}/"):
                value = volumes[mount["name"]] + value.removeprefix(mount["mountPath"])
                break
        found[entry["name"]] = value
    return found


def calico(api: Api, pod: Object, tag: str) -> None:
    """It acts as the pod's service account, so with the rights that kubespray has given that."""
    metadata = pod["metadata"]
    account = place(
        "v1", "ServiceAccount", pod["spec"]["serviceAccountName"], metadata["namespace"]
    )
    bound = {"apiVersion": "v1", "kind": "Pod", "name": metadata["name"], "uid": metadata["uid"]}
    request = {"spec": {"boundObjectRef": bound, "expirationSeconds": 86400}}
    user = {"token": api.ask("POST", f"{account}/token", request)["status"]["token"]}
    settings = environment(api, pod)
    known = make(calico_store.PUBLIC, "ClusterInformation", "default", spec={"calicoVersion": tag})
    if settings.get("DATASTORE_TYPE") == "kubernetes":
        calico_store.InKubernetes(Api(api.server, api.ca, user)).put(known)
    else:
        store, own = calico_store.InEtcd(settings), calico_store.node(pod["spec"]["nodeName"])
        store.put(known)
        if own["metadata"]["name"] not in [one["metadata"]["name"] for one in store.list("Node")]:
            store.put(own)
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
    "/kube-ovn": lambda *_: configure("01-kube-ovn.conflist", "kube-ovn"),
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
