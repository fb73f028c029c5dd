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

PATIENCE = 90
# What differs between two runs of one program: klog's header, logrus's time.
STAMP = re.compile(r'^[IWEF]\d{4} [\d:.]+ +\d+ \S+\] |^time="[^"]*" ')


@dataclass
class Hearing:
    started: bool
    lines: list[str]


@dataclass
class Judge:
    name: str
    version: str
    # The line that the program prints once it has accepted all that it was given.
    started: str

    def hear(self, args: list[str]) -> Hearing:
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
            timer = threading.Timer(PATIENCE, process.kill)
            timer.start()
            for line in process.stdout or ():
                if self.started in line:
                    process.kill()
                    timer.cancel()
                    return Hearing(True, lines)
                lines.append(line.rstrip())
            timer.cancel()
        if process.returncode == -signal.SIGKILL or (lines and lines[-1].startswith("sandbox:")):
            raise Unmodelled(f"the real {self.name} gave no answer: {lines[-1:]}")
        return Hearing(False, lines)

    def require_acceptance(self, args: list[str], plain_args: list[str]) -> list[str]:
        """Exits with the program's own words if it refuses. Else returns what it has said."""
        note_run(f"{self.name} {self.version}")
        hearing = self.hear(args)
        if hearing.started:
            return hearing.lines
        # What it also says with nothing of kubespray's is about the machine that runs the lab.
        plain = Path(f"/run/respray/{self.name}-{self.version}.plain")
        if not plain.exists():
            control = self.hear(plain_args)
            plain.write_text("" if control.started else last_line(control))
        if last_line(hearing) and last_line(hearing) == plain.read_text():
            print(f"On this machine the real {self.name} ends at: {plain.read_text()}", flush=True)
            return hearing.lines
        # The kubelet begins with a line for each flag that it has.
        print(
            *(line for line in hearing.lines if "] FLAG: " not in line), sep="\n", file=sys.stderr
        )
        sys.exit(1)


def last_line(hearing: Hearing) -> str:
    return STAMP.sub("", "".join(hearing.lines[-1:]))
