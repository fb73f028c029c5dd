"""kubespray's etcd calls, against the stand-ins and against the real programs."""

import re

import pytest
from standins import etcd_member
from standins.call import Call, Refusal
from standins.tools import etcdctl

CALLS = [
    "member list",
    "endpoint health",
    "member remove 1234",
    "member remove not-hex",
    "member add one --peer-urls=PEER",
    "member add two --peer-urls=not-a-url",
    "member add two --peer-urls=http://127.0.0.1:1",
    # One of two members is no quorum.
    "endpoint health --command-timeout=2s",
]


def test_each_call_gives_the_same_status_and_output(programs):
    real, standin = programs.etcd("real"), programs.etcd("standin")
    programs.serve_real("etcd", real)
    programs.serve_standin(lambda: etcd_member.serve(standin, "3.4.16"))
    programs.wait("etcdctl", [f"--endpoints={real['listen-client-urls']}", "endpoint", "health"])

    def words(line, server):
        line = line.replace("PEER", server["listen-peer-urls"])
        return [f"--endpoints={server['listen-client-urls']}", *line.split()]

    def essence(status, out, err):
        # Before 3.5, etcdctl printed a healthy endpoint on stderr.
        healthy = [line for line in err.splitlines() if "is healthy" in line]
        text = re.sub(r" *\b[0-9a-f]{12,16}\b|:\d{5}\b|took = \S+", "", out + "".join(healthy))
        return bool(status), sorted(re.split(r'[\n,"]', text.strip()))

    for line in CALLS:
        ours = programs.standin("etcdctl", "3.4.16", words(line, standin))
        assert "does not model" not in ours[2]
        assert essence(*ours) == essence(*programs.real("etcdctl", words(line, real))), line


@pytest.mark.parametrize(
    "members",
    ['one="PEER"', 'two="http://127.0.0.1:1",one=PEER', "two=PEER", "one=http://127.0.0.1:1"],
)
def test_a_malformed_member_list_is_refused(programs, members):
    flags = programs.etcd(f"refused-{programs.port()}")
    flags["initial-cluster"] = members.replace("PEER", flags["listen-peer-urls"])
    assert programs.real("etcd", [f"--{flag}={value}" for flag, value in flags.items()])[0] != 0
    with pytest.raises(Refusal):
        etcd_member.take_place(flags)


def test_the_default_endpoint_uses_tls_with_a_certificate():
    found = [
        etcdctl.given_endpoints(Call("3.5.0", [], flags)) for flags in ({}, {"--cacert": ["ca"]})
    ]
    assert found == [["http://127.0.0.1:2379"], ["https://127.0.0.1:2379"]]
