"""Runs a static pod's program, in a root of its own that has only the manifest's mounts."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from respray_lab.common import programs
from respray_lab.common.unmodelled import Unmodelled
from respray_lab.node import linux
from respray_lab.node.standins import election, etcd_flags
from respray_lab.node.standins.call import Refusal, guarded, note_run
from respray_lab.node.standins.runtime import STARTED

ROOT = Path("/run/respray/root")
# The programs, the C library that some of them ask for, and what any runtime provides.
FROM_THE_NODE = ("/depot", "/lib", "/lib64", "/proc", "/sys", "/dev", "/etc/resolv.conf")
FOLDERS = ("tmp", "run", "var/run", "var/lib/nginx", "var/log/nginx", "var/cache/nginx")
ACCOUNTS = {"root": 0, "nginx": 101, "nobody": 65534, "nogroup": 65534}
Spec = dict[str, Any]


def host_path(volume: Spec) -> Path:
    path, kind = Path(volume["path"]), volume.get("type", "")
    if kind == "FileOrCreate" and not path.exists():
        path.touch(0o644)
    if kind in ("", "DirectoryOrCreate") and not path.exists():
        path.mkdir(parents=True)
    wanted = "file" if kind.startswith("File") else "directory"
    fits = path.is_file() if wanted == "file" else path.is_dir()
    if kind.startswith(("File", "Directory")) and not fits:
        raise Refusal(f"MountVolume.SetUp: hostPath type check failed: {path} is not a {wanted}")
    return path


def host_mounts(spec: Spec) -> dict[str, tuple[Path, bool]]:
    """Each mount's place in the container, its place on the node, and whether it is read-only."""
    volumes = {volume["name"]: volume for volume in spec.get("volumes") or []}
    found = {}
    for mount in spec["containers"][0].get("volumeMounts") or []:
        if mount["name"] not in volumes:
            raise Refusal(f'volumeMounts.name: Not found: "{mount["name"]}"')
        volume = volumes[mount["name"]]
        if "hostPath" in volume:
            source = host_path(volume["hostPath"]) / mount.get("subPath", "")
        else:
            source = ROOT.with_name("volumes") / f"{os.getpid()}-{mount['name']}"
            source.mkdir(parents=True, exist_ok=True)
        found[mount["mountPath"]] = (source, bool(mount.get("readOnly")))
    return found


def bind(source: Path, inside: str, read_only: bool) -> None:
    target = ROOT / inside.lstrip("/")
    try:
        (target if source.is_dir() else target.parent).mkdir(parents=True, exist_ok=True)
        if not target.exists():
            target.touch()
        linux.mount(source, target, flags=linux.BIND | linux.RECURSIVE)
    except OSError as error:
        raise Refusal(f'error mounting "{source}" to rootfs at "{inside}": {error}') from None
    if read_only:
        linux.mount("none", target, flags=linux.REMOUNT | linux.BIND | linux.READ_ONLY)


def enter_root(mounts: dict[str, tuple[Path, bool]]) -> None:
    linux.unshare(linux.MOUNTS)
    linux.mount("none", "/", flags=linux.PRIVATE | linux.RECURSIVE)
    ROOT.mkdir(exist_ok=True)
    linux.mount("tmpfs", ROOT, "tmpfs", 0)
    for folder in (*FOLDERS, "etc"):
        (ROOT / folder).mkdir(parents=True)
    for name, line in (("passwd", "{0}:x:{1}:{1}::/:/\n"), ("group", "{0}:x:{1}:\n")):
        (ROOT / "etc" / name).write_text("".join(line.format(*one) for one in ACCOUNTS.items()))
    (ROOT / "etc/hosts").write_text(Path("/etc/hosts").read_text())
    own = {path: (Path(path), False) for path in FROM_THE_NODE if os.path.exists(path)}
    for inside, (source, read_only) in sorted({**own, **mounts}.items()):
        bind(source, inside, read_only)
    os.chroot(ROOT)
    os.chdir("/")


def run(identity: str) -> None:
    spec = json.loads((STARTED / identity).read_text())
    with open(STARTED / f"{identity}.starts", "a") as starts:
        starts.write("+")
    if len(spec["containers"]) > 1 or spec.get("initContainers") or not spec.get("hostNetwork"):
        raise Unmodelled("a static pod with several containers or a network of its own")
    container, mounts = spec["containers"][0], host_mounts(spec)
    environment = {one["name"]: str(one.get("value", "")) for one in container.get("env") or []}
    name, version = programs.of_image(container["image"])
    if name.startswith("kube-vip"):
        from respray_lab.node.standins import virtual_ip

        note_run("kube-vip")
        virtual_ip.serve(environment, {inside: path for inside, (path, _) in mounts.items()})
        return
    program = programs.find(name, version)
    note_run(f"{name} {version}")
    words = [*(container.get("command") or [name]), *(container.get("args") or [])]
    args = list(map(str, words[1:])) or program["pod_args"]
    if Path(words[0]).name != name:
        raise Unmodelled(f"the command {words[0]} in the image of {name}")
    if name == "etcd":
        environment["ETCD_UNSAFE_NO_FSYNC"] = "true"
        if version.startswith("3.6.") and program["version"].startswith("3.5."):
            usage = subprocess.getoutput(shlex.join([*program["command"], "--help"]))
            args = etcd_flags.respell(args, usage)
    if name == election.MANAGER:
        args = election.hurried(args)
    if name in election.ELECTED and os.fork() == 0:
        election.attend(name, args, container)
        return
    enter_root(mounts)
    user = {**(spec.get("securityContext") or {}), **(container.get("securityContext") or {})}
    os.setgroups(user.get("supplementalGroups") or [])
    os.setgid(user.get("runAsGroup", 0))
    os.setuid(user.get("runAsUser", 0))
    os.execve(program["command"][0], [*program["command"], *args], environment)


if __name__ == "__main__":
    guarded("a static pod", lambda: run(sys.argv[1]))
