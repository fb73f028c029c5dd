"""kubectl's output formats."""

from __future__ import annotations

import json
import re
import sys

from standins import documents, jsonpath
from standins.api import Object
from standins.call import Unmodelled
from standins.documents import dig

ROLE = "node-role.kubernetes.io/"


def table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        print("   ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())


def summary(found: Object) -> dict[str, str]:
    name = found["metadata"]["name"]
    if found["kind"] != "Node":
        return {"NAME": name, "AGE": "1m"}
    ready = dig(found, "status.conditions")[0]["status"] == "True"
    cordoned = ",SchedulingDisabled" if dig(found, "spec.unschedulable") else ""
    roles = [key.removeprefix(ROLE) for key in found["metadata"]["labels"] if key.startswith(ROLE)]
    return {
        "NAME": name,
        "STATUS": ("Ready" if ready else "NotReady") + cordoned,
        "ROLES": ",".join(sorted(roles)) or "<none>",
        "AGE": "1m",
        "VERSION": dig(found, "status.nodeInfo.kubeletVersion"),
    }


def columns(spec: str, found: Object) -> dict[str, str]:
    pairs = (column.split(":", 1) for column in re.split(r",(?=[\w-]+:)", spec))
    return {
        name: ",".join(map(jsonpath.show, jsonpath.select(path, found))) or "<none>"
        for name, path in pairs
    }


def show(objects: list[Object], one: bool, output: str, headers: bool) -> None:
    whole = objects[0] if one else {"apiVersion": "v1", "kind": "List", "items": objects}
    style, _, template = output.partition("=")
    if style == "json":
        print(json.dumps(whole, indent=4))
    elif style == "yaml":
        print(documents.dump(whole), end="")
    elif style == "name":
        for found in objects:
            print(f"{found['kind'].lower()}/{found['metadata']['name']}")
    elif style == "jsonpath":
        print(jsonpath.render(template, whole), end="")
    elif style == "jsonpath-as-json":
        print(json.dumps(jsonpath.select(template.strip("{}"), whole), indent=4))
    elif style == "go-template":
        print(jsonpath.render_go(template, whole), end="")
    elif style not in ("", "custom-columns"):
        raise Unmodelled(f"the format {style}")
    elif not objects:
        print("No resources found", file=sys.stderr)
    else:
        rows = [columns(template, found) if style else summary(found) for found in objects]
        table([list(rows[0])] * headers + [list(row.values()) for row in rows])
