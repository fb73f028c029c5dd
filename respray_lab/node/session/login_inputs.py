"""Runs on a node, as root: tells whether a login could now get anything else than before.

As Debian and Ubuntu ship them, sshd, bash, PAM and sudo read only what is listed here. Once one of
the files that steer them has been edited they may read anything, and only a real login can tell.
"""

from __future__ import annotations

import glob
import os
import pwd
import re
import stat
from pathlib import Path

# These can name other files or programs. A folder stands for all below it.
STEERING = """
    /etc/bash.bashrc /etc/default/locale /etc/environment /etc/ld.so.preload /etc/locale.conf
    /etc/nsswitch.conf /etc/pam.conf /etc/pam.d /etc/security/pam_env.conf /etc/ssh/sshd_config
    /etc/ssh/sshd_config.d /etc/ssh/sshrc /etc/sudo.conf /etc/sudoers /etc/sudoers.d
    /bin/bash /bin/sh /usr/bin/sudo /usr/libexec/sudo /usr/local/bin/sudo /usr/local/sbin/sudo
    /usr/sbin/sudo
""".split()  # noqa: SIM905
STEERING_AT_HOME = (".bashrc", ".pam_environment", ".ssh/environment", ".ssh/rc")
# These are searched, not run. The last one changes with every package that is installed.
DATA = """
    /etc/gai.conf /etc/group /etc/gshadow /etc/host.conf /etc/hosts /etc/ld.so.cache /etc/localtime
    /etc/login.defs /etc/nologin /etc/passwd /etc/resolv.conf /etc/security /etc/shadow /etc/shells
    /run/nologin /var/lib/dpkg/status
""".split()  # noqa: SIM905
SHELLS = re.compile(r"/bin/bash|.*/(nologin|false|sync)")
# The lines that the node's boot writes for sshd and sudo.
FROM_THE_BOOT = re.compile(
    rb'("[^"\n]+" ALL=\(ALL:ALL\) NOPASSWD: ALL\n|Port \d+\n|PermitRootLogin yes\n'
    rb"|AuthorizedKeysFile \.ssh/authorized_keys /etc/ssh/lab_keys\n)+"
)
States = dict[str, tuple[int, int, int]]


def states(paths: list[str], below: bool = True) -> States:
    found = {}
    for path in paths:
        try:
            state = os.stat(path)
        except FileNotFoundError:
            continue
        found[path] = state.st_dev, state.st_ino, state.st_ctime_ns
        if below and stat.S_ISDIR(state.st_mode):
            found.update(states([entry.path for entry in os.scandir(path)]))
    return found


def is_as_shipped(path: str, born: int) -> bool:
    file = Path(path)
    if file.is_dir() or max(file.stat().st_ctime_ns, file.lstat().st_ctime_ns) < born:
        return True
    skeleton = Path("/etc/skel", file.name)
    if skeleton.exists():
        return skeleton.stat().st_ctime_ns < born and file.read_bytes() == skeleton.read_bytes()
    return bool(FROM_THE_BOOT.fullmatch(file.read_bytes()))


class LoginInputs:
    def __init__(self) -> None:
        self.seen: object = None
        self.homes = ["/root"]
        self.libraries = glob.glob("/usr/lib/*-linux-gnu") + glob.glob("/usr/lib/*-gnu/security")
        self.as_shipped = False

    def look(self) -> tuple[States, States, tuple[str, ...]]:
        at_home = [f"{home}/{name}" for home in self.homes for name in STEERING_AT_HOME]
        data = states(DATA) | states(self.homes + self.libraries, below=False)
        return states(STEERING + at_home), data, tuple(os.uname())

    def may_have_changed(self) -> bool:
        """Since the last call."""
        if os.geteuid() or not os.path.exists("/etc/debian_version"):
            return True
        try:
            if self.look() == self.seen:
                return not self.as_shipped
            self.seen, users = None, pwd.getpwall()
            self.homes = [user.pw_dir for user in users if user.pw_shell == "/bin/bash"]
            now, born = self.look(), os.stat("/.dockerenv").st_ctime_ns
            self.as_shipped = all(SHELLS.fullmatch(user.pw_shell) for user in users) and all(
                is_as_shipped(path, born) for path in now[0]
            )
            self.seen = now
        except OSError:
            self.seen = None
        return True
