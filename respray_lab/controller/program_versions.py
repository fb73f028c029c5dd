"""The real programs that a step of the default tier asks for, by kubespray's own variables."""

from __future__ import annotations

import contextlib
import ipaddress
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from respray_lab.common import programs
from respray_lab.common.messages import Request, Wants
from respray_lab.common.real_programs import REAL_PROGRAMS
from respray_lab.controller.defaults import Variables, is_true
from respray_lab.controller.workspace import tree_of

# Hosts that agree in these variables ask for the same programs.
RELEVANT = re.compile(r"version|enabled|_tag|_url|_type|loadbalancer|container_manager|downloads")
MEMBERS = {"kube_control_plane", "kube_node", "calico_rr", "kube-master", "kube-node"}
SUBNETS = ("kube_pods_subnet", "kube_service_addresses")


def as_regrouped(inventory: Any, manager: Any) -> list[Mapping[str, Any]]:
    """The variables of each host that kubespray puts into `k8s_cluster` only as it runs."""
    late = [
        host
        for host in inventory.hosts.values()
        if (groups := {group.name for group in host.get_groups()}) & MEMBERS
        and "k8s_cluster" not in groups
    ]
    for host in late:
        inventory.add_host(host.name, inventory.add_group("k8s_cluster"))
    inventory.reconcile_inventory()
    return [manager.get_vars(host=host) for host in late]


def named_by(entry: str | None) -> list[str]:
    return [name for name, real in REAL_PROGRAMS.items() if real.entry == entry]


def of_host(variables: Variables) -> Iterator[tuple[str, str, str]]:
    """Each program's name, its version, and its image's tag if it has one."""
    for entry in dict.fromkeys(real.entry for real in REAL_PROGRAMS.values() if real.entry):
        download = variables.raw.get("downloads", {}).get(entry) or {}
        enabled = variables.render(download.get("enabled", False))
        if enabled is not None and not is_true(enabled):
            continue
        url, tag = (str(variables.render(download.get(key)) or "") for key in ("url", "tag"))
        # A mirror's host and its first folders may look like versions too.
        versions = re.findall(rf"[/-]{programs.VERSION}(?=[/-])", url)[-1:]
        for name in named_by(entry):
            yield from ((name, version, "") for version in versions)
        if re.match(programs.VERSION, tag):
            yield (*programs.of_image(f"{entry}:{tag}"), tag)
    version = re.fullmatch(programs.VERSION, str(variables.get("kube_version")))
    yield from ((name, version[1], "") for name in named_by(None) if version)


def of(
    step: Request, loader: Any, hosts: list[Mapping[str, Any]], chosen: Mapping[str, Any]
) -> Wants:
    from ansible.errors import AnsibleError

    found: dict[tuple[str, str], str] = {}
    subnets = []
    playbooks = [Path(word).name for word in step.args if re.fullmatch(r"[^@=]+\.ya?ml", word)]
    # facts.yml downloads nothing, and a bisect of it should not fetch each commit's Kubernetes.
    only_facts = playbooks == ["facts.yml"]
    kinds = {repr([(k, v) for k, v in host.items() if RELEVANT.search(k)]): host for host in hosts}
    for host in [] if only_facts else kinds.values():
        # A playbook says for itself what is wrong with its variables, and then downloads nothing.
        with contextlib.suppress(AnsibleError, AttributeError, TypeError, ValueError):
            variables = Variables(tree_of(step), loader, {**host, **chosen})
            for name, version, tag in () if step.real else of_host(variables):
                found[name, version] = tag or found.get((name, version), "")
            for name in SUBNETS:
                subnets.append(str(ipaddress.ip_network(str(variables.get(name)), strict=False)))
    return {
        "programs": [(*program, tag) for program, tag in sorted(found.items())],
        "subnets": list(dict.fromkeys(subnets)),
    }
