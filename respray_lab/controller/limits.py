"""The settings that ask for what a lab cannot do, found before a node boots."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from respray_lab.common.messages import Limit, NamedFile, Request
from respray_lab.controller.defaults import Variables, is_true

# Each of these runs the roles that prepare a node, download and install its runtime.
INSTALLS = re.compile(r"(cluster|scale|upgrade[-_]cluster)(\.ya?ml)?")
NARROWS = re.compile(r"-[tC]|--(tags|skip-tags|start-at-task|check|list-|syntax-check)")


class Rule(NamedTuple):
    variable: str
    applies: Callable[[Variables], object]
    reason: str
    way_out: str
    task: str
    # Every playbook that installs a node comes to the task.
    always: bool = True


def on(*names: str) -> Callable[[Variables], bool]:
    return lambda variables: all(is_true(variables.get(name)) for name in names)


def with_docker(applies: Callable[[Variables], object]) -> Callable[[Variables], object]:
    return lambda variables: variables.get("container_manager") == "docker" and applies(variables)


RULES = (
    Rule(
        "download_localhost",
        on("download_localhost"),
        "the controller has no container runtime and no sudo",
        "set it to false, so that a node downloads for the others",
        "Check that local user is in group",
        always=False,
    ),
    Rule(
        "ntp_force_sync_immediately",
        on("ntp_enabled", "ntp_force_sync_immediately"),
        "a node shares this machine's clock, and may not set it",
        "set it to false",
        "Force Sync NTP Immediately",
    ),
    Rule(
        "system_upgrade",
        lambda it: is_true(it.get("system_upgrade")) and it.get("system_upgrade_reboot") != "never",
        "a node cannot reboot",
        "set system_upgrade_reboot to never",
        "Reboot after",
        always=False,
    ),
    Rule(
        "docker_plugins",
        with_docker(lambda it: it.get("docker_plugins")),
        "Docker's stand-in runs no plugin",
        "leave the list empty",
        "Install Docker plugin",
    ),
    Rule(
        "docker_container_storage_setup",
        with_docker(on("docker_container_storage_setup")),
        "a node has no disks of its own",
        "set it to false",
        "docker-storage :",
    ),
    Rule(
        "container_manager",
        with_docker(lambda it: it.raw["ansible_os_family"] != "Debian"),
        "Docker's packages are stood in for only under apt",
        "run it with --os debian-12",
        "docker packages are installed",
    ),
)


def installs_nodes(step: Request) -> bool:
    names = (Path(word).name.rpartition("kubespray.")[2] for word in step.args)
    is_whole = not step.until and not any(map(NARROWS.match, step.args))
    return is_whole and any(map(INSTALLS.fullmatch, names))


def of_host(step: Request, variables: Variables) -> Iterator[Limit]:
    for rule in RULES:
        if rule.applies(variables):
            yield Limit(
                variable=rule.variable,
                reason=rule.reason,
                way_out=rule.way_out,
                task=rule.task,
                is_certain=rule.always and installs_nodes(step),
            )


def of_file(entry: str, file: NamedFile) -> Iterator[Limit]:
    if file["enabled"] and not file["is_the_commits"]:
        yield Limit(
            variable=f"downloads.{entry}.url",
            reason=f"it means {file['origin']}, which is not the commit's own address for that "
            "file, so only upstream can say whether it is there",
            way_out="where upstream is out of reach, use the commit's path",
            task="",
            is_certain=False,
        )
