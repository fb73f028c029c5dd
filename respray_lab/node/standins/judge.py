"""Has the real kubelet or containerd judge its flags and files, and ends it before it acts."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

from respray_lab.common import programs
from respray_lab.common.unmodelled import Unmodelled
from respray_lab.node.standins.call import note_run

TIMEOUT = 90
# What differs between two runs of one program: klog's header, logrus's time.
STAMP = re.compile(r'^[IWEF]\d{4} [\d:.]+ +\d+ \S+\] |^time="[^"]*" ')


@dataclass
class Attempt:
    started: bool
    lines: list[str]


@dataclass
class Judge:
    name: str
    version: str
    # The line that the program prints once it has accepted all that it was given.
    started: str

    def try_start(self, args: list[str]) -> Attempt:
        sandbox = Path(__file__).with_name("sandbox.sh")
        command = programs.find(self.name, self.version)["command"]
        environment = {key: value for key, value in os.environ.items() if key != "NOTIFY_SOCKET"}
        environment.setdefault("GOGC", "800")
        lines: list[str] = []
        with subprocess.Popen(
            ["unshare", "--mount", "--net", sandbox, *command, *args],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            env=environment,
        ) as process:
            timer = threading.Timer(TIMEOUT, process.kill)
            timer.start()
            for line in process.stdout or ():
                if self.started in line:
                    process.kill()
                    timer.cancel()
                    return Attempt(True, lines)
                lines.append(line.rstrip())
            timer.cancel()
        if process.returncode == -signal.SIGKILL or (lines and lines[-1].startswith("sandbox:")):
            raise Unmodelled(f"the real {self.name} gave no answer: {lines[-1:]}")
        return Attempt(False, lines)

    def require_acceptance(self, args: list[str], plain_args: list[str]) -> list[str]:
        """Exits with the program's own words if it refuses. Else returns what it has said."""
        note_run(f"{self.name} {self.version}")
        attempt = self.try_start(args)
        if attempt.started:
            return attempt.lines
        # A complaint that also comes without kubespray's settings is about the lab's machine.
        plain = Path(f"/run/respray/{self.name}-{self.version}.plain")
        if not plain.exists():
            control = self.try_start(plain_args)
            plain.write_text("" if control.started else last_line(control))
        if last_line(attempt) and last_line(attempt) == plain.read_text():
            print(f"On this machine the real {self.name} ends at: {plain.read_text()}", flush=True)
            return attempt.lines
        # The kubelet begins with a line for each flag that it has.
        print(
            *(line for line in attempt.lines if "] FLAG: " not in line), sep="\n", file=sys.stderr
        )
        sys.exit(1)


def last_line(attempt: Attempt) -> str:
    return STAMP.sub("", "".join(attempt.lines[-1:]))
