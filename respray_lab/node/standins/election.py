"""Has a controller manager or a scheduler take over as soon as it may."""

from __future__ import annotations

import contextlib
import datetime
import fcntl
import re
import socket
import time
from pathlib import Path
from typing import Any

from respray_lab.node.standins.call import Refusal

MANAGER = "kube-controller-manager"
ELECTED = (MANAGER, "kube-scheduler")
# settle.sh waits while this is locked.
TAKING_OVER = Path("/run/respray/taking-over")


def flags(args: list[str]) -> dict[str, str]:
    return dict(word.partition("=")[::2] for word in args)


def hurried(args: list[str]) -> list[str]:
    """The controller manager's arguments. Of a flag that is given twice, the manifest's counts."""
    own = ["--kube-api-qps=200", "--kube-api-burst=400"]
    # The program refuses a deadline that is too short for its usual period of 2 s, and still must.
    deadline = [word for word in args if word.startswith("--leader-elect-renew-deadline")]
    if all(re.search(r"=([3-9]|[1-9]\d+)s$", word) for word in deadline):
        own.append("--leader-elect-retry-period=400ms")
    return [*own, *args]


def leader(name: str, args: list[str], since: str) -> str:
    """The node that has renewed the lease since this node's program started, if any has.

    This node's earlier holder is known to be dead, so its lease is freed 15 s before it runs out.
    """
    from respray_lab.node.standins.api import SYSTEM, Api, place

    api = Api.of(flags(args).get("--kubeconfig", ""))
    path = place("coordination.k8s.io/v1", "Lease", name, SYSTEM)
    lease = api.find(path) or {"spec": {}}
    holder: str = lease["spec"].get("holderIdentity", "").rpartition("_")[0]
    if lease["spec"].get("renewTime", "") >= since:
        return holder
    if holder == socket.gethostname():
        api.ask("PUT", path, {**lease, "spec": {**lease["spec"], "holderIdentity": ""}})
    return ""


def attend(name: str, args: list[str], container: dict[str, Any]) -> None:
    """Runs beside the program, and keeps the node unsettled while it starts its controllers.

    Until then it signs no token, and it dies if the API server stops.
    """
    from respray_lab.node.standins.probe import probe

    born = datetime.datetime.now(datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    for _ in range(300):
        with contextlib.suppress(Refusal):
            leader(name, args, born)
            break
        time.sleep(0.2)
    else:
        return
    if name != MANAGER:
        return
    with open(TAKING_OVER, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # From 1.23, each controller adds a check once all have started.
        deadline = time.monotonic() + 5
        while probe(container, "?verbose")[1].count("[+]") < 5 and time.monotonic() < deadline:
            with contextlib.suppress(Refusal):
                if leader(name, args, born) not in ("", socket.gethostname()):
                    return
            time.sleep(0.1)
