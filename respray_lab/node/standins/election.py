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


def release_lease(name: str, args: list[str]) -> bool:
    """This node's last holder is known to be dead, so its successor need not wait 15 s for it.

    Returns whether the lease is now free or this node's.
    """
    from respray_lab.node.standins.api import SYSTEM, Api, place

    born = datetime.datetime.now(datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    path = place("coordination.k8s.io/v1", "Lease", name, SYSTEM)
    for _ in range(300):
        with contextlib.suppress(Refusal):
            api = Api.of(flags(args).get("--kubeconfig", ""))
            lease = api.find(path) or {"spec": {}}
            holder = lease["spec"].get("holderIdentity", "").rpartition("_")[0]
            if holder == socket.gethostname() and lease["spec"]["renewTime"] < born:
                api.ask("PUT", path, {**lease, "spec": {**lease["spec"], "holderIdentity": ""}})
            return holder in ("", socket.gethostname())
        time.sleep(0.2)
    return False


def attend(name: str, args: list[str], container: dict[str, Any]) -> None:
    """Runs beside the program, and keeps the node unsettled while it starts its controllers.

    Until then it signs no token, and it dies if the API server stops.
    """
    from respray_lab.node.standins.probe import probe

    if not release_lease(name, args) or name != MANAGER:
        return
    with open(TAKING_OVER, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # From 1.23, each controller adds a check once all have started.
        deadline = time.monotonic() + 5
        while probe(container, "?verbose")[1].count("[+]") < 5 and time.monotonic() < deadline:
            time.sleep(0.1)
