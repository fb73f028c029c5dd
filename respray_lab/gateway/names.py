"""DNS: a node's names give its addresses, and every name on the internet gives the gateway."""

from __future__ import annotations

import contextlib
import ipaddress
import socket
import struct

from respray_lab.common.messages import GatewayConfig

A, AAAA = 1, 28
NO_SUCH_NAME = 3
IP_PKTINFO = 8


class Resolver:
    def __init__(self, topology: GatewayConfig, gateway: str) -> None:
        self.gateway = gateway
        self.nodes = {
            name: node["addresses"] for node in topology["nodes"] for name in node["names"]
        }
        for address, names in topology["floating"].items():
            self.nodes.update({key: [address] for key in names})
        self.services = set(topology["service_names"])
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        # A reply must come from the address that was asked, whichever that is.
        self.socket.setsockopt(socket.SOL_IP, socket.IP_TRANSPARENT, 1)
        self.socket.setsockopt(socket.SOL_IP, IP_PKTINFO, 1)
        self.socket.bind(("", 53))

    def addresses(self, name: str) -> list[str]:
        if name in self.nodes:
            found: list[str] = self.nodes[name]
            return [found[0], *[address for address in found[1:] if ":" in address][:1]]
        if name in self.services:
            return [self.gateway]
        # A name with a search domain appended must miss, so that the bare name is tried next.
        searched = any(name.startswith(f"{node}.") for node in self.nodes)
        if searched or "." not in name or name.endswith((".local", ".arpa", ".invalid")):
            return []
        return [self.gateway]

    def answer(self, query: bytes) -> bytes:
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]].decode("latin-1"))
            at += query[at] + 1
        (kind,) = struct.unpack_from("!H", query, at + 1)
        found = [ipaddress.ip_address(text) for text in self.addresses(".".join(labels).lower())]
        records = [
            struct.pack("!HHHIH", 0xC00C, kind, 1, 60, len(address.packed)) + address.packed
            for address in found
            if kind == (A if address.version == 4 else AAAA)
        ]
        flags = 0x8580 | (0 if found else NO_SUCH_NAME)
        header = query[:2] + struct.pack("!5H", flags, 1, len(records), 0, 0)
        return header + query[12 : at + 5] + b"".join(records)

    def serve(self) -> None:
        while True:
            query, [(level, kind, info)], _, client = self.socket.recvmsg(4096, 64)
            source = struct.pack("I4s4s", 0, info[8:12], bytes(4))
            with contextlib.suppress(IndexError, struct.error, OSError):
                self.socket.sendmsg([self.answer(query)], [(level, kind, source)], 0, client)
