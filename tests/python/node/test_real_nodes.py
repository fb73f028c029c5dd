"""What a node of the real tier does to pods, and how its cluster is inspected."""

import json
import resource
from pathlib import Path

import pytest

from respray_lab.node.real import confine, verify
from respray_lab.node.standins import cri


def test_a_privileged_pod_gets_no_more_than_its_node_has():
    process = {
        "oomScoreAdj": -1001,
        "rlimits": [{"type": "RLIMIT_NOFILE", "hard": 1 << 40, "soft": 100}],
        "capabilities": {"bounding": ["CAP_MAC_ADMIN"]},
    }
    linux = {"readonlyPaths": None, "resources": {"devices": [{"allow": True, "access": "rwm"}]}}
    linux["devices"] = [{"path": "/dev/null", "type": "c", "major": 1, "minor": 3}]
    mounts = [{"type": "sysfs", "options": ["nosuid", "rw"]}]
    confine.confine({"process": process, "linux": linux, "mounts": mounts})
    assert process["oomScoreAdj"] == int(Path("/proc/self/oom_score_adj").read_text())
    assert process["rlimits"][0]["hard"] == resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    assert (process["rlimits"][0]["soft"], process["capabilities"]) == (100, {"bounding": []})
    assert {"/proc/sys/kernel", "/proc/sys/vm", "/proc/sysrq-trigger"} <= {*linux["readonlyPaths"]}
    rules = [(rule["allow"], rule.get("minor")) for rule in linux["resources"]["devices"]]
    assert rules == [(False, None), (True, 3)]
    assert mounts[0]["options"] == ["nosuid", "ro"]


def test_a_message_reads_back_as_it_was_written():
    message = cri.decode(cri.encode("x" * 300, 70_000, cri.encode("inner")))
    assert (message[1], message[2]) == ([b"x" * 300], [70_000])
    assert cri.decode(message[3][0]) == {1: [b"inner"]}


def node(address, ready="True", version="v1.34.3"):
    status = {
        "addresses": [{"address": address}],
        "conditions": [{"type": "Ready", "status": ready, "message": "no network"}],
        "nodeInfo": {"kubeletVersion": version},
    }
    return {"metadata": {"name": f"named-{address}"}, "status": status}


@pytest.mark.parametrize(
    ("nodes", "findings"),
    [
        ([node("1"), node("3", "Unknown")], {"a": ""}),
        ([], {"a": "the cluster has no such node"}),
        ([node("1", "False")], {"a": "the node is not Ready: no network"}),
        ([node("1", version="v1.33.4")], {"a": "the node runs 1.33.4, not 1.34.3"}),
        ([node("1"), node("2", "False")], {"a": "", "b": "the node is not Ready: no network"}),
    ],
)
def test_every_node_but_a_stopped_one_must_be_ready_at_its_version(nodes, findings):
    inspection = {
        "kubectl": ["sh", "-c", 'echo "$0"', json.dumps({"items": nodes})],
        "hosts": {"1": "a", "2": "b", "3": "down"},
        "stopped": ["down"],
        "versions": {"a": "1.34.3"},
    }
    assert verify.Cluster(inspection).readiness() == findings
