"""Unpacks the checkpoint on stdin over this container's files."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

STATE = Path("/var/lib/respray")


def age_by(paths: list[str], seconds: float) -> None:
    """Makes the files as old as they were when saved. Ansible expires facts by file time."""
    born = os.stat(STATE / "born").st_mtime
    # The times are all read first, since a file with two names must move only once.
    for path, times in [(path, os.lstat(path)) for path in paths]:
        # A time from before the lab is a date that was set on purpose.
        if times.st_mtime >= born:
            moved = (times.st_atime + seconds, times.st_mtime + seconds)
            os.utime(path, moved, follow_symlinks=False)


def main() -> None:
    archive = os.memfd_create("checkpoint")
    with open(archive, "wb", closefd=False) as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)

    def tar(*words: str) -> bytes:
        return subprocess.check_output(
            ["tar", "-x", f"--file=/proc/{os.getpid()}/fd/{archive}", *words]
        )

    # These go first, since a link may have taken the place of their folder.
    for name in tar("--to-stdout", "var/lib/respray/deleted").split(b"\0")[:-1]:
        # A mount hides the image's files, which is not to delete them.
        if not os.path.lexists(name) or os.lstat(name).st_dev != os.stat("/").st_dev:
            continue
        if os.path.isdir(name) and not os.path.islink(name):
            shutil.rmtree(name)
        else:
            os.unlink(name)
    whole = ("--numeric-owner", "--xattrs", "--xattrs-include=*")
    names = tar(*whole, "--verbose", "--quoting-style=literal", "--directory=/")
    paths = ["/" + os.fsdecode(name) for name in names.splitlines()]
    age = time.time() - int((STATE / "saved-at").read_text())
    age_by([path for path in paths if os.path.lexists(path)], age)


if __name__ == "__main__":
    main()
