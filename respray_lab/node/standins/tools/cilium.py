"""cilium's CLI is Helm with one chart built in. So the real helm installs a small chart here."""

from __future__ import annotations

import json
import re
import subprocess
import tempfile
from pathlib import Path

from respray_lab.common import programs
from respray_lab.common.download import Download
from respray_lab.node.standins import custom_resources, runtime
from respray_lab.node.standins.api import SYSTEM, Api, Object, make
from respray_lab.node.standins.call import Call, Refusal, Tool

tool = Tool(download=Download(r"/{version}/cilium-linux-{arch}\.tar\.gz", ["cilium"]))
FLAGS = "--version= -f|--values= --set="
# Cilium's operator defines these once it runs.
KINDS = """CiliumLoadBalancerIPPool CiliumBGPPeeringPolicy CiliumBGPClusterConfig
    CiliumBGPPeerConfig CiliumBGPAdvertisement CiliumBGPNodeConfigOverride"""


def helm(*words: str) -> subprocess.CompletedProcess[str]:
    runtime.settle()
    command = [*programs.any_release("helm"), f"--namespace={SYSTEM}", *words]
    return subprocess.run(command, capture_output=True, text=True)


def reason_in(stderr: str) -> str:
    """The error of Helm's library, without what helm's command line puts before it."""
    return re.sub(r"^Error: ((INSTALLATION|UPGRADE) FAILED: )?", "", stderr.strip())


@tool.command("version")
def version(call: Call) -> None:
    asked = helm("get", "metadata", "cilium", "--output=json")
    running = f"unknown. Unable to obtain cilium version. Reason: {reason_in(asked.stderr)}"
    if not asked.returncode:
        running = json.loads(asked.stdout)["version"]
    print(f"cilium-cli: v{call.version}\ncilium image (running): {running}")


def workload(kind: str, name: str, image: str) -> Object:
    labels = {"k8s-app": name} if kind == "DaemonSet" else {"name": name}
    pod = {
        "containers": [{"name": name, "image": f"quay.io/cilium/{image}"}],
        "hostNetwork": True,
        "serviceAccountName": name,
        "tolerations": [{"operator": "Exists"}],
    }
    spec = {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    return make("apps/v1", kind, name, spec=spec)


def objects(version: str) -> list[Object]:
    """Those that the real chart makes with any values."""
    names = ("cilium", "cilium-operator")
    return [
        *(make("v1", "ServiceAccount", name) for name in names),
        make("v1", "ConfigMap", "cilium-config"),
        *(make("rbac.authorization.k8s.io/v1", "ClusterRole", name) for name in names),
        workload("DaemonSet", "cilium", f"cilium:v{version}"),
        workload("Deployment", "cilium-operator", f"operator-generic:v{version}"),
    ]


def deploy(call: Call, verb: str) -> None:
    release = call.value("--version", call.version).lstrip("v")
    flags = [f"{flag}={one}" for flag in ("--values", "--set") for one in call.flags.get(flag, [])]
    with tempfile.TemporaryDirectory() as chart:
        about = {"apiVersion": "v2", "name": "cilium", "version": release}
        Path(chart, "Chart.yaml").write_text(json.dumps(about))
        Path(chart, "templates").mkdir()
        Path(chart, "templates/all.yaml").write_text(
            "\n---\n".join(map(json.dumps, objects(release)))
        )
        done = helm(verb, "cilium", chart, *flags)
    if done.returncode:
        raise Refusal(f"Error: Unable to {verb} Cilium: {reason_in(done.stderr)}")
    api = Api.of()
    for kind in KINDS.split():
        api.put(custom_resources.definition(kind, "cilium.io", "v2", "v2alpha1"))


@tool.command("install", FLAGS)
def install(call: Call) -> None:
    deploy(call, "install")


@tool.command("upgrade", FLAGS)
def upgrade(call: Call) -> None:
    deploy(call, "upgrade")
