"""Cuts a container's OCI spec down to what its node has, so that runc can start it.

A node cannot raise a limit or grant what it lacks. Nor may a privileged pod write to the host's
kernel settings, which it would see through a /proc and a /sys of its own.
"""

from __future__ import annotations

import json
import os
import resource
import sys
from typing import Any

# In the order of their bits.
CAPABILITIES = """CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP
    LINUX_IMMUTABLE NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE
    SYS_RAWIO SYS_CHROOT SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME
    SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL SETFCAP"""
GLOBAL = [
    *(f"/proc/sys/{name}" for name in ("abi", "debug", "dev", "fs", "kernel", "user", "vm")),
    *(f"/proc/{name}" for name in ("bus", "fs", "irq", "sysrq-trigger")),
    *(f"/proc/sys/net/netfilter/nf_conntrack_{name}" for name in ("max", "expect_max")),
]


def read(path: str) -> str:
    with open(path) as file:
        return file.read()


def confine_process(process: dict[str, Any]) -> None:
    if "oomScoreAdj" in process:
        process["oomScoreAdj"] = max(process["oomScoreAdj"], int(read("/proc/self/oom_score_adj")))
    for limit in process.get("rlimits") or []:
        most = resource.getrlimit(getattr(resource, limit["type"]))[1] % (1 << 64)
        limit.update(hard=min(limit["hard"], most), soft=min(limit["soft"], most))
    mask = int(read("/proc/self/status").partition("CapBnd:")[2].split()[0], 16)
    held = {f"CAP_{name}" for bit, name in enumerate(CAPABILITIES.split()) if mask >> bit & 1}
    for names in (process.get("capabilities") or {}).values():
        names[:] = [name for name in names if name in held]


def confine(spec: dict[str, Any]) -> None:
    confine_process(spec["process"])
    linux = spec["linux"]
    linux["readonlyPaths"] = sorted({*(linux.get("readonlyPaths") or []), *GLOBAL})
    resources = linux.setdefault("resources", {})
    if any(rule["allow"] and rule.get("type", "a") == "a" for rule in resources.get("devices", [])):
        # In place of every device, those in the node's /dev, which the spec lists.
        resources["devices"] = [{"allow": False, "access": "rwm"}] + [
            {"allow": True, "access": "rwm", **{k: device[k] for k in ("type", "major", "minor")}}
            for device in linux.get("devices") or []
        ]
    for mount in spec["mounts"]:
        if mount.get("type") == "sysfs":
            mount["options"] = [*(word for word in mount["options"] if word != "rw"), "ro"]


def main(path: str) -> None:
    """`path` is a bundle, or the file of a process to run in one."""
    is_bundle = os.path.isdir(path)
    path = f"{path}/config.json" if is_bundle else path
    spec = json.loads(read(path))
    (confine if is_bundle else confine_process)(spec)
    with open(path, "w") as file:
        json.dump(spec, file)


if __name__ == "__main__":
    main(sys.argv[1])
