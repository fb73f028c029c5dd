"""Prints this node's files, services, static pods and packages. That is `NodeSnapshot`.

The arguments are patterns of paths to leave out, and `--objects` for the cluster's objects too.
"""

from __future__ import annotations

import fnmatch
import hashlib
import json
import os
import re
import stat
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from respray_lab.common.messages import NodeSnapshot

LARGEST_TEXT = 256 << 10
DPKG = Path("/var/lib/dpkg")
# These start when a task asks for something, and end again by themselves.
ON_DEMAND = re.compile(r"systemd-(hostnamed|timedated|localed)|packagekit|polkit|user[@-]")


def output(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout
    except FileNotFoundError:
        return ""


def walk(
    folder: str, device: int, left_out: re.Pattern[str]
) -> Iterator[tuple[str, os.stat_result]]:
    try:
        entries = [(one.path, one.stat(follow_symlinks=False)) for one in os.scandir(folder)]
    except OSError:
        return
    for path, about in entries:
        if not stat.S_ISDIR(about.st_mode):
            yield path, about
        elif about.st_dev == device and not left_out.match(path):
            yield from walk(path, device, left_out)


def describe(path: str, about: os.stat_result) -> str:
    """A line with the mode and the owner, and then the content."""
    if stat.S_ISLNK(about.st_mode):
        return f"a link to {os.readlink(path)}\n"
    head = f"mode {stat.S_IMODE(about.st_mode):04o}, owner {about.st_uid}:{about.st_gid}\n"
    content = Path(path).read_bytes() if stat.S_ISREG(about.st_mode) else b""
    if len(content) <= LARGEST_TEXT and b"\0" not in content:
        return head + content.decode(errors="replace")
    return f"{head}{len(content)} bytes, digest {hashlib.sha256(content).hexdigest()[:12]}\n"


def files(patterns: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Those that differ from the image's, and those in /etc that do not, for a later diff."""
    left_out = re.compile("|".join(map(fnmatch.translate, [*patterns, str(DPKG), "/var/lib/rpm"])))
    born = os.stat("/.dockerenv").st_mtime
    lists = [path for path in DPKG.glob("info/*.list") if path.stat().st_ctime > born]
    # A package stands for its files. /lib and /usr/lib are one folder.
    packaged = {line.removeprefix("/usr") for one in lists for line in one.read_text().split("\n")}
    written: dict[str, str] = {}
    untouched: dict[str, str] = {}
    for path, about in walk("/", os.stat("/").st_dev, left_out):
        is_written, is_setting = about.st_ctime > born, path.startswith("/etc/")
        is_wanted = is_setting or (is_written and path.removeprefix("/usr") not in packaged)
        if is_wanted and not left_out.match(path) and not stat.S_ISSOCK(about.st_mode):
            try:
                name = os.fsencode(path).decode(errors="replace")
                (written if is_written else untouched)[name] = describe(path, about)
            except OSError:
                continue
    return written, untouched


def units() -> tuple[dict[str, str], dict[str, str]]:
    """The services and the static pods that run, each with what tells one start from the next."""
    services, pods = {}, {}
    for link in Path("/run/systemd/units").glob("invocation:*.service"):
        name = link.name.removeprefix("invocation:")
        if pod := re.fullmatch(r"pod-(.+)-\w{8}\.service", name):
            pods[pod[1]] = os.readlink(link)
        elif not ON_DEMAND.match(name):
            services[name] = os.readlink(link)
    # A real kubelet keeps a link for each container, and names a static pod after its node.
    for link in sorted(
        Path("/var/log/containers").glob("*.log"), key=lambda one: one.lstat().st_mtime
    ):
        if (name := link.name.partition("_")[0]).endswith(f"-{os.uname().nodename}"):
            pods[name] = link.name
    return services, pods


def packages() -> dict[str, str]:
    listed = output("dpkg-query", "-W", "-f=${db:Status-Status} ${Package} ${Version}\n")
    listed = listed or output("rpm", "-qa", "--qf", "installed %{NAME} %{EVR}\n")
    rows = (line.split() for line in listed.splitlines())
    return {row[1]: row[2] for row in rows if row[0] == "installed"}


def main() -> None:
    objects = None
    if "--objects" in sys.argv:
        from respray_lab.node.objects import of_cluster

        objects = of_cluster()
    (written, untouched), (services, pods) = files(sys.argv[1:]), units()
    snapshot = NodeSnapshot(
        files=written,
        untouched=untouched,
        services=services,
        pods=pods,
        packages=packages(),
        objects=objects,
    )
    print(json.dumps(snapshot))


if __name__ == "__main__":
    main()
