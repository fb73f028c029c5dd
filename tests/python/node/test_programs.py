"""How the real programs are run, and how their last words are chosen."""

import pytest

from respray_lab.node import state
from respray_lab.node.standins import etcd_flags, preflight


@pytest.mark.parametrize(
    ("line", "added"),
    [
        ("init --config=FILE --ignore-preflight-errors=", True),
        ("join --config FILE --ignore-preflight-errors=Swap", True),
        ("--kubeconfig x upgrade apply -y v1.30.3", True),
        ("join --ignore-preflight-errors=Swap,All", False),
        ("upgrade node --config ALL", False),
        ("init phase upload-certs --upload-certs", False),
        ("token create --print-join-command", False),
    ],
)
def test_the_machines_checks_are_left_out_only_where_kubeadm_takes_that(tmp_path, line, added):
    for name, ignored in (("FILE", "Swap"), ("ALL", "all")):
        (tmp_path / name).write_text(f"kind: A\n---\nnode:\n  ignorePreflightErrors: [{ignored}]\n")
        line = line.replace(name, str(tmp_path / name))
    assert bool(preflight.flag(line.split())) == added


def test_only_an_older_kubeadm_s_upgrade_leaves_coredns_unjudged_and_says_so(monkeypatch):
    noted = []
    monkeypatch.setattr(preflight, "note_run", noted.append)
    assert "CoreDNS" not in preflight.flag(["upgrade", "apply"]) + preflight.flag(["init"], True)
    assert not noted
    assert "CoreDNSMigration" in preflight.flag(["upgrade", "apply"], is_older=True)
    assert len(noted) == 1


def test_only_what_an_older_etcd_spells_otherwise_is_respelled():
    usage = "--name --experimental-initial-corrupt-check --experimental-notify-interval"
    args = "--name=a --notify-interval=5s --feature-gates=InitialCorruptCheck=true,No=true --nope"
    assert etcd_flags.respell(args.split(), usage) == [
        "--name=a",
        "--experimental-notify-interval=5s",
        "--experimental-initial-corrupt-check=true",
        "--feature-gates=No=true",
        "--nope",
    ]


def run(invocation, lines):
    own = [{"MESSAGE": line, "_SYSTEMD_INVOCATION_ID": invocation, "_PID": "9"} for line in lines]
    end = {"MESSAGE_ID": state.UNIT_FAILED, "INVOCATION_ID": invocation, "_PID": "1"}
    return [*own, {**end, "MESSAGE": "Failed"}]


NOISE = [f"I0101 00:00:00 noise {number}" for number in range(9)]


@pytest.mark.parametrize(
    ("lines", "first"),
    [
        ([*NOISE, "E0101 00:00:01 command failed"], "E0101 00:00:01 command failed"),
        (["Error: unknown flag: --x", *NOISE], "Error: unknown flag: --x"),
        (["E0101 00:00:01 long ago", *NOISE], NOISE[-state.LINES]),
        ([], "Failed"),
    ],
)
def test_last_words_begin_at_the_complaint_of_the_last_run_that_failed(lines, first):
    entries = [*run("a", ["Error: an older one"]), *run("b", lines), *run("c", NOISE)[:-1]]
    assert state.last_words(entries)[0] == first
