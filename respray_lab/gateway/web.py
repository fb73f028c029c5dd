"""The download server, the HTTP proxy and the load balancer that a scenario names."""

from __future__ import annotations

import contextlib
import ipaddress
import os
import select
import shutil
import socket
import socketserver
import ssl
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import urlsplit

from respray_lab.common.messages import GatewayConfig
from respray_lab.common.unmodelled import Unmodelled, record_unmodelled
from respray_lab.gateway.authority import STATE, Authority
from respray_lab.gateway.replies import NOT_FOUND, Request
from respray_lab.gateway.supplies import Supplies
from respray_lab.gateway.workloads import Workload

TLS_HANDSHAKE = b"\x16"


def splice(one: socket.socket, other: socket.socket) -> None:
    """Passes bytes both ways until either side closes."""
    with contextlib.suppress(OSError), other:
        while True:
            for ready in select.select([one, other], [], [])[0]:
                data = ready.recv(65536)
                if not data:
                    return
                (other if ready is one else one).sendall(data)


class Server(socketserver.ThreadingTCPServer):
    address_family = socket.AF_INET6 if socket.has_dualstack_ipv6() else socket.AF_INET
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 256
    authority: Authority
    topology: GatewayConfig
    supplies: Supplies

    def server_bind(self) -> None:
        # A reply must come from the address that was asked, which may be a service's.
        self.socket.setsockopt(socket.SOL_IP, socket.IP_TRANSPARENT, 1)
        super().server_bind()

    def finish_request(self, request: Any, client_address: Any) -> None:
        asked = ipaddress.ip_address(request.getsockname()[0].removeprefix("::ffff:"))
        subnets = map(ipaddress.ip_network, self.topology["cluster_subnets"])
        if self.server_address[1] != 443 or not any(asked in subnet for subnet in subnets):
            super().finish_request(request, client_address)
            return
        with contextlib.suppress(OSError):
            secured = self.authority.context(str(asked)).wrap_socket(request, server_side=True)
            Workload(secured, client_address, self)

    def is_node(self, host: str) -> bool:
        return any(host in node["names"] + node["addresses"] for node in self.topology["nodes"])


class Web(BaseHTTPRequestHandler):
    server: Server
    scheme = "http"
    route = "direct"

    def setup(self) -> None:
        if self.request.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE:
            self.secure(self.request.getsockname()[0].removeprefix("::ffff:"))
        super().setup()

    def secure(self, name: str) -> None:
        context = self.server.authority.context(name)
        try:
            self.request = context.wrap_socket(self.request, server_side=True)
        except ssl.SSLError as error:
            if "UNKNOWN_CA" in str(error):
                record_unmodelled("a download by a client that does not trust the lab's CA")
            raise
        self.scheme = "https"

    def do_CONNECT(self) -> None:
        target = urlsplit(f"//{self.path}")
        host = target.hostname or ""
        if self.server.is_node(host):
            self.relay(host, target.port or 443, b"")
            return
        self.send_response(200, "Connection established")
        self.end_headers()
        self.route = "proxy"
        self.secure(host)
        super().setup()
        self.handle_one_request()

    def relay(self, host: str, port: int, request: bytes) -> None:
        try:
            node = socket.create_connection((host, port), timeout=10)
        except OSError as error:
            self.send_error(503, str(error))
            return
        if request:
            node.sendall(request)
        else:
            self.send_response(200, "Connection established")
            self.end_headers()
        splice(self.request, node)

    def do_GET(self) -> None:
        url = self.path
        if url.startswith("/"):
            url = f"{self.scheme}://{self.headers['Host']}{url}"
        else:
            self.route = "proxy"
        target = urlsplit(url)
        if self.server.is_node(target.hostname or ""):
            line = f"{self.command} {target._replace(scheme='', netloc='').geturl()} HTTP/1.0\r\n"
            self.relay(
                target.hostname or "", target.port or 80, line.encode() + bytes(self.headers)
            )
            return
        try:
            reply = self.server.supplies.answer(Request(url, self.headers))
        except Exception as error:
            # The gateway's own crash says nothing about kubespray either.
            crash = f"download of {url} ({error!r})"
            record_unmodelled(str(error) if isinstance(error, Unmodelled) else crash)
            reply = NOT_FOUND
        if reply.status == 200:
            with open(STATE / "downloads.log", "a") as log:
                print(self.client_address[0].removeprefix("::ffff:"), self.route, url, file=log)
        with reply.open() as content:
            self.send_response(reply.status)
            own = {"Content-Length": str(content.seek(0, os.SEEK_END)), "X-Lab-Route": self.route}
            for name, value in {**own, **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            content.seek(0)
            if self.command == "GET":
                shutil.copyfileobj(content, self.wfile, 1 << 20)

    do_HEAD = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Balancer(socketserver.BaseRequestHandler):
    """Passes a connection to the first control plane whose API server answers."""

    server: Server

    def handle(self) -> None:
        for node in self.server.topology["nodes"]:
            for port in node["api_ports"]:
                with contextlib.suppress(OSError):
                    splice(self.request, socket.create_connection((node["addresses"][0], port), 1))
                    return


def listen(topology: GatewayConfig, authority: Authority, supplies: Supplies) -> list[Server]:
    Server.authority, Server.topology, Server.supplies = authority, topology, supplies
    handlers: dict[int, Any] = dict.fromkeys([80, 443, *topology["proxy_ports"]], Web)
    handlers.update(dict.fromkeys(topology["balancer_ports"], Balancer))
    return [Server(("", port), handler) for port, handler in handlers.items()]
