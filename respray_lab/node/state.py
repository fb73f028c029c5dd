"""Prints which programs have run on this node, and the last words of each unit that is down.

That is `NodeState`. With `--lasting`, it first waits to see which
of the cluster's own units stay down, and prints only those.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from respray_lab.common.messages import Down, NodeState

RAN = Path("/var/lib/respray/ran")
JOINED = (Path("/var/lib/kubelet/kubeadm-flags.env"), Path("/etc/kubernetes/kubelet.conf"))
# A unit that has restarted by itself counts as down until it has run for so many seconds.
# The second is enough for one that is being watched.
RECOVERY, STEADY = 30, 6
OF_CLUSTER = re.compile(r"pod-|etcd|(kubelet|containerd|crio|docker|cri-dockerd)\.service")
PROPERTIES = "Id,SubState,NRestarts,ExecMainStartTimestampMonotonic"
UNIT_FAILED = "d9b373ed55a64feb8242e02dbe79a49c"
# How Go's libraries, nginx and haproxy begin or mark the complaint that a program ends on.
FATAL = re.compile(
    r"^(F\d{4} |Error: |panic: |flag provided|invalid value)"
    r'|"level":"(fatal|panic)"|\[(emerg|ALERT)\]'
)
ERROR = re.compile(r"E\d{4} ")
LINES = 4
Unit = dict[str, str]


def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout


def is_down(unit: Unit, recovery: int = RECOVERY) -> bool:
    # A kubelet is meant to keep failing until kubeadm has started it.
    if unit["Id"] == "kubelet.service" and not any(map(Path.exists, JOINED)):
        return False
    running = time.monotonic() - int(unit["ExecMainStartTimestampMonotonic"]) / 1e6
    looping = unit["SubState"] == "running" and unit["NRestarts"] != "0" and running < recovery
    return looping or unit["SubState"].startswith(("failed", "auto-restart", "start"))


def last_words(entries: list[dict[str, Any]]) -> list[str]:
    """From the last run that failed, or else from the one that has not come up."""
    ends = [at for at, entry in enumerate(entries) if entry.get("MESSAGE_ID") == UNIT_FAILED]
    run = entries[[-1, *ends][-2] + 1 : ends[-1] + 1] if ends else entries
    invocation = entries[ends[-1] if ends else -1].get("INVOCATION_ID")
    own = [entry for entry in run if entry.get("_PID") != "1"]
    own = (
        [entry for entry in own if entry.get("_SYSTEMD_INVOCATION_ID") == invocation] or own or run
    )
    lines = [entry["MESSAGE"].strip() for entry in own if isinstance(entry.get("MESSAGE"), str)]
    lines = [line for line in lines if line]
    # A program may follow its complaint with its usage, or with a stack.
    last = range(max(0, len(lines) - LINES), len(lines))
    fatal = [at for at, line in enumerate(lines) if FATAL.search(line)]
    errors = [at for at in last if ERROR.match(lines[at])]
    start = [*fatal[-LINES:], *errors, last.start][0]
    return [line[:1000] for line in lines[start : start + LINES]]


def units() -> dict[str, Unit]:
    shown = output("systemctl", "show", "*.service", f"--property={PROPERTIES}")
    blocks = [block for block in shown.split("\n\n") if block.strip()]
    found = [dict(line.split("=", 1) for line in block.splitlines()) for block in blocks]
    return {unit["Id"]: unit for unit in found}


def lasting() -> list[Unit]:
    """Those that have given up or die again. A pod may die once as its API server restarts."""
    subprocess.run([Path(__file__).parent / "standins/settle.sh"], check=True)
    first = {
        name: unit for name, unit in units().items() if OF_CLUSTER.match(name) and is_down(unit)
    }
    dead, deadline = [], time.monotonic() + RECOVERY
    while first and time.monotonic() < deadline:
        now = units()
        for name, then in list(first.items()):
            unit = now.get(name)
            restarted = unit and int(unit["NRestarts"]) > int(then["NRestarts"])
            if not unit or not is_down(unit, STEADY):
                del first[name]
            elif unit["SubState"] == "failed" or (restarted and unit["SubState"] == "auto-restart"):
                dead.append(unit)
                del first[name]
        time.sleep(0.3 if first else 0)
    return [*dead, *first.values()]


def describe(down: list[Unit]) -> list[Down]:
    found: list[Down] = []
    for unit in down:
        journal = output("journalctl", "--all", "--output=json", "-n1000", f"--unit={unit['Id']}")
        entries = [json.loads(line) for line in journal.split("\n") if line.startswith("{")]
        if entries:
            pod = re.fullmatch(r"pod-(.+)-\w{8}\.service", unit["Id"])
            age = time.time() - int(entries[-1]["__REALTIME_TIMESTAMP"]) / 1e6
            name = pod[1] if pod else unit["Id"]
            found.append({"unit": name, "pod": bool(pod), "age": age, "lines": last_words(entries)})
    return found


if __name__ == "__main__":
    down = describe(
        lasting() if "--lasting" in sys.argv else list(filter(is_down, units().values()))
    )
    ran = {path.name: time.time() - path.stat().st_mtime for path in RAN.glob("*")}
    print(json.dumps(NodeState(ran=ran, down=down)))
