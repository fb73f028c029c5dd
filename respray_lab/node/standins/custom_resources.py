"""Definitions of the network plugins' custom resources."""

from respray_lab.node.standins.api import Object, make, plural

CALICO_KINDS = """BGPConfiguration BGPPeer BlockAffinity ClusterInformation FelixConfiguration
    GlobalNetworkPolicy GlobalNetworkSet HostEndpoint IPAMBlock IPAMConfig IPAMHandle IPPool
    KubeControllersConfiguration"""


def definition(kind: str, group: str, *versions: str) -> Object:
    """A custom resource that takes any field. The first version is the stored one."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Cluster",
        "names": {"kind": kind, "plural": plural(kind)},
        "versions": [
            {"name": name, "served": True, "storage": name == versions[0], "schema": schema}
            for name in versions
        ],
    }
    name = f"{plural(kind)}.{group}"
    return make("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, spec=spec)
