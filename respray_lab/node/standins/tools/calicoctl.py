"""With the Kubernetes datastore, where calico's resources are custom resources."""

from __future__ import annotations

import ipaddress
import json
import os

from respray_lab.common.download import Download
from respray_lab.common.unmodelled import Unmodelled
from respray_lab.node.standins import documents
from respray_lab.node.standins.api import Api, Object, make, place, plural
from respray_lab.node.standins.call import Call, Refusal, Tool
from respray_lab.node.standins.custom_resources import CALICO_KINDS
from respray_lab.node.standins.documents import dig

tool = Tool("--allow-version-mismatch", Download("/{version}/calicoctl-linux-{arch}"))
SHORT_NAMES = {"felixconfig": "FelixConfiguration", "bgpconfig": "BGPConfiguration"}
PUBLIC, STORED = "projectcalico.org/v3", "crd.projectcalico.org/v1"


def connect() -> Api:
    if os.environ.get("DATASTORE_TYPE") != "kubernetes":
        raise Unmodelled("calico's etcd datastore")
    return Api.of()


@tool.command("version")
def version(call: Call) -> None:
    print(f"Client Version:    v{call.version}")
    cluster = connect().ask("GET", place(STORED, "ClusterInformation", "default"))
    print(
        f"Cluster Version:   {cluster['spec']['calicoVersion']}\nCluster Type:      kubespray,kdd"
    )


def convert(found: Object, version: str) -> Object:
    metadata = {key: found["metadata"].get(key) for key in ("labels", "annotations")}
    name, spec = found["metadata"]["name"], found.get("spec")
    return make(version, found["kind"], name, metadata=metadata, spec=spec)


@tool.command("get ...", "-o|--output=")
def get(call: Call) -> None:
    api, (word, *names) = connect(), call.words
    kind = SHORT_NAMES.get(word.lower(), word)
    kind = next((one for one in CALICO_KINDS.split() if kind.lower() == plural(one)), kind)
    if kind.lower() not in CALICO_KINDS.lower().split():
        raise Unmodelled(f"calico's {word}")
    answer = api.find(place(STORED, kind, *names[:1]))
    if names and not answer:
        raise Refusal(f"resource does not exist: {kind}({names[0]})")
    found = [convert(one, PUBLIC) for one in (answer or {}).get("items", [answer]) if one]
    if call.value("--output") == "json":
        print(json.dumps(found[0] if names else {"items": found}, indent=2))
    elif call.has("--output"):
        raise Unmodelled("this format")
    else:
        print("NAME   CIDR")
        for one in found:
            print(f"{one['metadata']['name']}   {dig(one, 'spec.cidr', '')}")


@tool.command("apply", "-f|--filename=")
def apply(call: Call) -> None:
    objects = documents.read(call.value("--filename"))
    for found in objects:
        if found.get("apiVersion") != PUBLIC:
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
    api = connect()
    for found in objects:
        api.put(convert(found, STORED))
    print(f"Successfully applied {len(objects)} '{objects[0]['kind']}' resource(s)")
