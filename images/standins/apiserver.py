"""The API server: keeps objects, and refuses unknown kinds, missing namespaces and bad names."""

from __future__ import annotations

import re
import socket
import threading
from typing import Any

from standins import store
from standins.call import Refusal, Unmodelled
from standins.documents import dig, merge

Object = dict[str, Any]

# Each built-in kind, with its short name after a colon.
NAMESPACED = """ConfigMap:cm CronJob:cj DaemonSet:ds Deployment:deploy Endpoints:ep EndpointSlice
    Event:ev HorizontalPodAutoscaler:hpa Ingress:ing Job Lease LimitRange:limits
    NetworkPolicy:netpol PersistentVolumeClaim:pvc Pod:po PodDisruptionBudget:pdb ReplicaSet:rs
    ResourceQuota:quota Role RoleBinding Secret Service:svc ServiceAccount:sa StatefulSet:sts"""
GLOBAL = """APIService CertificateSigningRequest:csr ClusterRole ClusterRoleBinding CSIDriver
    CustomResourceDefinition:crd IngressClass MutatingWebhookConfiguration Namespace:ns Node:no
    PersistentVolume:pv PodSecurityPolicy:psp PriorityClass:pc RuntimeClass StorageClass:sc
    ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration
    VolumeAttachment"""
FIRST_NAMESPACES = ("default", "kube-node-lease", "kube-public", "kube-system")
KUBELET_PORT = 10250


def plural(kind: str) -> str:
    return (
        re.sub(r"ss$", "sse", re.sub(r"(?<![aeiou])y$", "ie", kind.lower())).removesuffix("s") + "s"
    )


def host_is_down(node: Object) -> bool:
    """A kubelet that only restarts stays within its grace period, so a refusal does not count."""
    try:
        address = dig(node, "status.addresses")[0]["address"]
        socket.create_connection((address, KUBELET_PORT), timeout=5).close()
    except OSError as error:
        return not isinstance(error, ConnectionRefusedError)
    return False


class Server:
    def __init__(self, cluster: str, version: str) -> None:
        self.prefix, self.version = f"kubernetes/{cluster}", version
        self.lock = threading.Lock()

    def kind(self, word: str) -> tuple[str, bool]:
        """The kind that a user's word stands for, and whether it has a namespace."""
        name = word.lower().split(".")[0]
        for kinds, namespaced in ((NAMESPACED, True), (GLOBAL, False)):
            for kind, _, short in (entry.partition(":") for entry in kinds.split()):
                if name in (kind.lower(), plural(kind), short):
                    return kind, namespaced
        for definition in store.under(f"{self.prefix}/CustomResourceDefinition/").values():
            names = definition["spec"]["names"]
            if name in (names["kind"].lower(), names["plural"], *names.get("shortNames", [])):
                return names["kind"], definition["spec"]["scope"] == "Namespaced"
        raise Refusal(f'error: the server doesn\'t have a resource type "{word}"')

    def key(self, word: str, name: str, namespace: str) -> str:
        kind, namespaced = self.kind(word)
        return f"{self.prefix}/{kind}/{(namespace or 'default') if namespaced else ''}/{name}"

    def observed(self, found: Object) -> Object:
        if found["kind"] == "Node" and host_is_down(found):
            found["status"]["conditions"] = [{"type": "Ready", "status": "Unknown"}]
        return found

    def get(self, kind: str, name: str, namespace: str) -> Object:
        found = store.get(self.key(kind, name, namespace))
        if not found:
            raise Refusal(
                f'Error from server (NotFound): {plural(self.kind(kind)[0])} "{name}" not found'
            )
        return self.observed(found)

    def write(self, new: Object, replace: bool) -> str:
        if not new.get("apiVersion") or not new.get("kind"):
            raise Refusal("error: error validating data: [apiVersion not set, kind not set]")
        name, namespace = dig(new, "metadata.name"), dig(new, "metadata.namespace", "default")
        try:
            kind, namespaced = self.kind(new["kind"])
        except Refusal:
            raise Refusal(
                f'error: no matches for kind "{new["kind"]}" in version "{new["apiVersion"]}"'
            ) from None
        if not name:
            raise Refusal("error: resource name may not be empty")
        if kind == "Node" and not re.fullmatch(r"[a-z0-9]([-a-z0-9.]*[a-z0-9])?", name):
            raise Refusal(
                f'Node "{name}" is invalid: metadata.name: must be a lowercase RFC 1123 subdomain'
            )
        if namespaced and namespace not in FIRST_NAMESPACES:
            self.get("Namespace", namespace, "")
        key = self.key(kind, name, namespace)
        old = store.get(key)
        revision = dig(old, "metadata.resourceVersion", "0")
        stamp = {"namespace": namespace if namespaced else None, "resourceVersion": revision}
        merged = merge(merge({} if replace else old, new), {"metadata": stamp})
        if kind == "CustomResourceDefinition":
            merged["status"] = {"conditions": [{"type": "Established", "status": "True"}]}
        if merged == old:
            return "unchanged"
        merged["metadata"]["resourceVersion"] = str(int(revision) + 1)
        store.put(key, merged)
        return "configured" if old else "created"

    def answer(self, request: dict[str, Any]) -> Any:
        verb, kind = request["verb"], request.get("kind", "")
        place = (kind, request.get("name", ""), request.get("namespace") or "")
        if verb == "version":
            return self.version
        if verb == "find":
            return store.get(self.key(*place))
        if verb == "get":
            return self.get(*place)
        if verb == "list":
            everywhere = request["namespace"] is None
            prefix = f"{self.prefix}/{self.kind(kind)[0]}/" if everywhere else self.key(*place)
            return [self.observed(found) for found in store.under(prefix).values()]
        with self.lock:
            if verb in ("apply", "replace"):
                return [self.write(new, verb == "replace") for new in request["objects"]]
            if verb == "delete":
                self.get(*place)
                store.put(self.key(*place), None)
                return None
        raise Unmodelled(verb)
