"""The bytecode that a session sends to a node."""

import py_compile
import subprocess
import sys

import pytest

from respray_lab.controller.speedups import sessions


@pytest.mark.parametrize(("value", "compiles"), [("1", False), ("2", True)])
def test_a_node_uses_it_only_for_the_same_source(tmp_path, monkeypatch, value, compiles):
    toolchain, node = tmp_path / "toolchain", tmp_path / "node"
    (node / "__pycache__").mkdir(parents=True)
    toolchain.mkdir()
    (toolchain / "shared.py").write_text("VALUE = 1\n")
    (node / "shared.py").write_text(f"VALUE = {value}\n")
    py_compile.compile(toolchain / "shared.py")
    monkeypatch.setattr(sessions, "PACKAGES", toolchain)

    [(name, sent)] = sessions.bytecode({"shared.py", "only_in_kubespray.py"}).items()
    (node / name).write_bytes(sent)
    script = "import shared; print(shared.VALUE)"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=node, text=True, env={})
    assert (printed.strip(), (node / name).read_bytes() != sent) == (value, compiles)
