"""Calico's resources in either datastore: as custom resources, or as keys of the real etcd."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Mapping

from respray_lab.common import programs
from respray_lab.node.standins.api import Api, Object, make, place, plural
from respray_lab.node.standins.call import Refusal
from respray_lab.node.standins.documents import dig

PUBLIC, STORED = "projectcalico.org/v3", "crd.projectcalico.org/v1"
# calico keeps what it adds to a node in the annotations of Kubernetes's own.
OF_NODE = "projectcalico.org/node"


def convert(found: Object, version: str) -> Object:
    metadata = {key: found["metadata"].get(key) for key in ("labels", "annotations")}
    name, spec = found["metadata"]["name"], found.get("spec")
    return make(version, found["kind"], name, metadata=metadata, spec=spec)


def node(name: str) -> Object:
    return make(PUBLIC, "Node", name, spec={"bgp": {}})


class InKubernetes:
    def __init__(self, api: Api) -> None:
        self.api = api

    def list(self, kind: str) -> list[Object]:
        if kind != "Node":
            found = dig(self.api.find(place(STORED, kind)), "items", [])
            return [convert(one, PUBLIC) for one in found]
        nodes = [one["metadata"] for one in self.api.ask("GET", place("v1", kind))["items"]]
        own = {one["name"]: one.get("annotations", {}).get(OF_NODE) for one in nodes}
        return [json.loads(text) if text else node(name) for name, text in own.items()]

    def put(self, new: Object) -> None:
        if new["kind"] != "Node":
            self.api.put(convert(new, STORED))
            return
        # calico replaces a node through its status, which is all that a worker's account may do.
        path = place("v1", "Node", new["metadata"]["name"])
        whole = self.api.ask("GET", path)
        whole["metadata"].setdefault("annotations", {})[OF_NODE] = json.dumps(new)
        del whole["metadata"]["resourceVersion"]
        self.api.ask("PUT", f"{path}/status", whole)


class InEtcd:
    def __init__(self, environment: Mapping[str, str]) -> None:
        names = {"endpoints": "ENDPOINTS", "cacert": "CA_CERT_FILE", "cert": "CERT_FILE"}
        given = {**names, "key": "KEY_FILE"}.items()
        flags = [f"--{flag}={environment.get(f'ETCD_{name}', '')}" for flag, name in given]
        self.command = [*programs.any_release("etcdctl"), *flags]

    def ask(self, verb: str, kind: str, name: str, *words: str) -> str:
        key = f"/calico/resources/v3/projectcalico.org/{plural(kind)}/{name}"
        done = subprocess.run([*self.command, verb, key, *words], capture_output=True, text=True)
        if done.returncode:
            raise Refusal(f"Failed to reach the datastore: {done.stderr.strip()}")
        return done.stdout

    def list(self, kind: str) -> list[Object]:
        values = self.ask("get", kind, "", "--prefix", "--print-value-only")
        return [json.loads(line) for line in values.splitlines()]

    def put(self, new: Object) -> None:
        self.ask("put", new["kind"], new["metadata"]["name"], json.dumps(new))
