"""How a controller manager takes over."""

import fcntl
import socket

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


HERE, BEFORE, SINCE = socket.gethostname(), "2000", "9999"


@pytest.mark.parametrize(
    ("leases", "probes", "freed"),
    [
        pytest.param([(HERE, BEFORE), ("", BEFORE), (HERE, SINCE)], 4, 1, id="takes over"),
        pytest.param([(HERE, BEFORE), ("other", SINCE)], 1, 1, id="loses the race"),
        pytest.param([("other", BEFORE), ("", BEFORE), (HERE, SINCE)], 4, 0, id="wins the race"),
        pytest.param([("other", BEFORE)] * 2 + [("other", SINCE)], 2, 0, id="stands by"),
    ],
)
def test_a_node_is_starting_until_its_controllers_have_or_another_leads(
    monkeypatch, tmp_path, leases, probes, freed
):
    lock, locked, written = tmp_path / "lock", [], []

    def probe(container, query):
        with open(lock) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                locked.append(False)
            except BlockingIOError:
                locked.append(True)
        return True, "[+]leaderElection ok\n" + "[+]a-controller ok\n" * 30 * (len(locked) == 4)

    class Server:
        def find(self, path):
            node, renewed = leases[min(len(locked), len(leases) - 1)]
            return {"spec": {"holderIdentity": node and f"{node}_1", "renewTime": renewed}}

        def ask(self, method, path, lease):
            written.append(lease["spec"]["holderIdentity"])

    monkeypatch.setattr(election, "TAKING_OVER", lock)
    monkeypatch.setattr("respray_lab.node.standins.api.Api.of", lambda _: Server())
    monkeypatch.setattr("respray_lab.node.standins.probe.probe", probe)
    election.attend(election.MANAGER, [], {})
    assert (locked, written) == ([True] * probes, [""] * freed)
