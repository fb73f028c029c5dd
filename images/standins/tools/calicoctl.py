"""With the Kubernetes datastore, where calico's resources are custom resources."""

from __future__ import annotations

import ipaddress
import json
import os

from standins import documents, printing
from standins.api import Api
from standins.call import Call, Refusal, Tool, Unmodelled
from standins.documents import dig

tool = Tool("--allow-version-mismatch")
SHORT_NAMES = {"felixconfig": "FelixConfiguration", "bgpconfig": "BGPConfiguration"}


def connect() -> Api:
    if os.environ.get("DATASTORE_TYPE") != "kubernetes":
        raise Unmodelled("calico's etcd datastore")
    return Api.of()


@tool.command("version")
def version(call: Call) -> None:
    print(f"Client Version:    v{call.version}")
    cluster = connect().get("ClusterInformation", "default")
    print(
        f"Cluster Version:   {cluster['spec']['calicoVersion']}\nCluster Type:      kubespray,kdd"
    )


@tool.command("get ...", "-o|--output=")
def get(call: Call) -> None:
    api, (word, *names) = connect(), call.words
    kind = SHORT_NAMES.get(word.lower(), word)
    if not api.find("CustomResourceDefinition", "ippools.crd.projectcalico.org"):
        if names:
            raise Refusal(
                f"resource does not exist: {kind}({names[0]}) with error: the "
                "server could not find the requested resource"
            )
        found = []
    elif names:
        found = list(filter(None, [api.find(kind, names[0])]))
        if not found:
            raise Refusal(f"resource does not exist: {kind}({names[0]})")
    else:
        found = api.all(kind)
    if call.has("--output"):
        printing.show(found, bool(names), call.value("--output"), True)
    else:
        printing.table(
            [
                ["NAME", "CIDR"],
                *([one["metadata"]["name"], dig(one, "spec.cidr", "")] for one in found),
            ]
        )


@tool.command("apply", "-f|--filename=")
def apply(call: Call) -> None:
    objects = documents.read(call.value("--filename"))
    for found in objects:
        if found.get("apiVersion") != "projectcalico.org/v3":
            raise Refusal(
                "Failed to execute command: Unknown resource type "
                f"({found.get('kind')}) and/or version"
            )
        if found["kind"] == "Node":
            raise Unmodelled("calico's nodes")
        if found["kind"] == "IPPool":
            try:
                ipaddress.ip_network(dig(found, "spec.cidr", ""))
            except ValueError:
                raise Refusal(
                    "Failed to execute command: error with field IPpool.CIDR = "
                    f"{json.dumps(dig(found, 'spec.cidr'))}"
                ) from None
    connect().apply(*objects)
    print(f"Successfully applied {len(objects)} '{objects[0]['kind']}' resource(s)")
