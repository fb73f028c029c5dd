"""Notes each connection that the gateway refuses. A task that fails by one is no verdict."""

from __future__ import annotations

import ctypes
import ipaddress
import json
import socket
import struct
import time
from pathlib import Path

from respray_lab.common.messages import GatewayConfig, Refusal

LOG = Path("/run/respray/refused.jsonl")
IPV4, ATTACH_FILTER = 0x0800, 26
# A BPF program that passes only the first packet of a TCP connection: code, two jumps, constant.
ONLY_SYN = (
    (0x30, 0, 0, 9),  # Load the IP header's protocol,
    (0x15, 0, 5, 6),  # which must be TCP.
    (0xB1, 0, 0, 0),  # Skip that header.
    (0x50, 0, 0, 13),  # Load TCP's flags,
    (0x54, 0, 0, 0x12),  # and of SYN and ACK
    (0x15, 0, 1, 0x02),  # only SYN must be set.
    (0x06, 0, 0, 80),
    (0x06, 0, 0, 0),
)


class Watch:
    def __init__(self, topology: GatewayConfig, gateway: str, ports: set[int]) -> None:
        self.own, self.ports = {gateway, *topology["services"]}, ports
        self.nodes = {address for node in topology["nodes"] for address in node["addresses"]}
        self.nodes.update(topology["floating"])
        self.cluster = [ipaddress.ip_network(one, False) for one in topology["cluster_subnets"]]
        self.has_pods = bool(topology["depot"])
        self.socket = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(IPV4))
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *op) for op in ONLY_SYN))
        program = struct.pack("HP", len(ONLY_SYN), ctypes.addressof(code))
        self.socket.setsockopt(socket.SOL_SOCKET, ATTACH_FILTER, program)

    def refuses(self, address: str, port: int) -> bool:
        if address in self.own:
            return port not in self.ports
        return address not in self.nodes and not address.startswith("127.")

    def serve(self) -> None:
        while True:
            packet = self.socket.recv(80)
            target = ipaddress.IPv4Address(packet[16:20])
            (port,) = struct.unpack_from("!H", packet, (packet[0] & 15) * 4 + 2)
            workload = any(target in subnet for subnet in self.cluster)
            if self.refuses(str(target), port) and not (workload and self.has_pods):
                with LOG.open("a") as log:
                    print(json.dumps([time.time(), str(target), port, workload]), file=log)


def latest() -> list[Refusal]:
    lines = LOG.read_text().split("\n")[-2000:-1] if LOG.exists() else []
    return [
        Refusal(address=address, port=port, workload=workload, age=time.time() - at)
        for at, address, port, workload in map(json.loads, lines)
    ]
