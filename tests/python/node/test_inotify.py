"""The check for inotify instances."""

import subprocess
import sys

from respray_lab.common import inotify


def check(most_files):
    """The kernel gives the same error for a process's files as for a user's instances."""
    words = ["prlimit", f"--nofile={most_files}", sys.executable, "-S", inotify.__file__]
    return subprocess.run(words, capture_output=True, text=True)


def test_a_shortage_is_named_with_its_cure():
    assert check(100).returncode == 0
    short = check(inotify.SPARE)
    assert short.returncode == 1
    assert "sysctl fs.inotify.max_user_instances" in short.stderr
