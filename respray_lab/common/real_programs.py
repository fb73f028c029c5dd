"""The real programs of the default tier: who asks for each, where it comes from and how it runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from respray_lab.common.download import Download


class Release(NamedTuple):
    """Both may hold `{name}`, `{version}` and `{arch}`, and `sums` may hold `{url}`."""

    url: str
    sums: str


class RealProgram(NamedTuple):
    # The entry of kubespray's `downloads` that gives its version. With none, `kube_version` does.
    entry: str | None
    # Upstream's files to try, in order. With none, a pod's comes from Docker's official image.
    releases: Sequence[Release] = ()
    conda_package: str | None = None
    debian_package: str | None = None
    # Where the gateway serves a script that starts it. With none, a stand-in or a pod starts it.
    download: Download | None = None
    in_static_pod: bool = False
    # What its image runs when the pod gives no arguments.
    pod_args: Sequence[str] = ()
    # Another release must report the version that was asked for. depot/labels.py says why.
    relabelled: bool = False


KUBERNETES = [
    Release("https://dl.k8s.io/release/v{version}/bin/linux/{arch}/{name}", "{url}.sha256")
]
ETCD_FOLDER = "https://github.com/etcd-io/etcd/releases/download/v{version}/"
ETCD = [Release(ETCD_FOLDER + "etcd-v{version}-linux-{arch}.tar.gz", ETCD_FOLDER + "SHA256SUMS")]
CONTAINERD_FOLDER = "https://github.com/containerd/containerd/releases/download/v{version}/"

REAL_PROGRAMS = {
    "kubeadm": RealProgram(
        entry="kubeadm",
        releases=KUBERNETES,
        conda_package="kubernetes-node",
        download=Download("/{version}/bin/linux/{arch}/kubeadm"),
        relabelled=True,
    ),
    "kubectl": RealProgram(
        entry="kubectl",
        releases=KUBERNETES,
        conda_package="kubernetes-client",
        debian_package="kubectl",
        download=Download("/{version}/bin/linux/{arch}/kubectl"),
    ),
    "kubelet": RealProgram(entry="kubelet", releases=KUBERNETES, conda_package="kubernetes-node"),
    **{
        name: RealProgram(
            entry=None,
            releases=KUBERNETES,
            conda_package="kubernetes-server",
            in_static_pod=True,
            relabelled=name == "kube-apiserver",
        )
        for name in ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
    },
    **{
        name: RealProgram(
            entry="etcd",
            releases=ETCD,
            debian_package="etcd-client" if name == "etcdctl" else "etcd-server",
            download=Download(
                r"/etcd-{version}-linux-{arch}\.tar\.gz",
                ["etcd-v{version}-linux-{arch}/" + one for one in ("etcd", "etcdctl", "etcdutl")],
            ),
            in_static_pod=name == "etcd",
        )
        for name in ("etcd", "etcdctl", "etcdutl")
    },
    "containerd": RealProgram(
        entry="containerd",
        releases=[
            Release(CONTAINERD_FOLDER + kind + "-{version}-linux-{arch}.tar.gz", "{url}.sha256sum")
            for kind in ("containerd-static", "containerd")
        ],
        debian_package="containerd",
    ),
    # Docker publishes no sums. Its version is that of a package, and so of no entry.
    "dockerd": RealProgram(entry="", debian_package="docker.io"),
    "helm": RealProgram(
        entry="helm",
        releases=[
            Release("https://get.helm.sh/helm-v{version}-linux-{arch}.tar.gz", "{url}.sha256sum")
        ],
        conda_package="kubernetes-helm",
        download=Download(r"/helm-{version}-linux-{arch}\.tar\.gz", ["linux-{arch}/helm"]),
    ),
    "nginx": RealProgram(
        entry="nginx", debian_package="nginx", in_static_pod=True, pod_args=["-g", "daemon off;"]
    ),
    "haproxy": RealProgram(
        entry="haproxy",
        debian_package="haproxy",
        in_static_pod=True,
        # With the image's -W, a haproxy before 3.1 would start itself again, past its loader.
        pod_args=["-db", "-f", "/usr/local/etc/haproxy/haproxy.cfg"],
    ),
}
