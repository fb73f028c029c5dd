"""The cluster's objects, without what Kubernetes fills in or makes by itself."""

from __future__ import annotations

import hashlib
import http.client
import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from respray_lab.node.standins.api import Api, Object
from respray_lab.node.standins.call import Refusal
from respray_lab.node.standins.documents import dig

MADE_BY_KUBERNETES = """CertificateSigningRequest ComponentStatus ControllerRevision CSINode
    EndpointSlice Endpoints Event FlowSchema IPAddress Lease Pod PriorityLevelConfiguration
    ReplicaSet"""
BOOKKEEPING = ("kubectl.kubernetes.io/last-applied", "deployment.kubernetes.io/", "deprecated.")


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def essence(kind: str, found: Object) -> Object:
    metadata, status = found.pop("metadata"), found.pop("status", {})
    spec, chosen = found.get("spec") or {}, json.dumps(metadata.get("managedFields"))
    notes = metadata.get("annotations", {}).items()
    own = {
        "labels": metadata.get("labels"),
        "annotations": {name: text for name, text in notes if not name.startswith(BOOKKEEPING)},
    }
    if kind == "Secret":
        found["data"] = {name: digest(value) for name, value in found.get("data", {}).items()}
    elif kind == "CustomResourceDefinition":
        found["spec"] = f"digest {digest(spec)[:12]}"
    elif kind == "Service":
        # The API server draws these where nobody has chosen them.
        for field in ("clusterIPs", "clusterIP"):
            if field == "clusterIPs" or f'"f:{field}"' not in chosen:
                spec.pop(field, None)
        for port in spec.get("ports", []) if '"f:nodePort"' not in chosen else ():
            port.pop("nodePort", None)
    elif kind == "Node":
        # A node's range of addresses and its passing taints depend on who was first.
        taints = [one for one in spec.get("taints", []) if "not-ready" not in one["key"]]
        found["spec"] = {"taints": taints, "unschedulable": spec.get("unschedulable", False)}
        versions = ("kubeletVersion", "containerRuntimeVersion")
        own["versions"] = {name: dig(status, f"nodeInfo.{name}") for name in versions}
    return {key: value for key, value in {**own, **found}.items() if value}


def listed(api: Api) -> Iterator[tuple[str, Object]]:
    """One connection serves all, since there are some eighty requests."""
    connection = http.client.HTTPSConnection(
        urlsplit(api.server).netloc, timeout=5, context=api.tls
    )

    def get(path: str) -> Any:
        connection.request("GET", path)
        answer = connection.getresponse()
        text = answer.read()
        if answer.status in (401, 403):
            raise Refusal(text.decode())
        return json.loads(text) if answer.status == 200 else {}

    groups = [f"/apis/{one['preferredVersion']['groupVersion']}" for one in get("/apis")["groups"]]
    skipped = MADE_BY_KUBERNETES.split()
    for group in ["/api/v1", *groups]:
        for resource in get(group).get("resources", []):
            if "list" in resource["verbs"] and resource["kind"] not in skipped:
                for found in get(f"{group}/{resource['name']}").get("items") or []:
                    yield resource["kind"], found


def of_cluster() -> dict[str, str] | None:
    """Each as JSON, by its kind and name. None if this node cannot ask an API server."""

    def name(kind: str, metadata: Object) -> str:
        return f"{kind} " + "/".join(filter(None, (metadata.get("namespace"), metadata["name"])))

    try:
        return {
            name(kind, found["metadata"]): json.dumps(essence(kind, found))
            for kind, found in listed(Api.of("/etc/kubernetes/admin.conf"))
        }
    except (Refusal, OSError, KeyError, http.client.HTTPException):
        return None
