"""This node's pods in the API: the mirrors of static pods, and those that were scheduled here."""

from __future__ import annotations

import ipaddress
import zlib

from respray_lab.common import programs
from respray_lab.node.standins import documents, network_agents, runtime
from respray_lab.node.standins.api import Api, Declined, Object, place, place_of
from respray_lab.node.standins.call import Refusal
from respray_lab.node.standins.documents import dig
from respray_lab.node.standins.kubelet.node import Node, now
from respray_lab.node.standins.kubelet.static import StaticPod

MIRROR = "kubernetes.io/config.mirror"
CONDITIONS = ("Initialized", "Ready", "ContainersReady", "PodScheduled")
VOLUMES = {"ConfigMap": ("configMap", "name"), "Secret": ("secret", "secretName")}


def require_volumes(api: Api, pod: Object) -> None:
    for volume in pod["spec"].get("volumes", []):
        for kind, (field, key) in VOLUMES.items():
            name = dig(volume, f"{field}.{key}")
            if name and not dig(volume, f"{field}.optional"):
                api.ask("GET", place("v1", kind, name, pod["metadata"]["namespace"]))


class Pods:
    def __init__(self, node: Node) -> None:
        self.node = node
        self.path = f"/api/v1/pods?fieldSelector=spec.nodeName%3D{node.name}"
        # The pods that have started since this kubelet did.
        self.started: set[str] = set()

    def address(self, pod: Object) -> str:
        subnets = programs.lab()["cluster_subnets"]
        if pod["spec"].get("hostNetwork") or not subnets:
            return self.node.addresses[0]
        subnet = ipaddress.ip_network(subnets[0], strict=False)
        return str(subnet[zlib.crc32(pod["metadata"]["uid"].encode()) % subnet.num_addresses])

    def report(self, api: Api, pod: Object, phase: str, ready: bool) -> None:
        said = {one["type"]: one["status"] for one in dig(pod, "status.conditions", [])}
        if (dig(pod, "status.phase"), said.get("Ready")) == (phase, str(ready)):
            return
        ended = {"terminated": {"exitCode": 0, "reason": "Completed", "finishedAt": now()}}
        state = ended if phase == "Succeeded" else {"running": {"startedAt": now()}}
        if phase == "Pending":
            state = {"waiting": {"reason": "ContainerCreating"}}

        def containers(field: str, state: Object) -> list[Object]:
            common = {"ready": ready, "restartCount": 0, "imageID": "", "state": state}
            found = pod["spec"].get(field, [])
            return [{"name": one["name"], "image": one["image"], **common} for one in found]

        holds = {kind: ready or "Ready" not in kind for kind in CONDITIONS}
        status = {
            "phase": phase,
            "conditions": [
                {"type": kind, "status": str(on), "lastTransitionTime": now()}
                for kind, on in holds.items()
            ],
            "hostIP": self.node.addresses[0],
            "podIP": self.address(pod),
            "podIPs": [{"ip": self.address(pod)}],
            "startTime": dig(pod, "status.startTime", now()),
            "containerStatuses": containers("containers", state),
            "initContainerStatuses": containers("initContainers", ended if ready else state),
        }
        api.ask("PATCH", f"{place_of(pod)}/status", {"status": status})

    def delete(self, api: Api, pod: Object) -> None:
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}}
        api.ask("DELETE", place_of(pod), options)

    def mirror(self, api: Api, static: StaticPod, old: Object | None) -> None:
        is_current = old and old["metadata"]["annotations"][MIRROR] == static.uid
        if old and is_current and "deletionTimestamp" not in old["metadata"]:
            self.report(api, old, "Running", static.ready)
            return
        # kubeadm takes a new mirror to mean that the new program runs.
        if static.starting:
            return
        if old:
            self.delete(api, old)
        notes = {MIRROR: static.uid, "kubernetes.io/config.hash": static.uid}
        metadata = {
            "name": static.name,
            "namespace": dig(static.manifest, "metadata.namespace", "default"),
            "annotations": {**notes, "kubernetes.io/config.source": "file"},
            "ownerReferences": [{**self.node.as_owner(), "controller": True}],
        }
        patch = {"metadata": metadata, "spec": {"nodeName": self.node.name}, "status": None}
        created = api.create(documents.merge(static.manifest, patch))
        self.report(api, created, "Running", static.ready)

    def run(self, api: Api, pod: Object, running: set[str]) -> None:
        uid, spec = pod["metadata"]["uid"], pod["spec"]
        if dig(pod, "status.phase") in ("Succeeded", "Failed"):
            return
        if uid not in self.started or uid not in running:
            images = [one["image"] for one in spec.get("initContainers", []) + spec["containers"]]
            try:
                if not spec.get("hostNetwork") and not network_agents.network_is_ready():
                    raise Refusal("the network is not ready")
                require_volumes(api, pod)
                network_agents.run(api, pod)
                if uid not in running:
                    entry = {"name": pod["metadata"]["name"], "uid": uid, "images": images}
                    runtime.ask("run", pod={**entry, "namespace": pod["metadata"]["namespace"]})
            except Refusal:
                self.report(api, pod, "Pending", False)
                raise
            self.started.add(uid)
        lasts = spec["restartPolicy"] == "Always"
        self.report(api, pod, "Running" if lasts else "Succeeded", lasts)

    def sync(self, api: Api, statics: list[StaticPod]) -> dict[str, str]:
        """Returns what keeps each pod from running, by its name."""
        listed = [
            {**pod, "apiVersion": "v1", "kind": "Pod"} for pod in api.ask("GET", self.path)["items"]
        ]
        mirrors = {
            pod["metadata"]["name"]: pod
            for pod in listed
            if MIRROR in dig(pod, "metadata.annotations", {})
        }
        scheduled = [pod for pod in listed if pod["metadata"]["name"] not in mirrors]
        alive = [pod for pod in scheduled if "deletionTimestamp" not in pod["metadata"]]
        known = runtime.ask("pods")
        for identity, entry in known.items():
            if not entry.get("static") and entry["uid"] not in [
                p["metadata"]["uid"] for p in alive
            ]:
                runtime.ask("remove", id=identity)
        running = {entry["uid"] for entry in known.values() if entry["running"]}
        trouble = {}
        for static in statics:
            try:
                self.mirror(api, static, mirrors.pop(static.name, None))
            except Declined as declined:
                trouble[static.name] = str(declined)
        for pod in [*mirrors.values(), *scheduled]:
            try:
                if pod in alive:
                    self.run(api, pod, running)
                else:
                    self.delete(api, pod)
            except Refusal as refusal:
                trouble[pod["metadata"]["name"]] = str(refusal)
        return trouble
