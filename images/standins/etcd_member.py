"""One member of an etcd cluster: how it joins, its health, and changes of membership."""

from __future__ import annotations

import hashlib
import json
import re
import socket
from pathlib import Path
from typing import Any

from standins import store, wire
from standins.call import Refusal, Unmodelled

# {ID, name, peerURLs, clientURLs}. One that was added and has not started has no name.
Member = dict[str, Any]
DATA = "member/standin.json"


def urls(text: str, flag: str) -> list[str]:
    for url in text.split(","):
        if not re.fullmatch(r"https?://(\[[0-9a-fA-F:.]+\]|[\w.-]+):\d+", url):
            raise Refusal(
                f'invalid value "{text}" for --{flag}: URL must be http or '
                f'https with the form "host:port": {url}'
            )
    return text.split(",")


def identify(*parts: str) -> int:
    return int(hashlib.sha256(" ".join(parts).encode()).hexdigest()[:16], 16)


def initial_members(text: str) -> dict[str, list[str]]:
    members: dict[str, list[str]] = {}
    for name, _, url in (entry.partition("=") for entry in text.split(",")):
        members.setdefault(name, []).extend(urls(url, "initial-cluster"))
    return members


def members_of(cluster: str) -> list[Member]:
    return list(store.under(f"etcd/{cluster}/").values())


def save(cluster: str, member: Member, unless_present: bool = False) -> None:
    store.put(f"etcd/{cluster}/{member['ID']:016x}", member, unless_present)


def found(initial: dict[str, list[str]], name: str, salt: str) -> tuple[str, int]:
    """Every founder works out the same cluster from the same settings."""
    cluster = f"{identify(salt, *sorted(url for peers in initial.values() for url in peers)):x}"
    for other, peers in initial.items():
        save(cluster, {"ID": identify(cluster, *peers), "name": other, "peerURLs": peers}, True)
    return cluster, identify(cluster, *initial[name])


def join(initial: dict[str, list[str]], name: str) -> tuple[str, int]:
    for url in (url for other, peers in initial.items() if other != name for url in peers):
        try:
            cluster = wire.exchange(socket.create_connection(wire.endpoint(url), 5), {})
        except OSError:
            continue
        by_peers = {tuple(member["peerURLs"]): member["ID"] for member in members_of(cluster)}
        if len(by_peers) != len(initial):
            raise Refusal("error validating peerURLs: member count is unequal")
        if set(by_peers) != set(map(tuple, initial.values())):
            raise Refusal("error validating peerURLs: PeerURLs: no match found for existing member")
        return cluster, by_peers[tuple(initial[name])]
    raise Refusal(
        "cannot fetch cluster info from peer urls: could not retrieve "
        "cluster information from the given URLs"
    )


def take_place(settings: dict[str, str]) -> tuple[str, int]:
    """A member with data ignores the initial-* settings."""
    name, data = settings["name"], Path(settings["data-dir"], DATA)
    if data.exists():
        cluster, member = json.loads(data.read_text())
        return cluster, member
    initial = initial_members(settings["initial-cluster"])
    if name not in initial:
        raise Refusal(f'couldn\'t find local name "{name}" in the initial cluster configuration')
    own = settings["initial-advertise-peer-urls"]
    if initial[name] != urls(own, "initial-advertise-peer-urls"):
        raise Refusal(
            f"--initial-cluster has {name}={initial[name][0]} but missing "
            f"from --initial-advertise-peer-urls={own}"
        )
    if settings.get("initial-cluster-state") == "existing":
        place = join(initial, name)
    else:
        # The CA tells a cluster from the one that a reset has wiped.
        ca = Path(settings.get("trusted-ca-file", "/dev/null")).read_text()
        place = found(initial, name, settings.get("initial-cluster-token", "") + ca)
    data.parent.mkdir(parents=True, exist_ok=True)
    data.write_text(json.dumps(place))
    return place


class Server:
    def __init__(self, cluster: str, member: int, version: str) -> None:
        self.cluster, self.member, self.version = cluster, member, version

    def has_quorum(self) -> bool:
        members = members_of(self.cluster)
        up = [
            member["ID"]
            for member in members
            if member["name"] and wire.answers(member["peerURLs"][0])
        ]
        return self.member in up and 2 * len(up) > len(members)

    def page(self, path: str) -> tuple[int, str] | None:
        if path == "/version":
            return 200, json.dumps({"etcdserver": self.version})
        if path == "/health":
            return (200, '{"health":"true"}') if self.has_quorum() else (503, '{"health":"false"}')
        return None

    def answer(self, request: dict[str, Any]) -> Any:
        verb, members = request["verb"], members_of(self.cluster)
        status = {"cluster": self.cluster, "member": self.member, "version": self.version}
        if verb == "status":
            return {**status, "members": members}
        if not self.has_quorum():
            raise Refusal("Error: context deadline exceeded")
        if verb == "add":
            peers = urls(request["peers"], "peer-urls")
            if any(set(peers) & set(member["peerURLs"]) for member in members):
                raise Refusal("Error: etcdserver: Peer URLs already exists")
            status["member"] = identify(self.cluster, *peers)
            save(self.cluster, {"ID": status["member"], "name": "", "peerURLs": peers})
        elif verb == "remove":
            if request["id"] not in [member["ID"] for member in members]:
                raise Refusal("Error: etcdserver: member not found")
            store.put(f"etcd/{self.cluster}/{request['id']:016x}", None)
        elif verb != "health":
            raise Unmodelled(verb)
        return {**status, "members": members_of(self.cluster)}


def serve(settings: dict[str, str], version: str) -> None:
    """`settings` go by the names of etcd's flags."""
    try:
        for name in ("cert-file", "key-file", "trusted-ca-file"):
            Path(settings.get(name, "/")).stat()
        clients = [
            (url, wire.listen(*wire.endpoint(url)))
            for url in urls(settings["listen-client-urls"], "listen-client-urls")
        ]
        peers = [
            wire.listen(*wire.endpoint(url))
            for url in urls(settings["listen-peer-urls"], "listen-peer-urls")
        ]
    except OSError as error:
        raise Refusal(f"discovery failed: {error}") from None
    cluster, identity = take_place(settings)
    own = [member for member in members_of(cluster) if member["ID"] == identity]
    if not own:
        raise Refusal("the member has been permanently removed from the cluster")
    advertised = urls(settings["advertise-client-urls"], "advertise-client-urls")
    save(cluster, {**own[0], "name": settings["name"], "clientURLs": advertised})

    def secure() -> Any:
        return wire.tls(
            settings["cert-file"], settings["key-file"], settings.get("trusted-ca-file", "")
        )

    server = Server(cluster, identity, version)
    for listener in peers:
        wire.serve(listener, lambda _: cluster)
    for url, listener in clients:
        wire.serve(
            listener, server.answer, server.page, secure if url.startswith("https") else None
        )
