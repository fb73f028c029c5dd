"""On a control plane: is every node Ready at its version, and does a pod run on those in question?

Reads an `Inspection` on stdin, and prints a finding for each check.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

from respray_lab.common.messages import Inspection, InspectionAnswer

# Host to what is wrong with it, which is empty if nothing is.
Findings = dict[str, str]


class Cluster:
    def __init__(self, inspection: Inspection) -> None:
        self.inspection = inspection
        # Each host's name in Kubernetes.
        self.names: dict[str, str] = {}

    def kubectl(self, *words: str, manifest: Any = None) -> str:
        command = [*self.inspection["kubectl"], "--request-timeout=20s", "-n=kube-system", *words]
        text = json.dumps(manifest)
        return subprocess.run(
            command, input=text, text=True, capture_output=True, check=True
        ).stdout

    def settle(self, check: Callable[[], Findings], hosts: list[str]) -> Findings:
        deadline = time.monotonic() + self.inspection["patience"]
        while True:
            try:
                findings = check()
            except subprocess.CalledProcessError as error:
                findings = dict.fromkeys(hosts, f"kubectl failed: {error.stderr.strip()}")
            if not any(findings.values()) or time.monotonic() > deadline:
                return findings
            time.sleep(1)

    def readiness(self) -> Findings:
        versions = self.inspection["versions"]
        findings = dict.fromkeys(versions, "the cluster has no such node")
        for node in json.loads(self.kubectl("get", "nodes", "-o=json"))["items"]:
            name, status = node["metadata"]["name"], node["status"]
            known = [self.inspection["hosts"].get(a["address"]) for a in status["addresses"]]
            host = next(filter(None, known), name)
            if host in self.inspection["stopped"]:
                continue
            self.names[host] = name
            ready = next(one for one in status["conditions"] if one["type"] == "Ready")
            version = status["nodeInfo"]["kubeletVersion"].removeprefix("v")
            if ready["status"] != "True":
                findings[host] = f"the node is not Ready: {ready.get('message')}"
            elif version != versions.get(host, version):
                findings[host] = f"the node runs {version}, not {versions[host]}"
            else:
                findings[host] = ""
        return findings

    def system_pods(self) -> Findings:
        """A node is Ready without kube-proxy or DNS, and a cluster that lacks them is broken."""
        pods = json.loads(self.kubectl("get", "pods", "-o=json"))["items"]

        def is_down(pod: Any) -> bool:
            ready = [one["ready"] for one in pod["status"].get("containerStatuses", [])]
            return pod["status"]["phase"] != "Succeeded" and not (ready and all(ready))

        down = [(p["spec"].get("nodeName"), p["metadata"]["name"]) for p in pods if is_down(p)]
        return {
            host: "; ".join(f"{pod} is not ready" for node, pod in down if node == name)
            for host, name in self.names.items()
        }

    def pod(self, host: str, name: str) -> str:
        manifest = {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": name, "labels": {"respray": "check"}},
            "spec": {
                "nodeName": self.names[host],
                "tolerations": [{"operator": "Exists"}],
                "containers": [{"name": "pause", "image": self.inspection["image"]}],
            },
        }
        status = json.loads(self.kubectl("apply", "-f-", "-o=json", manifest=manifest))["status"]
        if any(one["ready"] for one in status.get("containerStatuses", [])):
            return ""
        events = self.kubectl("get", "events", f"--field-selector=involvedObject.name={name}")
        return f"the pod is {status.get('phase')}\n{events}"

    def pods(self) -> Findings:
        names = {host: f"respray-{os.urandom(4).hex()}" for host in self.inspection["pods_on"]}
        findings = self.settle(lambda: {h: self.pod(h, n) for h, n in names.items()}, list(names))
        if names and not any(findings.values()):
            self.kubectl("delete", "pods", "--selector=respray=check", "--now")
        return findings


def main() -> None:
    cluster = Cluster(json.load(sys.stdin))
    hosts = list(cluster.inspection["versions"])
    checks: tuple[Callable[[], Findings], ...] = (
        lambda: cluster.settle(cluster.readiness, hosts),
        lambda: cluster.settle(cluster.system_pods, hosts),
        cluster.pods,
    )
    findings: InspectionAnswer = []
    for check in checks:
        findings.append(check())
        if any(findings[-1].values()):
            break
    json.dump(findings, sys.stdout)


if __name__ == "__main__":
    main()
