"""Registers the node, and has the runtime run its static pods and each DaemonSet's pod."""

from __future__ import annotations

import contextlib
import socket
import time
from pathlib import Path
from typing import Any

from standins import documents, network_agents, runtime, wire
from standins.api import Api, Object, make
from standins.apiserver import KUBELET_PORT
from standins.call import Call, Refusal, Tool
from standins.documents import dig

tool = Tool()
MANIFESTS = Path("/etc/kubernetes/manifests")
TICK, TICKS_BETWEEN_REPORTS = 0.25, 8
FLAGS = """--version -v|--v= --logtostderr --node-ip= --hostname-override= --bootstrap-kubeconfig=
    --config= --kubeconfig= --runtime-cgroups= --container-runtime= --container-runtime-endpoint=
    --volume-plugin-dir= --cloud-provider= --cloud-config= --node-labels= --register-with-taints=
    --network-plugin= --cni-conf-dir= --cni-bin-dir= --pod-infra-container-image= --root-dir="""


def pod_of(name: str, spec: Object) -> dict[str, Any]:
    container = spec["containers"][0]
    mounts = [dig(volume, "hostPath.path") for volume in spec.get("volumes") or []]
    return {
        "name": name,
        "image": container["image"],
        "command": container.get("command") or [],
        "environment": {
            one["name"]: str(one.get("value", "")) for one in container.get("env") or []
        },
        "mounts": list(filter(None, mounts)),
        # Any change to the manifest replaces the pod.
        "spec": documents.dump(spec),
    }


class Kubelet:
    def __init__(self, call: Call) -> None:
        self.call = call
        self.name = call.value("--hostname-override", socket.gethostname()).lower()
        self.registered = False
        self.manifests: dict[Path, tuple[int, list[dict[str, Any]]]] = {}
        self.daemons: dict[str, dict[str, Any]] | None = None
        self.configured: set[str] = set()

    def static_pods(self) -> list[dict[str, Any]]:
        pods = []
        for path in MANIFESTS.glob("[!.]*"):
            with contextlib.suppress(OSError, Refusal, KeyError):
                changed = path.stat().st_mtime_ns
                if self.manifests.get(path, (None,))[0] != changed:
                    found = [
                        pod_of(f"{one['metadata']['name']}-{self.name}", one["spec"])
                        for one in documents.read(path)
                    ]
                    self.manifests[path] = (changed, found)
                pods += self.manifests[path][1]
        return pods

    def run_pods(self) -> None:
        wanted = self.static_pods() + list((self.daemons or {}).values())
        for identity, pod in runtime.ask("pods").items():
            running = pod.pop("running")
            if pod in wanted and running:
                wanted.remove(pod)
            # Whoever has stopped a pod is about to remove it.
            elif running and (self.daemons is not None or not pod.get("daemon")):
                runtime.ask("remove", id=identity)
        for pod in wanted:
            runtime.ask("run", pod=pod)

    def node(self) -> Object:
        addresses = self.call.values("--node-ip") or [socket.gethostbyname(self.name)]
        listed = [{"type": "InternalIP", "address": address} for address in addresses]
        status = {
            "addresses": [*listed, {"type": "Hostname", "address": self.name}],
            "conditions": [{"type": "Ready", "status": str(network_agents.network_is_ready())}],
            "nodeInfo": {"kubeletVersion": f"v{self.call.version}"},
        }
        labels = {"kubernetes.io/hostname": self.name, "kubernetes.io/os": "linux"}
        return make("Node", self.name, metadata={"labels": labels}, spec={}, status=status)

    def report(self) -> None:
        api = Api.of(self.call.value("--kubeconfig"))
        # A node that was deleted comes back only when its kubelet restarts.
        if self.registered and not api.find("Node", self.name):
            return
        daemons = {}
        for daemon in api.all("DaemonSet"):
            name, template = f"{daemon['metadata']['name']}-{self.name}", daemon["spec"]["template"]
            daemons[name] = {**pod_of(name, template["spec"]), "daemon": True}
            if daemons[name]["spec"] not in self.configured:
                network_agents.run(daemons[name]["image"], api, self.name)
                self.configured.add(daemons[name]["spec"])
        api.apply(self.node(), *map(self.pod_object, api.all("DaemonSet")))
        self.registered, self.daemons = True, daemons

    def pod_object(self, daemon: Object) -> Object:
        ready = {
            "conditions": [{"type": "Ready", "status": "True"}],
            "containerStatuses": [{"ready": True}],
        }
        return make(
            "Pod",
            f"{daemon['metadata']['name']}-{self.name}",
            daemon["metadata"]["namespace"],
            metadata={"labels": dig(daemon, "spec.template.metadata.labels", {})},
            spec={"nodeName": self.name},
            status={"phase": "Running", **ready},
        )


@tool.command("", FLAGS)
def daemon(call: Call) -> None:
    if call.has("--version"):
        print(f"Kubernetes v{call.version}")
        return
    if dig(documents.read(call.value("--config"))[0], "kind") != "KubeletConfiguration":
        raise Refusal("failed to load kubelet config file: not a KubeletConfiguration")
    kubelet = Kubelet(call)
    wire.serve(wire.listen("::", KUBELET_PORT))
    tick = 0
    while True:
        with contextlib.suppress(Refusal, OSError):
            kubelet.run_pods()
            if tick % TICKS_BETWEEN_REPORTS == 0 or not kubelet.registered:
                runtime.ask("revive")
                kubelet.report()
        tick += 1
        time.sleep(TICK)
