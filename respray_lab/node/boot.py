"""PID 1 of a node: gives it its network, identity and kernel state, then starts systemd."""

import json
import os
import subprocess
from pathlib import Path

from respray_lab.common import pod_network
from respray_lab.common.messages import Node, NodeConfig
from respray_lab.common.network import GATEWAY, GATEWAY_IPV6
from respray_lab.node import kernel, linux
from respray_lab.node.standins.call import RAN


def ip(*commands: str) -> None:
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def join_network(node: Node) -> None:
    """Leaves the gateway's network namespace, with one wire to the gateway's bridge."""
    gateway_side = os.open("/proc/self/ns/net", os.O_RDONLY)
    wire = f"node{node['index']}"
    linux.unshare(linux.NETWORK)
    own_side = os.open("/proc/self/ns/net", os.O_RDONLY)
    linux.enter(gateway_side)
    ip(
        f"link add {wire} type veth peer name eth0 netns /proc/1/fd/{own_side}",
        f"link set {wire} master lab up",
    )
    linux.enter(own_side)
    os.close(gateway_side)

    commands = ["link set lo up", f"link set eth0 address {node['mac']} up"]
    for address in node["addresses"]:
        if ":" in address:
            commands.append(f"address add {address}/64 dev eth0 nodad")
        else:
            # In a /24 these two would be the network's and the broadcast address.
            prefix = 32 if address.endswith((".0", ".255")) else 24
            commands.append(f"address add {address}/{prefix} dev eth0")
    # With no default route, Ansible leaves ansible_default_ipv4 empty.
    first = next(address for address in node["addresses"] if ":" not in address)
    commands.append(f"route add default via {GATEWAY} dev eth0 onlink src {first}")
    if any(":" in address for address in node["addresses"]):
        commands.append(f"route add ::/0 via {GATEWAY_IPV6} dev eth0")
    ip(*commands)


def first_boot(node: Node, ca: str) -> None:
    hostname = node["hostname"]
    Path("/etc/hostname").write_text(f"{hostname}\n")
    Path("/etc/hosts").write_text(
        f"127.0.0.1 localhost\n127.0.1.1 {hostname}\n::1 localhost ip6-localhost ip6-loopback\n"
    )
    Path("/etc/resolv.conf").write_text(f"nameserver {GATEWAY}\n")
    for name in ("hostname", "hosts", "resolv.conf"):
        Path("/etc", name).chmod(0o644)
    subprocess.run(["/opt/respray/common/trust-ca.sh"], input=ca, text=True, check=True)


def allow_logins(node: Node, key: str) -> None:
    """Lets in each of the inventory's users, on each of its ports, with sudo."""
    known = {line.split(":")[0] for line in Path("/etc/passwd").read_text().splitlines()}
    for user, password in node["users"].items():
        if user not in known:
            add = ["useradd", "--create-home", "--no-user-group", "--shell", "/bin/bash"]
            subprocess.run([*add, "--password", "*", user], check=True)
        if password is not None:
            subprocess.run(["chpasswd"], input=f"{user}:{password}", text=True, check=True)
    sudoers = Path("/etc/sudoers.d/respray")
    sudoers.write_text("".join(f'"{user}" ALL=(ALL:ALL) NOPASSWD: ALL\n' for user in node["users"]))
    sudoers.chmod(0o440)
    Path("/etc/ssh/lab_keys").write_text(key)
    Path("/etc/ssh/sshd_config.d/respray.conf").write_text(
        "AuthorizedKeysFile .ssh/authorized_keys /etc/ssh/lab_keys\nPermitRootLogin yes\n"
        + "".join(f"Port {port}\n" for port in node["ports"])
    )


def prepare_for_programs() -> None:
    # Any user may run a program, and so leave a note of it.
    Path(RAN).mkdir(exist_ok=True)
    Path(RAN).chmod(0o777)
    stop = "/opt/respray/node/standins/stop-etcd.sh"
    for name in ("etcd", "etcd-events"):
        unit = Path(f"/run/systemd/system/{name}.service.d/respray.conf")
        unit.parent.mkdir(parents=True)
        unit.write_text(f"[Service]\nExecStop={stop}\nSuccessExitStatus=SIGKILL\n")


def main() -> None:
    os.umask(0o022)
    config: NodeConfig = json.loads(Path("/run/respray/node.json").read_text())
    node = config["node"]
    join_network(node)
    if not Path("/usr/local/share/ca-certificates/respray.crt").exists():
        first_boot(node, config["ca"])
    allow_logins(node, config["public_key"])
    # The `sessions` speed-up keeps its modules here, where no task reads or writes.
    Path("/run/respray/agents").mkdir()
    Path("/run/respray/agents").chmod(0o1777)
    kernel.make_private(config["real"])
    if not config["real"]:
        prepare_for_programs()
    if config["pods_subnet"]:
        pod_network.provide(config["pods_subnet"], node["index"])
    os.execve("/sbin/init", ["/sbin/init"], {"container": "docker"})


if __name__ == "__main__":
    main()
