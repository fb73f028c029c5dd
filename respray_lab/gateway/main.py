"""Starts the gateway: router, DNS, proxy and download server.

Reads the topology and the settings on stdin. Once all is listening, prints the lab's credentials
and detaches.
"""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

from respray_lab.common import pod_network
from respray_lab.common.messages import GatewayConfig, GatewayReady
from respray_lab.common.network import GATEWAY, GATEWAY_IPV6
from respray_lab.gateway import names, refusals, web
from respray_lab.gateway.authority import STATE, Authority
from respray_lab.gateway.courier import Courier
from respray_lab.gateway.supplies import Supplies


def route(topology: GatewayConfig) -> None:
    commands = [
        "link add lab type bridge",
        # A bridge with no address of its own takes that of a port, and changes it as they come.
        "link set lab address 02:00:00:00:ff:ff up",
        f"address add {GATEWAY}/32 dev lab",
        # kubespray points resolv.conf at cluster DNS and at public servers. All lead here.
        "rule add ipproto udp dport 53 table 53",
        "route add local default dev lo table 53",
    ]
    # An API that a pod should serve must answer, or no namespace can be deleted.
    subnets = sorted({subnet for subnet in topology["cluster_subnets"] if ":" not in subnet})
    for subnet in () if topology["depot"] else subnets:
        commands.append(f"rule add to {subnet} ipproto tcp dport 443 table 53")
    addresses = [address for node in topology["nodes"] for address in node["addresses"]]
    addresses += [address for address in topology["floating"] if address not in addresses]
    if any(":" in address for address in addresses + topology["services"]):
        commands += [
            f"address add {GATEWAY_IPV6}/64 dev lab nodad",
            "address add fdff::1/128 dev lab nodad",
        ]
    commands += [f"address add {address} dev lab" for address in topology["services"]]
    commands += [f"route add {address} dev lab" for address in addresses]
    pods_subnet = topology["pods_subnet"] or ""
    for node in topology["nodes"] if pods_subnet else ():
        share = pod_network.share(pods_subnet, node["index"])
        commands += [
            f"route add {share} via {node['addresses'][0]} dev lab onlink",
            f"rule add to {share} table main",
        ]
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)
    Path("/etc/resolv.conf").write_text(f"nameserver {GATEWAY}\n")


def main() -> None:
    topology: GatewayConfig = json.load(sys.stdin)
    Path("/run/respray/settings.json").write_text(json.dumps(topology))
    route(topology)
    authority = Authority()
    key = STATE / "id_ed25519"
    if not key.exists():
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    courier = Courier()
    supplies = Supplies(topology, courier)
    web_servers = web.listen(topology, authority, supplies)
    ports = {server.server_address[1] for server in web_servers}
    servers = [
        courier.serve,
        names.Resolver(topology, GATEWAY).serve,
        refusals.Watch(topology, GATEWAY, ports).serve,
        *(server.serve_forever for server in web_servers),
    ]
    ready: GatewayReady = {
        "ca": authority.pem,
        "private_key": key.read_text(),
        "public_key": key.with_suffix(".pub").read_text(),
        "errands": [json.dumps(errand) for errand in supplies.first_errands()],
    }
    print(json.dumps(ready), flush=True)
    if os.fork():
        os._exit(0)
    os.setsid()
    log = os.open(STATE / "gateway.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(log, 1)
    os.dup2(log, 2)
    Path("/run/respray/gateway.pid").write_text(str(os.getpid()))
    for serve in servers:
        threading.Thread(target=serve).start()
    # Python starts no thread once the main one has ended.
    threading.Event().wait()


if __name__ == "__main__":
    main()
