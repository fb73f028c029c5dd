"""The Node object and its lease."""

from __future__ import annotations

import datetime
import ipaddress
import platform
import socket
import time

from respray_lab.common.network import GATEWAY
from respray_lab.node.standins import network_agents, runtime
from respray_lab.node.standins.api import Api, Object, make, place
from respray_lab.node.standins.kubelet.settings import Settings

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), "")
LEASE_SECONDS = 40


def now(form: str = "%Y-%m-%dT%H:%M:%SZ") -> str:
    return datetime.datetime.now(datetime.timezone.utc).strftime(form)


def default_address() -> str:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((GATEWAY, 9))
        return str(probe.getsockname()[0])


class Node:
    def __init__(self, settings: Settings, version: str) -> None:
        self.settings, self.version, self.name = settings, version, settings.name
        self.path = place("v1", "Node", self.name)
        given = [ipaddress.ip_address(text) for text in settings.items("node-ip")]
        self.addresses = [str(one) for one in given if not one.is_unspecified] or [
            default_address()
        ]
        self.uid, self.ready, self.runtime, self.renewed = "", False, "", 0.0

    def labels(self) -> dict[str, str]:
        own = {"os": "linux", "arch": ARCHITECTURE}
        labels = {f"{era}kubernetes.io/{key}": own[key] for era in ("", "beta.") for key in own}
        given = dict(pair.partition("=")[::2] for pair in self.settings.items("node-labels"))
        return {**labels, "kubernetes.io/hostname": self.name, **given}

    def status(self) -> Object:
        states = dict.fromkeys(("MemoryPressure", "DiskPressure", "PIDPressure"), False)
        states["Ready"] = self.ready
        times = {"lastHeartbeatTime": now(), "lastTransitionTime": now()}
        conditions = [{"type": kind, "status": str(on), **times} for kind, on in states.items()]
        if not self.ready:
            conditions[-1].update(reason="KubeletNotReady", message="cni plugin not initialized")
        # The capacity is the same on every machine, so that the same pods fit.
        room = {"cpu": "8", "memory": "32Gi", "ephemeral-storage": "100Gi"}
        room["pods"] = str(self.settings["max-pods"])
        addresses = [{"type": "InternalIP", "address": address} for address in self.addresses]
        return {
            "addresses": [*addresses, {"type": "Hostname", "address": self.name}],
            "allocatable": room,
            "capacity": room,
            "conditions": conditions,
            "daemonEndpoints": {"kubeletEndpoint": {"Port": int(self.settings["port"])}},
            "nodeInfo": {
                "architecture": ARCHITECTURE,
                "containerRuntimeVersion": runtime.ask("version"),
                "kernelVersion": platform.release(),
                "kubeletVersion": f"v{self.version}",
                "operatingSystem": "linux",
            },
        }

    def register(self, api: Api) -> None:
        """Once for each start, so a node that was deleted comes back only after a restart."""
        self.ready = network_agents.network_is_ready()
        spec = {"taints": self.settings.taints, "providerID": self.settings["provider-id"]}
        metadata, status = {"labels": self.labels()}, self.status()
        if api.find(self.path):
            found = api.ask("PATCH", f"{self.path}/status", {"status": status})
        else:
            found = api.create(
                make("v1", "Node", self.name, metadata=metadata, spec=spec, status=status)
            )
        self.uid = found["metadata"]["uid"]

    def report(self, api: Api) -> None:
        if not self.uid:
            self.register(api)
        due = time.monotonic() > self.renewed + LEASE_SECONDS / 4
        current = (network_agents.network_is_ready(), runtime.ask("version"))
        if not due and (self.ready, self.runtime) == current:
            return
        self.ready, self.runtime = current
        node = api.find(self.path)
        if node:
            # The controller manager marks a node that it has not heard from as Unknown.
            said = {one["type"]: one["status"] for one in node["status"].get("conditions", [])}
            version = node["status"]["nodeInfo"]["containerRuntimeVersion"]
            if (said.get("Ready"), version) != (str(self.ready), self.runtime):
                api.ask("PATCH", f"{self.path}/status", {"status": self.status()})
            spec = {"holderIdentity": self.name, "leaseDurationSeconds": LEASE_SECONDS}
            spec["renewTime"] = now("%Y-%m-%dT%H:%M:%S.%fZ")
            lease = ("coordination.k8s.io/v1", "Lease", self.name, "kube-node-lease")
            api.put(make(*lease, metadata={"ownerReferences": [self.as_owner()]}, spec=spec))
        self.renewed = time.monotonic()

    def as_owner(self) -> Object:
        return {"apiVersion": "v1", "kind": "Node", "name": self.name, "uid": self.uid}
