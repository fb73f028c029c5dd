"""How a controller manager takes over."""

import fcntl

import pytest

from respray_lab.node.standins import election


@pytest.mark.parametrize(
    ("given", "period"),
    [
        ([], "400ms"),
        (["--leader-elect-renew-deadline=10s"], "400ms"),
        (["--leader-elect-renew-deadline=2s"], None),
        (["--leader-elect-renew-deadline=2000ms"], None),
        (["--leader-elect-renew-deadline", "1s"], None),
        (["--leader-elect-retry-period=20s"], "20s"),
    ],
)
def test_a_period_that_the_program_would_refuse_is_kept(given, period):
    assert election.flags(election.hurried(given)).get("--leader-elect-retry-period") == period


@pytest.mark.parametrize(("leads", "asked"), [(True, [True, True]), (False, [])])
def test_a_leader_is_starting_until_its_controllers_have(monkeypatch, tmp_path, leads, asked):
    lock, locked = tmp_path / "lock", []

    def probe(container, query):
        with open(lock) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                locked.append(False)
            except BlockingIOError:
                locked.append(True)
        return True, "[+]leaderElection ok\n" + "[+]a-controller ok\n" * 30 * (len(locked) - 1)

    monkeypatch.setattr(election, "TAKING_OVER", lock)
    monkeypatch.setattr(election, "release_lease", lambda name, args: leads)
    monkeypatch.setattr("respray_lab.node.standins.probe.probe", probe)
    election.attend(election.MANAGER, [], {})
    assert locked == asked
