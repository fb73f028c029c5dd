"""Answers the CRI from what Docker's stand-in keeps."""

from respray_lab.common.download import Download
from respray_lab.node.standins import runtime
from respray_lab.node.standins.call import Call, Tool

tool = Tool(download=Download(r"/cri-dockerd-{version}\.{arch}\.tgz", ["cri-dockerd/cri-dockerd"]))
SOCKET = "/run/cri-dockerd.sock"
FLAGS = """--container-runtime-endpoint= --cni-conf-dir= --cni-bin-dir= --network-plugin=
    --pod-cidr= --pod-infra-container-image= --log-level= --ipv6-dual-stack --version"""


@tool.command("", FLAGS)
def daemon(call: Call) -> None:
    if call.has("--version"):
        print(f"cri-dockerd {call.version}")
        return
    from respray_lab.node.standins.cri_server import Daemon

    address = call.value("--container-runtime-endpoint", SOCKET).removeprefix("unix://")
    Daemon(lambda request: runtime.ask(**request)).serve(address)
