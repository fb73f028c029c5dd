"""What holds for the simulation as a whole."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


def test_the_docs_list_the_modelled_calls(capsys):
    runpy.run_module("respray_lab.node.standins")
    docs = (ROOT / "docs/simulation.md").read_text()
    assert docs.endswith(capsys.readouterr().out), "run .ci/generate"


def test_no_standin_names_a_scenario_a_host_or_a_release():
    names = [path.stem for path in (ROOT / "scenarios").glob("*-*.yml")]
    forbidden = re.compile("|".join([*names, r"\b(cp|worker)\d\b", r"\bv?2\.[1-3]\d\.\d"]))
    places = ("common", "gateway", "node")
    sources = [path for place in places for path in (ROOT / "respray_lab" / place).rglob("*.py")]
    assert [path for path in sources if forbidden.search(path.read_text())] == []


@pytest.mark.parametrize("args", [["stats"], ["pods", "--unheard-of"]])
def test_an_unmodelled_call_fails_and_is_named(programs, args):
    status, _, said = programs.standin("crictl", "1.30.0", args)
    assert (status, said) == (1, f"respray does not model `crictl {' '.join(args)}`\n")
