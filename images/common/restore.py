"""Unpacks the checkpoint on stdin over this container's files."""

import os
import shutil
import subprocess
import time
from pathlib import Path

STATE = Path("/var/lib/respray")


def age_by(paths: list[str], seconds: float) -> None:
    """Makes the files as old as they were when saved. Ansible expires facts by file time."""
    for path in paths:
        times = os.lstat(path)
        os.utime(path, (times.st_atime + seconds, times.st_mtime + seconds), follow_symlinks=False)


def main() -> None:
    unpack = ["tar", "-xv", "--numeric-owner", "--quoting-style=literal", "-C", "/"]
    names = subprocess.run(unpack, stdout=subprocess.PIPE, check=True).stdout
    paths = ["/" + os.fsdecode(name) for name in names.splitlines()]
    age = time.time() - int((STATE / "saved-at").read_text())
    age_by([path for path in paths if os.path.lexists(path)], age)
    for name in filter(None, (STATE / "deleted").read_bytes().split(b"\0")):
        # A mount hides the image's files, which is not to delete them.
        if not os.path.lexists(name) or os.lstat(name).st_dev != os.stat("/").st_dev:
            continue
        if os.path.isdir(name) and not os.path.islink(name):
            shutil.rmtree(name)
        else:
            os.unlink(name)


if __name__ == "__main__":
    main()
