"""The real dockerd judges the flags and the configuration. This keeps images and containers."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from respray_lab.common import programs
from respray_lab.node.standins import runtime
from respray_lab.node.standins.call import Call, Tool, note_run
from respray_lab.node.standins.cri_server import Daemon

tool = Tool()
CONFIG = Path("/etc/docker/daemon.json")


def option(words: list[str], flag: str) -> list[str]:
    pairs = " ".join(words).replace(f"{flag}=", f"{flag} ").split()
    return [value for name, value in zip(pairs, pairs[1:]) if name == flag]


@tool.any_call
def daemon(call: Call) -> None:
    if call.words in (["--version"], ["-v"]):
        print(f"Docker version {call.version}")
        return
    note_run(f"dockerd {call.version}")
    real = programs.find("dockerd", call.version)["command"]
    # It looks for the docker-proxy of its own package.
    helpers = [str(path.parent) for path in Path(real[-1]).parents[1].glob("**/docker-proxy")]
    environment = {**os.environ, "PATH": ":".join([*helpers, os.environ["PATH"]])}
    judged = subprocess.run([*real, "--validate", *call.words], env=environment)
    if judged.returncode:
        sys.exit(judged.returncode)
    config = json.loads(CONFIG.read_text() or "{}") if CONFIG.exists() else {}
    roots = [config.get("data-root", "/var/lib/docker"), *option(call.words, "--data-root")]
    options = [*config.get("exec-opts", []), *option(call.words, "--exec-opt")]
    driver = dict(one.partition("=")[::2] for one in options).get("native.cgroupdriver", "systemd")
    state = runtime.Runtime("docker", call.version, Path(roots[-1]))

    def answer(request: dict[str, Any]) -> Any:
        return driver if request["verb"] == "cgroup-driver" else state.answer(request)

    Daemon(answer).serve(runtime.SOCKETS[2])
