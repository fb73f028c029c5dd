from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any

from standins import wire
from standins.call import Call, Refusal, Tool, Unmodelled
from standins.tools import etcdutl

tool = Tool("--endpoints= --cacert= --cert= --key= -w|--write-out= --command-timeout=")


def setting(call: Call, name: str, default: str = "") -> str:
    return call.value(f"--{name}", os.environ.get(f"ETCDCTL_{name.upper()}", default))


def given_endpoints(call: Call) -> list[str]:
    """One with no scheme, as the default is, uses TLS if a certificate is given."""
    scheme = "https" if setting(call, "cacert") or setting(call, "cert") else "http"
    places = setting(call, "endpoints", "127.0.0.1:2379").split(",")
    return [place if "://" in place else f"{scheme}://{place}" for place in places]


def endpoints(call: Call) -> list[str]:
    if call.has("--cluster"):
        return [
            url for member in ask(call, "status")["members"] for url in member.get("clientURLs", [])
        ]
    return given_endpoints(call)


def ask(call: Call, verb: str, only: str = "", **fields: Any) -> Any:
    certificate, key, ca = (setting(call, name) for name in ("cert", "key", "cacert"))
    for path in filter(None, (certificate, key, ca)):
        if not os.access(path, os.R_OK):
            raise Refusal(f"Error: open {path}: no such file or directory")
    for url in [only] if only else given_endpoints(call):
        try:
            identity = (certificate, key) if certificate else None
            return wire.ask(
                url, {"verb": verb, **fields}, Path(ca).read_text() if ca else None, identity
            )
        except OSError as error:
            print(f"retrying of unary invoker failed: {url}: {error}", file=sys.stderr)
    raise Refusal("Error: context deadline exceeded")


@tool.command("version")
def version(call: Call) -> None:
    print(f"etcdctl version: {call.version}\nAPI version: 3.{call.minor}")


@tool.command("endpoint status", "--cluster")
def status(call: Call) -> None:
    for url in endpoints(call):
        found = ask(call, "status", url)
        leads = str(found["member"] == found["members"][0]["ID"]).lower()
        print(f"{url}, {found['member']:x}, {found['version']}, 20 kB, {leads}, false, 2, 9, 9, ")


@tool.command("endpoint health", "--cluster")
def health(call: Call) -> None:
    healthy = True
    for url in endpoints(call):
        try:
            ask(call, "health", url)
            print(f"{url} is healthy: successfully committed proposal: took = 1ms")
        except Refusal:
            healthy = False
            print(
                f"{url} is unhealthy: failed to commit proposal: context deadline exceeded",
                file=sys.stderr,
            )
    if not healthy:
        raise Refusal("Error: unhealthy cluster")


@tool.command("member list")
def members(call: Call) -> None:
    found = ask(call, "status")
    if call.value("--write-out") == "json":
        listed = [
            {key: value for key, value in member.items() if value} for member in found["members"]
        ]
        header = {"cluster_id": int(found["cluster"], 16), "member_id": found["member"]}
        print(json.dumps({"header": header, "members": listed}))
        return
    if call.value("--write-out", "simple") != "simple":
        raise Unmodelled("this format")
    for member in found["members"]:
        state = "started" if member["name"] else "unstarted"
        peers, clients = (",".join(member.get(key, [])) for key in ("peerURLs", "clientURLs"))
        print(f"{member['ID']:x}, {state}, {member['name']}, {peers}, {clients}, false")


@tool.command("member add ...", "--peer-urls=")
def add(call: Call) -> None:
    if len(call.words) != 1:
        raise Refusal("Error: member name not provided")
    found = ask(call, "add", peers=call.value("--peer-urls"))
    print(f"Member {found['member']:16x} added to cluster {found['cluster']:>16}")
    name, members = call.words[0], found["members"]
    initial = ",".join(f"{one['name'] or name}={url}" for one in members for url in one["peerURLs"])
    print(f'\nETCD_NAME="{name}"\nETCD_INITIAL_CLUSTER="{initial}"')
    print(f'ETCD_INITIAL_ADVERTISE_PEER_URLS="{call.value("--peer-urls")}"')
    print('ETCD_INITIAL_CLUSTER_STATE="existing"')


@tool.command("member remove ...")
def remove(call: Call) -> None:
    if len(call.words) != 1:
        raise Refusal("Error: member ID is not provided")
    try:
        identity = int(call.words[0], 16)
    except ValueError:
        raise Refusal("Error: bad member ID arg, expecting ID in Hex") from None
    print(
        f"Member {identity:16x} removed from cluster "
        f"{ask(call, 'remove', id=identity)['cluster']:>16}"
    )


@tool.command("snapshot save ...")
def save(call: Call) -> None:
    if len(endpoints(call)) != 1:
        raise Refusal("Error: snapshot must be requested to one selected node, not multiple")
    ask(call, "status")
    Path(call.words[0]).write_text(etcdutl.SNAPSHOT)
    print(f"Snapshot saved at {call.words[0]}")


def before_3_6(call: Call, command: str) -> None:
    if call.minor >= 6:
        raise Refusal(f'Error: unknown command "{command}" for "etcdctl"')


@tool.command("snapshot restore ...", etcdutl.RESTORE_FLAGS)
def restore(call: Call) -> None:
    before_3_6(call, "restore")
    etcdutl.restore(call)


@tool.command("backup", "--data-dir= --backup-dir=")
def backup(call: Call) -> None:
    import shutil

    before_3_6(call, "backup")
    data = Path(call.value("--data-dir"), "member")
    if not data.is_dir():
        raise Refusal(f"open {data}: no such file or directory")
    shutil.copytree(data, Path(call.value("--backup-dir"), "member"), dirs_exist_ok=True)
