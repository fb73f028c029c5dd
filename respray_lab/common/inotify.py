"""Fails if the machine is short of inotify instances, which root shares among all containers.

systemd and the control plane take several each. Without one, their failure looks like kubespray's.
"""

import ctypes
import errno
import sys

# About as many as one control plane takes.
SPARE = 16


def main() -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    if any(libc.inotify_init() < 0 for _ in range(SPARE)) and ctypes.get_errno() == errno.EMFILE:
        sys.exit(
            "Docker's machine is running out of inotify instances; there, run "
            "`sudo sysctl fs.inotify.max_user_instances=1024`, or use fewer nodes or jobs"
        )


if __name__ == "__main__":
    main()
