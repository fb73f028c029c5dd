"""The variables that respray sets."""

from pathlib import Path

from respray_lab.controller import checksums, tuning

ROOT = Path(__file__).parents[3]


def test_the_docs_give_a_reason_for_each_variable():
    docs = (ROOT / "docs/real.md").read_text()
    names = [*tuning.IN_A_CONTAINER, *tuning.FROM_PACKAGES, tuning.RUNTIME]
    assert [name for name in names if f"| `{name}` |" not in docs] == []


def test_blank_checksums_keep_their_versions():
    table = {"amd64": {"v1.30.4": "abc"}, "arm": {"v1.30.4": 0}}
    assert checksums.blank(table) == {"amd64": {"v1.30.4": ""}, "arm": {"v1.30.4": 0}}
