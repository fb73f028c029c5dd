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
from typing import Any

from standins import wire
from standins.api import Api, make
from standins.call import Refusal, record_unmodelled
from standins.documents import dig


def announce(address: str, interface: str) -> None:
    """A gratuitous ARP, so that no neighbour goes on sending to the last holder."""
    mac = bytes.fromhex(Path(f"/sys/class/net/{interface}/address").read_text().replace(":", ""))
    own = socket.inet_aton(address)
    request = bytes.fromhex("0806 0001 0800 06 04 0001") + mac + own + bytes(6) + own
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as link:
        link.sendto(b"\xff" * 6 + mac + request, (interface, 0))


def leads(settings: dict[str, str]) -> bool:
    from standins.kubeadm.config import own_address

    port = settings.get("port", "6443")
    api, me = Api(wire.url_of("127.0.0.1", port), None), wire.url_of(own_address(), port)
    lease = ("Lease", settings.get("vip_leasename", "plndr-cp-lock"), "kube-system")
    holder = dig(api.find(*lease), "spec.holderIdentity")
    if not holder or not wire.answers(holder):
        api.apply(make(*lease, spec={"holderIdentity": me}))
    return bool(holder == me)


def serve(pod: dict[str, Any]) -> None:
    settings = pod["environment"]
    if settings.get("cp_enable") != "true":
        return
    if settings.get("vip_arp", "").lower() != "true" or ":" in settings["address"]:
        record_unmodelled("kube-vip with BGP or IPv6")
        return
    address, interface = settings["address"], settings.get("vip_interface") or "eth0"

    def ip(verb: str) -> None:
        command = ["/bin/ip", "address", verb, f"{address}/32", "dev", interface]
        subprocess.run(command, check=False, stdout=subprocess.DEVNULL)

    def hold() -> None:
        holding = False
        while True:
            leading = False
            with contextlib.suppress(Refusal):
                leading = leads(settings)
            if leading != holding:
                ip("replace" if leading else "delete")
                if leading:
                    announce(address, interface)
            holding = leading
            time.sleep(1)

    def resign(*_: object) -> None:
        ip("delete")
        os._exit(0)

    signal.signal(signal.SIGTERM, resign)
    threading.Thread(target=hold).start()
