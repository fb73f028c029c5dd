"""How an etcd member on a host is stopped. The answers have the form that etcd 3.5 gives."""

import os
import subprocess
from pathlib import Path

import pytest

from respray_lab.node import standins

CURL = """#!/bin/bash
data=${*: -2:1}
case ${*: -1} in
https://a/v3/maintenance/status)
    [ "$LEADER" ] && echo '{"header":{"cluster_id":"9", "member_id":"1"}, "leader":"'$LEADER'"}' ;;
https://a/v3/cluster/member/list)
    echo '{"header":{"member_id":"1"}, "members":[{"ID":"1"}, {"ID":"12"}, {"ID":"3"}]}' ;;
https://a/v3/maintenance/transfer-leadership)
    echo "${data//[^0-9]/}" >>"${0%/*}/offered"
    [ "${data//[^0-9]/}" = "$WILLING" ] ;;
esac
"""


@pytest.mark.parametrize(
    ("cluster", "leader", "willing", "offered", "killed"),
    [
        pytest.param("a", "1", "", [], True, id="alone"),
        pytest.param("a,b,c", "12", "", [], True, id="a follower"),
        pytest.param("a,b,c", "1", "12", ["12"], True, id="the leader"),
        pytest.param("a,b,c", "1", "3", ["12", "3"], True, id="one other is down"),
        pytest.param("a,b,c", "1", "", ["12", "3"], False, id="nobody takes over"),
        pytest.param("a,b,c", "", "", [], False, id="it does not answer"),
    ],
)
def test_a_member_is_killed_only_if_it_leads_nobody(
    tmp_path, cluster, leader, willing, offered, killed
):
    (tmp_path / "curl").write_text(CURL)
    (tmp_path / "curl").chmod(0o755)
    (tmp_path / "offered").touch()
    with subprocess.Popen(["sleep", "60"]) as member:
        environment = {
            "PATH": f"{tmp_path}:{os.defpath}",
            "MAINPID": str(member.pid),
            "ETCD_INITIAL_CLUSTER": cluster,
            "ETCD_ADVERTISE_CLIENT_URLS": "https://a,https://other",
            "LEADER": leader,
            "WILLING": willing,
        }
        script = Path(standins.__file__).with_name("stop-etcd.sh")
        status = subprocess.run([script], env=environment, check=False).returncode
        member.terminate()
    asked = (tmp_path / "offered").read_text().split()
    assert (status, asked, member.returncode) == (0, offered, -9 if killed else -15)
