"""The variables that respray sets. docs/real.md gives the reason for each."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from respray_lab.controller.defaults import Variables, is_true

IN_A_CONTAINER = {
    "kube_proxy_mode": "iptables",
    "kube_proxy_conntrack_max_per_core": 0,
    "enable_nodelocaldns": False,
}
FROM_PACKAGES = {"kube_network_plugin": "cni", "enable_dns_autoscaler": False}
RUNTIME = "containerd_runc_runtime"


class Objection(Exception):
    """The trial cannot run as asked at this commit."""


def known_versions(variables: Variables) -> dict[str, str]:
    """Each Kubernetes version with a checksum, and how this commit spells it."""
    table = variables.raw.get("kubelet_checksums", {}).get(variables.raw["host_architecture"], {})
    return {str(name).removeprefix("v"): str(name) for name in table}


def newest_known(offered: list[str], variables: Variables) -> str:
    known = known_versions(variables)
    usable = [version for version in offered if version in known]
    if not usable:
        raise Objection(
            f"this commit has no checksum for Kubernetes {', '.join(offered)}, which "
            f"--kube-version names; it has {', '.join(known)}"
        )
    return known[max(usable, key=lambda version: [int(part) for part in version.split(".")])]


def confined(runtime: Mapping[str, Any]) -> dict[str, Any]:
    """The commit's own runtime, but started through node/real/runc.sh."""
    options = {k: v for k, v in runtime.get("options", {}).items() if k.lower() != "binaryname"}
    options["BinaryName"] = "/opt/respray/node/real/runc.sh"
    plain: dict[str, Any] = json.loads(json.dumps({**runtime, "options": options}))
    return plain


def same(given: Any, needed: Any) -> bool:
    if isinstance(needed, bool):
        return is_true(given) == needed
    return str(given) == str(needed)


def choose(
    variables: Variables,
    given: Mapping[str, Mapping[str, Any]],
    source: str | None,
    kube_versions: list[str],
) -> dict[str, Any]:
    """`given` has each host's variables as the scenario sets them, without the sample's."""
    chosen: dict[str, Any] = {}
    if source:
        chosen.update(IN_A_CONTAINER)
        if variables.raw.get(RUNTIME):
            chosen[RUNTIME] = confined(variables.raw[RUNTIME])
    if source == "packages":
        chosen.update(FROM_PACKAGES)
    if kube_versions:
        chosen["kube_version"] = newest_known(kube_versions, variables)
    for host, own in given.items():
        for name in (name for name in chosen if name in own):
            value = variables.render(own[name])
            if not same(value, chosen[name]):
                by = (
                    "--kube-version" if name == "kube_version" else f"the real tier, from {source},"
                )
                raise Objection(
                    f"the scenario sets {name} to {json.dumps(value)} for {host}, and {by} needs "
                    f"{json.dumps(chosen[name])}; take it out of the scenario"
                )
    return chosen
