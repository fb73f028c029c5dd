from __future__ import annotations

import ipaddress
import json
import os

from respray_lab.common.download import Download
from respray_lab.common.unmodelled import Unmodelled
from respray_lab.node.standins import documents, runtime
from respray_lab.node.standins.api import Api, Object, plural
from respray_lab.node.standins.calico_store import PUBLIC, InEtcd, InKubernetes
from respray_lab.node.standins.call import Call, Refusal, Tool
from respray_lab.node.standins.custom_resources import CALICO_KINDS
from respray_lab.node.standins.documents import dig

tool = Tool("--allow-version-mismatch", Download("/{version}/calicoctl-linux-{arch}"))
KINDS = {
    "felixconfig": "FelixConfiguration",
    "bgpconfig": "BGPConfiguration",
    **{
        name: kind
        for kind in f"Node {CALICO_KINDS}".split()
        for name in (kind.lower(), plural(kind))
    },
}


def connect() -> InKubernetes | InEtcd:
    if os.environ.get("DATASTORE_TYPE") == "kubernetes":
        runtime.settle()
        return InKubernetes(Api.of())
    return InEtcd(os.environ)


def find(word: str, *names: str) -> list[Object]:
    kind = KINDS.get(word.lower())
    if not kind:
        raise Unmodelled(f"calico's {word}")
    found = [one for one in connect().list(kind) if not names or one["metadata"]["name"] in names]
    if names and not found:
        raise Refusal(f"resource does not exist: {kind}({names[0]})")
    return found


@tool.command("version")
def version(call: Call) -> None:
    print(f"Client Version:    v{call.version}")
    cluster = find("ClusterInformation", "default")[0]
    print(f"Cluster Version:   {cluster['spec']['calicoVersion']}\nCluster Type:      kubespray")


@tool.command("get ...", "-o|--output=")
def get(call: Call) -> None:
    found = find(*call.words)
    if call.value("--output") == "json":
        print(json.dumps(found[0] if call.words[1:] else {"items": found}, indent=2))
    elif call.has("--output"):
        raise Unmodelled("this format")
    else:
        print("NAME   CIDR")
        for one in found:
            print(f"{one['metadata']['name']}   {dig(one, 'spec.cidr', '')}")


def read(call: Call) -> list[Object]:
    objects = documents.read(call.value("--filename"))
    for found in objects:
        if found.get("apiVersion") != PUBLIC:
            raise Refusal(
                "Failed to execute command: Unknown resource type "
                f"({found.get('kind')}) and/or version"
            )
        if found["kind"] == "IPPool":
            try:
                ipaddress.ip_network(dig(found, "spec.cidr", ""))
            except ValueError:
                raise Refusal(
                    "Failed to execute command: error with field IPpool.CIDR = "
                    f"{json.dumps(dig(found, 'spec.cidr'))}"
                ) from None
    return objects


def store(verb: str, objects: list[Object]) -> None:
    datastore = connect()
    for found in objects:
        datastore.put(found)
    print(f"Successfully {verb} {len(objects)} '{objects[0]['kind']}' resource(s)")


@tool.command("apply", "-f|--filename=")
def apply(call: Call) -> None:
    store("applied", read(call))


@tool.command("replace", "-f|--filename=")
def replace(call: Call) -> None:
    objects = read(call)
    for found in objects:
        find(found["kind"], found["metadata"]["name"])
    store("replaced", objects)


@tool.command("patch ...", "-p|--patch=")
def patch(call: Call) -> None:
    change = documents.parse(call.value("--patch"), "the patch")[0]
    store("patched", [documents.merge(one, change) for one in find(*call.words)])


@tool.command("label ...", "--overwrite")
def label(call: Call) -> None:
    found, (key, _, value) = find(*call.words[:2])[0], call.words[2].partition("=")
    if key in dig(found, "metadata.labels", {}) and not call.has("--overwrite"):
        raise Refusal(f"failed to update label of {call.words[1]}, key {key} is already present")
    store("labelled", [documents.merge(found, {"metadata": {"labels": {key: value}}})])
