"""kubespray's kubectl calls, against the stand-ins and against a real API server."""

import json
import re
import shlex

import pytest
from standins import pki, pods
from standins.kubeadm import files

NODE = {
    "apiVersion": "v1",
    "kind": "Node",
    "metadata": {"name": "n1", "labels": {"node-role.kubernetes.io/control-plane": ""}},
    "spec": {},
    "status": {
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "conditions": [{"type": "Ready", "status": "True"}],
        "nodeInfo": {"kubeletVersion": "v1.34.3"},
    },
}
MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c, namespace: %s}\ndata: {a: %s}"
ROLE = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: r}"
# Each runs on the state that those before it left. A text is its stdin.
CALLS = [
    ("apply -f -", json.dumps(NODE)),
    ("apply -f -", MAP % ("kube-system", "b")),
    ("apply -f -", MAP % ("kube-system", "b")),
    ("apply --force --filename=-", MAP % ("kube-system", "c")),
    ("apply -f -", MAP % ("absent", "b")),
    ("apply -n default -f -", MAP % ("kube-system", "b")),
    ("apply -f -", ROLE),
    ("apply -f -", "a: [b"),
    ("apply -f -", ""),
    ("apply -f -", "apiVersion: x.io/v1\nkind: Unknown\nmetadata: {name: u}"),
    ("replace -f -", MAP % ("kube-system", "d")),
    "get configmap c -n kube-system -o jsonpath={.data.a}",
    "get configmap absent -n kube-system --ignore-not-found",
    "get nodes",
    "get nodes --no-headers -o custom-columns=NAME:.metadata.name",
    "get nodes absent",
    "get nodes --selector=node-role.kubernetes.io/control-plane -o name",
    """get nodes -o go-template='{{ range .items }}{{ .metadata.name }}{{ "\\n" }}{{ end }}'""",
    """get nodes n1 -o jsonpath-as-json='{.status.addresses[?(@.type=="InternalIP")].address}'""",
    "get node n1 -o "
    """jsonpath='{ range .status.conditions[?(@.type == "Ready")].status }{ @ }{ end }'""",
    "get volumeattachments",
    "get unknown",
    "wait node n1 --for=condition=Ready",
    "label --overwrite node n1 a=b",
    "label node n1 a=c",
    "taint node n1 k=v:NoSchedule --overwrite=true",
    "taint node n1 other:NoSchedule-",
    "taint node n1 k:NoSchedule-",
    "get node n1 -o jsonpath='{ .spec.unschedulable }'",
    "cordon n1",
    "get node n1 -o jsonpath='{ .spec.unschedulable }'",
    "uncordon n1",
    "uncordon n1",
    "drain --force --ignore-daemonsets --grace-period 300 --timeout 360s --delete-emptydir-data n1",
    "get nodes",
    "cordon absent",
    "create namespace made",
    "create namespace made",
    "delete pod -n kube-system -l k8s-app=kube-proxy --force --grace-period=0",
    "delete node n1",
    "delete node n1",
]


@pytest.fixture(scope="module")
def kubeconfigs(programs):
    folder, etcd = programs.folder, programs.etcd("data")
    pki.issue(folder / "ca", "ca")
    pki.issue(folder / "server", "server", folder / "ca", ["127.0.0.1"])
    pki.key_pair(folder / "sa")
    paths, flags = [], []
    for name in ("real", "standin"):
        port = programs.port()
        server, ca = f"https://127.0.0.1:{port}", (folder / "ca.crt").read_text()
        (folder / name).write_text(files.kubeconfig(server, ca, "admin", folder / "ca"))
        paths.append(f"--kubeconfig={folder / name}")
        flags.append(
            {
                "bind-address": "127.0.0.1",
                "secure-port": port,
                "etcd-servers": etcd["listen-client-urls"],
                "client-ca-file": folder / "ca.crt",
                "tls-cert-file": folder / "server.crt",
                "tls-private-key-file": folder / "server.key",
            }
        )
    programs.serve_real("etcd", etcd)
    alone = {
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "service-account-issuer": "test",
        "service-account-key-file": folder / "sa.pub",
        "service-account-signing-key-file": folder / "sa.key",
        "disable-admission-plugins": "TaintNodesByCondition",
    }
    programs.serve_real("kube-apiserver", flags[0] | alone)
    command = ["kube-apiserver", *(f"--{flag}={value}" for flag, value in flags[1].items())]
    programs.serve_standin(lambda: pods.api_server({"command": command, "image": "a:v1.34.3"}))
    programs.wait("kubectl", [paths[0], "get", "namespace", "kube-system", "default"])
    return paths


def test_each_call_gives_the_same_status_and_output(programs, kubeconfigs):
    def essence(status, out, err):
        without_age = re.sub(r" +", " ", re.sub(r"\b\d+[sm]\b", "AGE", out))
        return status, without_age, re.findall(r"\((NotFound|AlreadyExists)\)", err)

    real, standin = [], []
    for entry in CALLS:
        line, stdin = entry if isinstance(entry, tuple) else (entry, "")
        words = shlex.split(line)
        real.append((line, essence(*programs.real("kubectl", [kubeconfigs[0], *words], stdin))))
        ours = programs.standin("kubectl", "1.34.3", [kubeconfigs[1], *words], stdin)
        assert "does not model" not in ours[2]
        standin.append((line, essence(*ours)))
    differences = [f"{ours}\n{theirs}" for ours, theirs in zip(standin, real) if ours != theirs]
    assert not differences, "\n".join(differences)
