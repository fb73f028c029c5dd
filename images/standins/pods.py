"""The images that listen on a port. Each runs as a process of its own, from the pod's JSON."""

from __future__ import annotations

import contextlib
import json
import os
import re
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from standins import wire

Pod = dict[str, Any]


def flags_of(pod: Pod) -> dict[str, str]:
    return dict(word.lstrip("-").partition("=")[::2] for word in pod["command"][1:])


def healthy(path: str) -> tuple[int, str] | None:
    return (200, "ok") if path in ("/healthz", "/livez", "/readyz") else None


def api_server(pod: Pod) -> None:
    import hashlib

    from standins.apiserver import Server

    flags = flags_of(pod)
    # A cluster that is built again has a new CA, and none of the old one's objects.
    cluster = hashlib.sha256(Path(flags["client-ca-file"]).read_bytes()).hexdigest()[:12]
    server = Server(cluster, pod["image"].rpartition(":")[2])

    def page(path: str) -> tuple[int, str] | None:
        if healthy(path) and not any(map(wire.answers, flags["etcd-servers"].split(","))):
            return 500, "[-]etcd failed: reason withheld"
        return healthy(path)

    listener = wire.listen(flags.get("bind-address", "::"), int(flags["secure-port"]))
    wire.serve(
        listener,
        server.answer,
        page,
        lambda: wire.tls(flags["tls-cert-file"], flags["tls-private-key-file"]),
    )


def component(port: int) -> Callable[[Pod], None]:
    def serve(pod: Pod) -> None:
        flags = flags_of(pod)
        # The real ones sign their own certificate, which nobody checks either.
        stem = flags["serving-certificate"]
        context = wire.tls(f"{stem}.crt", f"{stem}.key")
        listener = wire.listen(
            flags.get("bind-address", "127.0.0.1"), int(flags.get("secure-port", port))
        )
        wire.serve(listener, page=healthy, secure=lambda: context)

    return serve


def etcd(pod: Pod) -> None:
    from standins import etcd_member

    etcd_member.serve(flags_of(pod), pod["image"].rpartition(":")[2].lstrip("v").split("-")[0])


def kube_vip(pod: Pod) -> None:
    from standins import virtual_ip

    virtual_ip.serve(pod)


def balancer(file: str, listen: str, server: str) -> Callable[[Pod], None]:
    """Passes connections on as the mounted configuration says."""

    def serve(pod: Pod) -> None:
        paths = [Path(mount, file) for mount in pod["mounts"] if Path(mount, file).exists()]
        config = paths[0].read_text() if paths else ""
        upstreams = [wire.endpoint(place) for place in re.findall(server, config, re.MULTILINE)]

        def forward(client: socket.socket) -> None:
            for upstream in upstreams:
                with contextlib.suppress(OSError):
                    wire.splice(client, socket.create_connection(upstream, timeout=5))
                    return

        for place in re.findall(listen, config, re.MULTILINE):
            listener = wire.listen(*wire.endpoint(place))
            threading.Thread(target=wire.accept, args=(listener, forward)).start()

    return serve


SERVERS: dict[str, Callable[[Pod], None]] = {
    "kube-apiserver": api_server,
    "kube-controller-manager": component(10257),
    "kube-scheduler": component(10259),
    "etcd": etcd,
    "kube-vip": kube_vip,
    "kube-vip-iptables": kube_vip,
    "nginx": balancer("nginx.conf", r"^\s*listen\s+(\S+:\d+)", r"^\s*server\s+(\S+:\d+)"),
    "haproxy": balancer(
        "haproxy.cfg", r"^\s*bind\s+((?:127|\[)\S+:\d+)", r"^\s*server\s+\S+\s+(\S+:\d+)"
    ),
}


def server_of(image: str) -> Callable[[Pod], None] | None:
    return SERVERS.get(re.split("[:@]", image.rpartition("/")[2])[0])


def main() -> None:
    pod = json.loads(sys.argv[1])
    serve = server_of(pod["image"])
    if serve:
        serve(pod)
    os.dup2(2, 1)
    threading.Event().wait()


if __name__ == "__main__":
    main()
