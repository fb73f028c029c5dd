"""Stand-ins and real programs side by side, on loopback only."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from respray_lab.common import unmodelled

ROOT = Path(__file__).parents[2]
REAL = ROOT / "target/real-tools/bin"


@pytest.fixture(scope="module", autouse=True)
def local_state(tmp_path_factory):
    folder = tmp_path_factory.mktemp("state")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(unmodelled, "UNMODELLED", str(folder / "unmodelled"))
        yield


class Programs:
    def __init__(self, folder):
        self.folder, self.servers = folder, []

    def run(self, command, stdin=""):
        environment = {"PYTHONPATH": str(ROOT), "HOME": str(self.folder)}
        done = subprocess.run(
            command, input=stdin, text=True, capture_output=True, env=environment, timeout=60
        )
        return done.returncode, done.stdout, done.stderr

    def not_run(self, why):
        (pytest.fail if os.environ.get("RESPRAY_STRICT") == "1" else pytest.skip)(f"not run: {why}")

    def path(self, name):
        if not (REAL / name).exists():
            self.not_run(f"there is no real {name}; .ci/real-tools installs it")
        return REAL / name

    def real(self, name, args, stdin=""):
        return self.run([self.path(name), *args], stdin)

    def standin(self, name, version, args, stdin=""):
        start = "from respray_lab.node.standins import call, runtime; "
        start += "from respray_lab.common import unmodelled; "
        start += "unmodelled.UNMODELLED = call.RAN = '/dev/null'; "
        # Never this machine's own runtime.
        start += f"runtime.SOCKETS = [{str(self.folder / 'standin.sock')!r}]; "
        start += f"call.main({name!r}, {version!r})"
        return self.run([sys.executable, "-B", "-c", start, *args], stdin)

    def serve_real(self, name, flags):
        words = [f"--{flag}={value}" for flag, value in flags.items()]
        with open(self.folder / f"{name}.log", "a") as log:
            self.servers.append(subprocess.Popen([self.path(name), *words], stderr=log, env={}))

    def wait(self, name, args):
        deadline = time.monotonic() + 120
        while (said := self.real(name, args))[0] != 0:
            assert time.monotonic() < deadline, said
            time.sleep(0.5)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    programs = Programs(tmp_path_factory.mktemp("programs"))
    yield programs
    for server in programs.servers:
        server.kill()
        server.wait()
