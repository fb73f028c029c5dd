"""The real containerd judges the flags and the configuration. This keeps images and pods."""

import re
import subprocess
from pathlib import Path

from respray_lab.common import programs
from respray_lab.common.download import Download
from respray_lab.common.unmodelled import Unmodelled
from respray_lab.node.standins import runtime
from respray_lab.node.standins.call import Call, Tool
from respray_lab.node.standins.cri_server import Daemon
from respray_lab.node.standins.judge import Judge

tool = Tool(
    download=Download(
        r"/containerd-(?:static-)?{version}-linux-{arch}\.tar\.gz",
        ["bin/containerd", "bin/containerd-shim-runc-v2", "bin/ctr"],
    )
)
CONFIG = Path("/etc/containerd/config.toml")
FORMAT = re.compile(r"^version *= *(\d+)", re.MULTILINE)
# Flags win over the configuration, so the real one leaves nothing in the node's own folders.
SCRATCH = [f"--{flag}=/run/respray/containerd/{flag}" for flag in ("root", "state", "address")]
# containerd goes on without a plugin that refuses its settings.
LOST_CRI = re.compile(r"failed to load plugin.*io\.containerd\.(grpc\.v1\.cri|cri\.v1)")


def readable_config(call: Call) -> list[str]:
    """An older containerd refuses a newer format by its number alone, so it gets its own number."""
    program = programs.find("containerd", call.version)
    if (
        not programs.is_of_older_minor("containerd", call.version)
        or not CONFIG.exists()
        or any(w.startswith(("-c", "--config")) for w in call.words)
    ):
        return []
    default = subprocess.check_output([*program["command"], "config", "default"], text=True)
    newest = int(FORMAT.findall(default)[0])
    copy = Path("/run/respray/containerd.toml")
    copy.write_text(
        FORMAT.sub(lambda m: f"version = {min(int(m[1]), newest)}", CONFIG.read_text(), 1)
    )
    return [f"--config={copy}"]


@tool.any_call
def daemon(call: Call) -> None:
    if call.words in (["--version"], ["-v"]):
        print(f"containerd github.com/containerd/containerd v{call.version}")
        return
    if call.words and not call.words[0].startswith("-"):
        raise Unmodelled
    judge = Judge("containerd", call.version, "containerd successfully booted")
    plain = [*SCRATCH, "--config=/dev/null"]
    said = judge.require_acceptance([*call.words, *readable_config(call), *SCRATCH], plain)
    lost = list(filter(LOST_CRI.search, said))
    if lost and any(map(LOST_CRI.search, judge.try_start(plain).lines)):
        print("On this machine the real containerd has no CRI, whatever its configuration.")
        lost = []
    print(*lost, sep="\n", flush=True)
    state = runtime.Runtime("containerd", call.version, Path("/var/lib/containerd"))
    Daemon(state.answer, without_cri="".join(lost[:1])).serve(runtime.SOCKETS[0])
