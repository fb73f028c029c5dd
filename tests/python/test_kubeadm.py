"""The kubeadm calls that need no node, against the stand-in and against the real program."""

import pytest

CONFIG = """
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: 192.0.2.1}
nodeRegistration: {name: node1, criSocket: "unix:///absent.sock"}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
imageRepository: registry.example.com
dns: {imageRepository: registry.example.com/coredns, imageTag: v1.12.1}
etcd: {external: {endpoints: ["https://192.0.2.1:2379"]}}
networking: {podSubnet: 10.233.64.0/18}
apiServer: {certSANs: [api.example.com]}
"""


@pytest.mark.parametrize(
    ("command", "old", "new"),
    [
        ("config images list", "", ""),
        ("config validate", "", ""),
        ("config validate", "v1beta4", "v1beta3"),
        ("config validate", "v1beta4", "v1beta2"),
        ("config validate", "v1beta4", "v2"),
        ("config validate", "node1", "Node_1"),
        ("config validate", "api.example.com", "api_example"),
        ("config validate", "10.233.64.0/18", "10.233.64/18"),
        ("config validate", "kind: ClusterConfiguration", ""),
        ("config validate", "{podSubnet", "[podSubnet"),
    ],
)
def test_a_configuration_gives_the_same_status_and_output(programs, command, old, new):
    path = programs.folder / "config.yaml"
    path.write_text(CONFIG.replace(old, new))
    words = [*command.split(), f"--config={path}"]
    ours = programs.standin("kubeadm", "1.34.3", words)
    real = programs.real("kubeadm", words)
    assert "does not model" not in ours[2]
    assert (bool(ours[0]), ours[1]) == (bool(real[0]), real[1]), real[2]
