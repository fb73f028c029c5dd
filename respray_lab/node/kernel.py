"""Keeps what systemd and kubespray do to the kernel inside the node."""

import contextlib
import os
import sys
from pathlib import Path

from respray_lab.node.linux import BIND, READ_ONLY, RECURSIVE, REMOUNT, SHARED, mount, unmount

PRIVATE = Path("/run/respray")
# Before Linux 5.12, any network namespace could set these for the whole machine.
GLOBAL_LIMITS = [f"/proc/sys/net/netfilter/nf_conntrack_{name}" for name in ("max", "expect_max")]
FORWARDING = {
    "net/ipv4/ip_forward": "net/ipv4/conf/all/forwarding",
    "net/ipv6/conf/all/forwarding": "net/ipv6/conf/default/forwarding",
}
# kubeadm refuses a kernel whose configuration it cannot read, or that lacks one of these.
OPTIONS = """
    CGROUPS CGROUP_BPF CGROUP_CPUACCT CGROUP_DEVICE CGROUP_FREEZER CGROUP_PIDS CGROUP_SCHED CPUSETS
    EXT4_FS FAIR_GROUP_SCHED INET IPC_NS MEMCG NAMESPACES NETFILTER_XT_MATCH_COMMENT
    NETFILTER_XT_TARGET_REDIRECT NET_NS PID_NS PROC_FS UTS_NS
"""
SHIMS = Path(__file__).parent / "shims"


def cover(target: str, text: str) -> None:
    private = PRIVATE / Path(target).name
    private.write_text(text)
    if os.path.exists(target):
        mount(private, target)


def own_interfaces() -> None:
    """Docker's /sys lists the interfaces of the namespace that the node has left."""
    fresh = PRIVATE / "sysfs"
    fresh.mkdir()
    mount("sysfs", fresh, "sysfs", READ_ONLY)
    for path in ("class/net", "devices/virtual/net"):
        mount(fresh / path, f"/sys/{path}")
    unmount(fresh)


def own_sysctls() -> None:
    """Most sysctls are global, so the node gets plain files with the same values."""
    copy = PRIVATE / "sysctl"
    for folder, _, names in os.walk("/proc/sys"):
        target = folder.replace("/proc/sys", str(copy), 1)
        os.mkdir(target)
        for name in names:
            value = b""
            # Reading stat_refresh makes the kernel act, and some others are write-only.
            if name != "stat_refresh":
                with contextlib.suppress(OSError), open(f"{folder}/{name}", "rb", 0) as real:
                    value = real.read()
            with open(f"{target}/{name}", "wb", 0) as plain:
                plain.write(value)
    # The host may not have loaded br_netfilter, which a node's modprobe claims to.
    (copy / "net/bridge").mkdir(exist_ok=True)
    for table in ("iptables", "ip6tables", "arptables"):
        (copy / f"net/bridge/bridge-nf-call-{table}").write_text("1\n")
    # The kernel passes a write to the first of each pair on to the second, which kubeadm reads.
    for written, read in FORWARDING.items():
        if (copy / written).exists():
            (copy / read).unlink()
            os.link(copy / written, copy / read)
    mount("/proc/sys/kernel/random", copy / "kernel/random")
    mount(copy, "/proc/sys", flags=BIND | RECURSIVE)


def live_network_sysctls() -> None:
    """Those under net belong to the node's own namespace, and real pods need them to act."""
    fresh = PRIVATE / "proc"
    fresh.mkdir()
    mount("proc", fresh, "proc", 0)
    limits = {path: Path(path).read_text() for path in GLOBAL_LIMITS if os.path.exists(path)}
    for folder in (fresh / "sys/net").iterdir():
        mount(folder, f"/proc/sys/net/{folder.name}")
    unmount(fresh)
    for path, value in limits.items():
        cover(path, value)


def own_cgroups(real: bool) -> None:
    """systemd needs to write below the container's cgroup, and nowhere else."""
    root = "/sys/fs/cgroup"
    if os.path.exists(f"{root}/cgroup.controllers"):
        mount("none", root, flags=REMOUNT | BIND)
        return
    mounted = Path("/proc/self/cgroup").read_text()
    if real:
        # The kubelet needs the controllers, which a hybrid host keeps in its v1 hierarchies.
        unmount(f"{root}/unified")
        for path in filter(os.path.ismount, Path(root).iterdir()):
            mount("none", path, flags=REMOUNT | BIND)
    elif "\n0::" in "\n" + mounted:
        # A hybrid host: with v2 alone in sight, systemd leaves the v1 hierarchies be.
        mount("cgroup2", root, "cgroup2", 0)
        if os.path.exists(f"{root}/cgroup.type"):
            return
        # Only the host's root cgroup lacks that file: the runtime gave the node none of its own.
        unmount(root)
    mount("none", f"{root}/systemd", flags=REMOUNT | BIND)
    # systemd mounts each controller that it finds listed, and a hierarchy is kernel-wide.
    lines = Path("/proc/cgroups").read_text().splitlines(keepends=True)
    cover("/proc/cgroups", "".join(line for line in lines if line.split()[1] != "0"))


def own_modules_and_swap() -> None:
    cover("/proc/swaps", "Filename\tType\tSize\tUsed\tPriority\n")
    cover("/proc/modules", "")
    for shim in SHIMS.glob("*.sh"):
        for folder in {os.path.realpath("/sbin"), "/usr/sbin"}:
            Path(folder, shim.stem).unlink(missing_ok=True)
            Path(folder, shim.stem).symlink_to(shim)
    hook = Path("/etc/python{}.{}/sitecustomize.py".format(*sys.version_info))
    hook.write_text("" if os.path.exists("/proc/modules") else (SHIMS / "modules.py").read_text())
    builtin = Path("/lib/modules", os.uname().release, "modules.builtin")
    builtin.parent.mkdir(parents=True, exist_ok=True)
    builtin.touch()


def own_configuration() -> None:
    """Most kernels have no /proc/config.gz, and a node does not see the host's /boot."""
    path = Path("/boot", f"config-{os.uname().release}")
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"CONFIG_{name}=y\n" for name in OPTIONS.split()))


def make_private(real: bool) -> None:
    own_interfaces()
    own_sysctls()
    own_cgroups(real)
    own_modules_and_swap()
    if real:
        live_network_sysctls()
        own_configuration()
        # The kubelet must open the kernel's log, which is the host's.
        os.symlink("/dev/null", "/dev/kmsg")
        # Pods that mount volumes for others need that. systemd sees to it only outside a container.
        mount("none", "/", flags=SHARED | RECURSIVE)
