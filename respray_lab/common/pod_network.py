"""The network that `kube_network_plugin: cni` leaves to the user: a routed bridge on each node."""

from __future__ import annotations

import ipaddress
import json
from pathlib import Path

# Room for 128 nodes, which is more than a lab has.
NODE_BITS = 7


def share(subnet: str, index: int) -> str:
    return str(list(ipaddress.ip_network(subnet, strict=False).subnets(NODE_BITS))[index])


def provide(subnet: str, index: int) -> None:
    """Has the configuration put in place when the kubelet starts, so also after a reset."""
    addresses = {
        "type": "host-local",
        "subnet": share(subnet, index),
        "routes": [{"dst": "0.0.0.0/0"}],
    }
    bridge = {"type": "bridge", "bridge": "cni0", "isGateway": True, "hairpinMode": True}
    plugins = [
        {**bridge, "ipam": addresses},
        {"type": "portmap", "capabilities": {"portMappings": True}},
    ]
    config = Path("/run/respray/10-lab.conflist")
    config.write_text(json.dumps({"cniVersion": "1.0.0", "name": "lab", "plugins": plugins}))
    # Some of Debian's builds of containerd look there, and kubespray counts on the default.
    Path("/usr/lib/cni").symlink_to("/opt/cni/bin")
    unit = Path("/run/systemd/system/kubelet.service.d/pod-network.conf")
    unit.parent.mkdir(parents=True)
    unit.write_text(f"[Service]\nExecStartPre=+/usr/bin/install -D -t /etc/cni/net.d {config}\n")
