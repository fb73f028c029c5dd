"""kube-vip: the control plane that holds a lease also holds the virtual address."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

from respray_lab.common.unmodelled import Unmodelled
from respray_lab.node.standins.api import SYSTEM, Api, make, place
from respray_lab.node.standins.call import Refusal
from respray_lab.node.standins.documents import dig
from respray_lab.node.standins.kubelet.node import default_address

KUBECONFIG = "/etc/kubernetes/admin.conf"


def announce(address: str, interface: str) -> None:
    """A gratuitous ARP, so that no neighbour goes on sending to the last holder."""
    mac = bytes.fromhex(Path(f"/sys/class/net/{interface}/address").read_text().replace(":", ""))
    own = socket.inet_aton(address)
    request = bytes.fromhex("0806 0001 0800 06 04 0001") + mac + own + bytes(6) + own
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as link:
        link.sendto(b"\xff" * 6 + mac + request, (interface, 0))


def listens(address: str, port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(2)
        return probe.connect_ex((address, port)) == 0


def leads(settings: dict[str, str], kubeconfig: Path) -> bool:
    """As the real one, it asks its own node's API server, with the mounted kubeconfig's rights."""
    port, api, me = int(settings.get("port", 6443)), Api.of(kubeconfig), default_address()
    api.server, api.tls.check_hostname = f"https://127.0.0.1:{port}", False
    lease = (
        "coordination.k8s.io/v1",
        "Lease",
        settings.get("vip_leasename", "plndr-cp-lock"),
        SYSTEM,
    )
    holder = dig(api.find(place(*lease)), "spec.holderIdentity")
    if not holder or not listens(holder, port):
        api.put(make(*lease, spec={"holderIdentity": me}))
    return bool(holder == me)


def serve(settings: dict[str, str], mounts: dict[str, Path]) -> None:
    if settings.get("cp_enable") != "true":
        threading.Event().wait()
    if settings.get("vip_arp", "").lower() != "true" or ":" in settings["address"]:
        raise Unmodelled("kube-vip with BGP or IPv6")
    address, interface = settings["address"], settings.get("vip_interface") or "eth0"

    def ip(verb: str) -> None:
        command = ["/bin/ip", "address", verb, f"{address}/32", "dev", interface]
        subprocess.run(command, check=False, stdout=subprocess.DEVNULL)

    def hold() -> None:
        holding = False
        while True:
            leading = False
            with contextlib.suppress(Refusal):
                leading = leads(settings, mounts[KUBECONFIG])
            if leading != holding:
                ip("replace" if leading else "delete")
                if leading:
                    announce(address, interface)
            holding = leading
            time.sleep(1 if holding else 0.3)

    def resign(*_: object) -> None:
        ip("delete")
        os._exit(0)

    signal.signal(signal.SIGTERM, resign)
    hold()
