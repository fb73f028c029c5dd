"""What a step asks of the lab, by kubespray's own variables: programs, downloads and addresses."""

from __future__ import annotations

import contextlib
import ipaddress
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from respray_lab.common import programs
from respray_lab.common.messages import Limit, NamedFile, Request, Sources, Wants
from respray_lab.common.real_programs import REAL_PROGRAMS
from respray_lab.controller import limits, sources
from respray_lab.controller.defaults import Variables, is_true, texts
from respray_lab.controller.workspace import scenario_mirrors, tree_of

# Hosts that agree in these variables ask for the same.
RELEVANT = re.compile(
    r"version|enabled|_tag|_url|_type|_repo|_chart|loadbalancer|container_manager|download"
    r"|docker_|ntp_|system_upgrade"
)
MEMBERS = {"kube_control_plane", "kube_node", "calico_rr", "kube-master", "kube-node"}
SUBNETS = ("kube_pods_subnet", "kube_service_addresses")
KUBELET_CONFIG = "roles/kubernetes/node/templates/kubelet-config*"
GATE = re.compile(r"^ +([A-Z]\w+): (?:true|false)$", re.MULTILINE)
# A real program's name, its version, and its image's tag if it has one.
Program = tuple[str, str, str]
Item = TypeVar("Item")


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


def real_programs(variables: Variables, files: Mapping[str, NamedFile]) -> Iterator[Program]:
    for entry in dict.fromkeys(real.entry for real in REAL_PROGRAMS.values() if real.entry):
        download = variables.raw.get("downloads", {}).get(entry) or {}
        enabled = variables.render(download.get("enabled", False))
        # Roles that install a chart download helm themselves, and cilium's stand-in calls it.
        if entry != "helm" and enabled is not None and not is_true(enabled):
            continue
        tag, file = str(variables.render(download.get("tag")) or ""), files.get(entry)
        # A mirror's host and its first folders may look like versions too.
        paths = f"{file['origin']} {urlsplit(file['url']).path}" if file else ""
        versions = re.findall(rf"[/-]{programs.VERSION}(?=[/-])", paths)[-1:]
        for name in named_by(entry):
            yield from ((name, version, "") for version in versions)
        if re.match(programs.VERSION, tag):
            yield (*programs.of_image(f"{entry}:{tag}"), tag)
    version = re.fullmatch(programs.VERSION, str(variables.get("kube_version")))
    yield from ((name, version[1], "") for name in named_by(None) if version)


def add(found: list[Item], new: Iterable[Item]) -> None:
    found += [item for item in new if item not in found]


def of(
    step: Request, loader: Any, hosts: list[Mapping[str, Any]], chosen: Mapping[str, Any]
) -> Wants:
    from ansible.errors import AnsibleError

    found: dict[tuple[str, str], str] = {}
    subnets: list[str] = []
    beyond: list[Limit] = []
    named = Sources(files=[], charts=[], docker=[], mirrors=scenario_mirrors(step.scenario))
    playbooks = [Path(word).name for word in step.args if re.fullmatch(r"[^@=]+\.ya?ml", word)]
    # facts.yml downloads nothing, and a bisect of it should not fetch each commit's Kubernetes.
    only_facts = playbooks == ["facts.yml"]
    kinds = {repr([(k, v) for k, v in host.items() if RELEVANT.search(k)]): host for host in hosts}
    for host in [] if only_facts else kinds.values():
        # A playbook says for itself what is wrong with its variables, and then downloads nothing.
        with contextlib.suppress(AnsibleError, AttributeError, TypeError, ValueError):
            variables = Variables(tree_of(step), loader, {**host, **chosen}, step.os)
            files = dict(sources.files(variables))
            add(named["files"], files.values())
            for name, version, tag in () if step.real else real_programs(variables, files):
                found[name, version] = tag or found.get((name, version), "")
            add(named["charts"], sources.charts(variables))
            add(named["docker"], sources.docker(variables))
            add(beyond, limits.of_host(step, variables))
            for entry, file in files.items():
                add(beyond, limits.of_file(entry, file))
            for name in SUBNETS:
                add(subnets, [str(ipaddress.ip_network(str(variables.get(name)), strict=False))])
    for docker in named["docker"]:
        version = programs.docker_version(dict(docker["packages"]).get("docker-ce", ""))
        found["dockerd", version] = ""
    return {
        "programs": [(*program, tag) for program, tag in sorted(found.items())],
        "subnets": subnets,
        "feature_gates": GATE.findall("".join(texts(tree_of(step), KUBELET_CONFIG))),
        "sources": named,
        "limits": beyond,
    }
