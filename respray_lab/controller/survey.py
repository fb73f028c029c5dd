"""Has Ansible read one step's command line and inventory, and prints what the lab must provide."""

from __future__ import annotations

import contextlib
import hashlib
import io
import json
import os
import resource
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from respray_lab.common.messages import Host, Needs, Request, Survey, SurveyAnswer
from respray_lab.controller import (
    checksums,
    defaults,
    real_downloads,
    tuning,
    wants,
    workspace,
)

MAX_HOSTS = 100
# Ansible's older names for a setting win over the newer ones.
SETTINGS = {
    "ansible_host": ("ansible_ssh_host", "ansible_host"),
    "port": ("ansible_ssh_port", "ansible_port"),
    "user": ("ansible_ssh_user", "ansible_user"),
    "password": ("ansible_ssh_password", "ansible_ssh_pass", "ansible_password"),
    "connection": ("ansible_connection",),
}
# These may depend on facts, which no host has yet.
OPTIONAL = (
    *("ip", "access_ip", "ip6", "access_ip6", "http_proxy", "https_proxy"),
    *("kube_apiserver_port", "apiserver_loadbalancer_domain_name"),
)


class Refusal(BaseException):
    """Not an Exception, which Ansible would take as one inventory plugin's failure."""


def limit_hosts() -> None:
    from ansible.inventory.data import InventoryData

    add_host = InventoryData.add_host

    def counted(self: Any, *args: Any, **options: Any) -> Any:
        name = add_host(self, *args, **options)
        if len(self.hosts) > MAX_HOSTS:
            raise Refusal(f"the inventory has more than {MAX_HOSTS} hosts, the most a lab takes")
        return name

    InventoryData.add_host = counted
    # Ansible expands a whole range before it adds the first host.
    resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))


def has_vault(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(has_vault, value.values()))
    if isinstance(value, list):
        return any(map(has_vault, value))
    return type(value).__name__ in ("AnsibleVaultEncryptedUnicode", "EncryptedString")


def describe(host: Any, variables: dict[str, Any], loader: Any) -> Host:
    from ansible import context
    from ansible.errors import AnsibleError
    from ansible.template import Templar

    render = Templar(loader, variables=variables).template
    found = {"user": context.CLIARGS["remote_user"]}
    for setting, names in SETTINGS.items():
        for name in [name for name in names if variables.get(name) is not None][:1]:
            try:
                found[setting] = render(variables[name])
            except AnsibleError as error:
                raise Refusal(f"{name} of host {host.name} has no value: {error}") from None
    for name in OPTIONAL:
        with contextlib.suppress(AnsibleError):
            found[name] = render(variables.get(name))
    with contextlib.suppress(AnsibleError, AttributeError):
        balancer = render(variables.get("loadbalancer_apiserver"))
        found.update(balancer_address=balancer.get("address"), balancer_port=balancer.get("port"))
    with contextlib.suppress(AnsibleError):
        if str(render(variables.get("kube_vip_enabled"))).lower() in ("true", "yes"):
            found["kube_vip_address"] = render(variables.get("kube_vip_address"))
    text = {key: str(value) for key, value in found.items() if value not in (None, "")}
    return {
        "name": host.name,
        "groups": variables["group_names"],
        "ansible_host": text.get("ansible_host"),
        "ip": text.get("ip"),
        "access_ip": text.get("access_ip"),
        "ip6": text.get("ip6"),
        "access_ip6": text.get("access_ip6"),
        "user": text.get("user"),
        "port": text.get("port"),
        "password": text.get("password"),
        "connection": text.get("connection"),
        "http_proxy": text.get("http_proxy"),
        "https_proxy": text.get("https_proxy"),
        "kube_apiserver_port": text.get("kube_apiserver_port"),
        "apiserver_loadbalancer_domain_name": text.get("apiserver_loadbalancer_domain_name"),
        "balancer_address": text.get("balancer_address"),
        "balancer_port": text.get("balancer_port"),
        "kube_vip_address": text.get("kube_vip_address"),
    }


class Tuned(NamedTuple):
    variables: dict[str, Any]
    needs: Needs | None = None
    objection: str | None = None


def tune(step: Request, home: Path, cli: Any, seen: dict[Any, Any]) -> Tuned:
    """The variables that respray sets for the step, and what it downloads with them."""
    from ansible import context

    if not (step.source or step.kube_versions) or not seen:
        return Tuned({})
    sources = context.CLIARGS["inventory"]
    context.CLIARGS["inventory"] = [
        path for path in sources if Path(path).parent != home / "sample"
    ]
    loader, inventory, manager = cli._play_prereqs()
    given = {name: manager.get_vars(host=host) for name, host in inventory.hosts.items()}
    planes = [own for own in seen.values() if "kube_control_plane" in own["group_names"]]
    first = [*planes, *seen.values()][0]
    variables = defaults.Variables(workspace.tree_of(step), loader, first, step.os)
    try:
        chosen = tuning.choose(variables, given, step.source, step.kube_versions)
        variables.raw.update(chosen)
        return Tuned(chosen, real_downloads.of(variables) if step.source else None)
    except tuning.Objection as objection:
        return Tuned({}, objection=str(objection))


def survey(step: Request, home: Path) -> Survey:
    without, step = step.without, step._replace(without=[])
    args = workspace.enter(step, home)
    os.environ["ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED"] = "1"
    from ansible import context
    from ansible.cli.playbook import PlaybookCLI
    from ansible.parsing.ajson import AnsibleJSONEncoder
    from ansible.plugins import loader as plugins
    from ansible.utils import vars as extra

    limit_hosts()
    cli = PlaybookCLI(["ansible-playbook", *args])
    cli.parse()
    if context.CLIARGS["ask_vault_pass"]:
        raise Refusal("nobody can type a vault password: use --vault-password-file")
    getattr(plugins, "init_plugin_loader", lambda: None)()
    # An earlier shell step may be what writes an @file.
    options = dict(context.CLIARGS)
    options["extra_vars"] = [
        word for word in options["extra_vars"] if word[:1] != "@" or os.path.exists(word[1:])
    ]
    context.CLIARGS = extra.context.CLIARGS = options
    loader, inventory, manager = cli._play_prereqs()

    everyone = list(inventory.hosts)
    for name in without:
        if name in inventory.hosts:
            inventory._inventory.remove_host(inventory.hosts[name])
    inventory.clear_caches()
    inventory.reconcile_inventory()

    from ansible.vars.hostvars import HostVars

    HostVars(inventory=inventory, variable_manager=manager, loader=loader)
    seen = {host: manager.get_vars(host=host) for host in inventory.hosts.values()}
    if not (options["vault_password_files"] or options["vault_ids"]):
        for host, variables in seen.items():
            for name in (name for name, value in variables.items() if has_vault(value)):
                raise Refusal(
                    f"{name} of host {host.name} is encrypted with Ansible Vault and the step "
                    "has no --vault-password-file: give one, or a plain value"
                )
    hosts = [describe(host, variables, loader) for host, variables in seen.items()]
    tuned = tune(step, home, cli, seen)
    groups_named = list(inventory.groups)
    views = [*seen.values(), *wants.as_regrouped(inventory, manager)]
    wanted = wants.of(step, loader, views, tuned.variables)
    for variables in seen.values():
        for changing in ("hostvars", "vars", "omit", "ansible_playbook_python"):
            variables.pop(changing, None)
    view = json.dumps(list(seen.values()), cls=AnsibleJSONEncoder).replace(str(home), "")
    # A playbook may fill a group, so no host need have these yet. The inventory's own files are
    # part of a checkpoint's key as they are.
    groups = workspace.scenario_vars(step.scenario)
    view += "".join(f"{group}:{yaml.serialize(node)}" for group, node in groups.items())
    view += json.dumps([tuned.variables, wanted["sources"]["mirrors"]])
    overrides = dict(tuned.variables)
    if not (step.real and step.source == "upstream"):
        overrides.update(checksums.overrides(workspace.tree_of(step), list(seen.values())))
    if wanted["sources"]["docker"]:
        overrides.update(checksums.DOCKER_KEYS)
    return {
        "variables": tuned.variables,
        "needs": tuned.needs,
        "objection": tuned.objection,
        "wants": wanted,
        "hosts": hosts,
        "everyone": everyone,
        "groups": groups_named,
        "limit": options["subset"],
        "digest": hashlib.sha256(view.encode()).hexdigest(),
        "overrides": yaml.dump(overrides, Dumper=yaml.CSafeDumper, sort_keys=False),
    }


def main() -> None:
    step = Request(**json.load(sys.stdin))
    said = io.StringIO()
    answer: SurveyAnswer
    with tempfile.TemporaryDirectory(dir="/kubespray") as home:
        os.environ["ANSIBLE_CACHE_PLUGIN"] = "memory"
        try:
            with contextlib.redirect_stderr(said), contextlib.redirect_stdout(said):
                answer = {"Read": survey(step, Path(home))}
        except SystemExit as end:
            complaints = [line for line in said.getvalue().splitlines() if ": error: " in line]
            otherwise = said.getvalue() if end.code else "this command runs no playbook"
            answer = {"Refused": "\n".join(complaints) or otherwise}
        except MemoryError:
            answer = {"Refused": "the inventory is too large to read"}
        except BaseException as error:
            if not isinstance(error, Refusal) and not type(error).__name__.startswith("Ansible"):
                raise
            text = f"{said.getvalue()}{error}".replace(f"{home}/", "")
            answer = {"Refused": text}
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
