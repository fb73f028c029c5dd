"""The files that kubeadm writes on a node: certificates, kubeconfigs and static pods."""

from __future__ import annotations

import base64
import ipaddress
import subprocess
import tempfile
from pathlib import Path

from standins import documents, pki, wire
from standins.api import make
from standins.call import Refusal
from standins.documents import dig
from standins.kubeadm.config import KUBERNETES, Config

MANIFESTS = KUBERNETES / "manifests"
KUBELET = Path("/var/lib/kubelet")
ROTATED = "pki/kubelet-client-current.pem"
# What every control plane must share.
SHARED = ("ca.crt", "ca.key", "sa.key", "sa.pub", "front-proxy-ca.crt", "front-proxy-ca.key")
SHARED_ETCD = ("etcd/ca.crt", "etcd/ca.key")


def write(path: Path, text: str, mode: int = 0o600) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}")
    draft.write_text(text)
    draft.chmod(mode)
    draft.replace(path)


def certify(config: Config, name: str, ca: str | None, names: list[str] | None = None) -> None:
    """kubeadm keeps a certificate that is there."""
    folder = config.certificates
    if not (folder / f"{name}.crt").exists():
        if ca and not (folder / f"{ca}.key").exists():
            raise Refusal(
                f"error execution phase certs/{name}: couldn't load the {ca} certificate authority"
            )
        pki.issue(folder / name, name, folder / ca if ca else None, names or [])


def api_server_certificate(config: Config) -> None:
    services = dig(config.cluster, "networking.serviceSubnet", "10.96.0.0/12").split(",")[0]
    domain = dig(config.cluster, "networking.dnsDomain", "cluster.local")
    names = [config.name, config.address, wire.endpoint(config.server)[0]]
    names += [
        "kubernetes",
        "kubernetes.default",
        "kubernetes.default.svc",
        f"kubernetes.default.svc.{domain}",
    ]
    names += [str(ipaddress.ip_network(services, strict=False)[1])]
    certify(
        config,
        "apiserver",
        "ca",
        [*names, *map(str, dig(config.cluster, "apiServer.certSANs", []))],
    )


def certificates(config: Config) -> None:
    certify(config, "ca", None)
    api_server_certificate(config)
    certify(config, "apiserver-kubelet-client", "ca")
    certify(config, "front-proxy-ca", None)
    certify(config, "front-proxy-client", "front-proxy-ca")
    if not (config.certificates / "sa.key").exists():
        pki.key_pair(config.certificates / "sa")
    if config.has_local_etcd:
        certify(config, "etcd/ca", None)
        names = [config.name, config.address, "localhost", "127.0.0.1", "::1"]
        for name in (
            "etcd/server",
            "etcd/peer",
            "etcd/healthcheck-client",
            "apiserver-etcd-client",
        ):
            certify(config, name, "etcd/ca", names)


def kubeconfig(
    server: str, ca: str, user: str, signer: Path | None = None, cluster: str = "kubernetes"
) -> str:
    def encoded(text: str) -> str:
        return base64.b64encode(text.encode()).decode()

    credentials = {}
    if signer:
        with tempfile.TemporaryDirectory() as scratch:
            pki.issue(Path(scratch, "user"), user, signer)
            credentials["client-certificate-data"] = encoded(Path(scratch, "user.crt").read_text())
            credentials["client-key-data"] = encoded(Path(scratch, "user.key").read_text())
    context = f"{user}@{cluster}"
    return documents.dump(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [
                {
                    "name": cluster,
                    "cluster": {"server": server, "certificate-authority-data": encoded(ca)},
                }
            ],
            "contexts": [{"name": context, "context": {"cluster": cluster, "user": user}}],
            "current-context": context,
            "users": [{"name": user, "user": credentials}],
        }
    )


def signed_kubeconfig(config: Config, user: str, server: str) -> str:
    ca = config.certificates / "ca"
    if not ca.with_suffix(".key").exists():
        raise Refusal("couldn't create a kubeconfig; the CA files couldn't be loaded")
    name = config.cluster.get("clusterName", "kubernetes")
    return kubeconfig(server, ca.with_suffix(".crt").read_text(), user, ca, name)


def control_plane_kubeconfigs(config: Config, first: bool) -> None:
    users = {
        "admin": ("kubernetes-admin", config.server),
        "controller-manager": ("system:kube-controller-manager", config.local_server),
        "scheduler": ("system:kube-scheduler", config.local_server),
    }
    if first and config.call.minor >= 29:
        users["super-admin"] = ("kubernetes-super-admin", config.server)
    for name, (user, server) in users.items():
        write(KUBERNETES / f"{name}.conf", signed_kubeconfig(config, user, server))


def renew_kubeconfigs(config: Config) -> None:
    """Each keeps its server, which kubespray may have changed."""
    for name in ("admin", "super-admin", "controller-manager", "scheduler"):
        path = KUBERNETES / f"{name}.conf"
        if path.exists():
            old = documents.read(path)[0]
            user, server = old["users"][0]["name"], old["clusters"][0]["cluster"]["server"]
            write(path, signed_kubeconfig(config, user, server))


def static_pod(config: Config, name: str, flags: dict[str, object]) -> None:
    command = [name, *(f"--{flag}={value}" for flag, value in flags.items())]
    container = {"name": name, "image": config.image(name), "command": command}
    pod = make("Pod", name, "kube-system", spec={"containers": [container], "hostNetwork": True})
    write(MANIFESTS / f"{name}.yaml", documents.dump(pod))


def control_plane_pods(config: Config) -> None:
    folder = config.certificates
    etcd = dig(config.cluster, "etcd.external.endpoints", ["https://127.0.0.1:2379"])
    flags = {
        "advertise-address": config.address,
        "secure-port": config.port,
        "etcd-servers": ",".join(etcd),
        "client-ca-file": folder / "ca.crt",
        "tls-cert-file": folder / "apiserver.crt",
        "tls-private-key-file": folder / "apiserver.key",
    }
    static_pod(config, "kube-apiserver", {**flags, **config.extra_arguments("apiServer")})
    for name, section in (
        ("kube-controller-manager", "controllerManager"),
        ("kube-scheduler", "scheduler"),
    ):
        serving = {"serving-certificate": folder / "front-proxy-client"}
        static_pod(config, name, {**serving, **config.extra_arguments(section)})


def etcd_pod(config: Config, others: dict[str, str]) -> None:
    """`others` are the members that are there already, with their peer URLs."""
    folder = config.certificates / "etcd"
    client, peer = wire.url_of(config.address, 2379), wire.url_of(config.address, 2380)
    flags = {
        "name": config.name,
        "data-dir": dig(config.cluster, "etcd.local.dataDir", "/var/lib/etcd"),
        "listen-client-urls": f"https://127.0.0.1:2379,{client}",
        "advertise-client-urls": client,
        "listen-peer-urls": peer,
        "initial-advertise-peer-urls": peer,
        "initial-cluster": ",".join(
            f"{name}={url}" for name, url in {**others, config.name: peer}.items()
        ),
        "initial-cluster-state": "existing" if others else "new",
        "cert-file": folder / "server.crt",
        "key-file": folder / "server.key",
        "trusted-ca-file": folder / "ca.crt",
    }
    static_pod(config, "etcd", flags)


def start_kubelet(config: Config, kubeconfig_text: str) -> None:
    # kubeadm leaves the kubelet's credentials in the file that the kubelet rotates.
    settings, rotated = documents.parse(kubeconfig_text, "kubelet.conf")[0], KUBELET / ROTATED
    user = settings["users"][0]
    write(rotated, "".join(base64.b64decode(part).decode() for part in user["user"].values()))
    user["user"] = dict.fromkeys(("client-certificate", "client-key"), str(rotated))
    write(KUBERNETES / "kubelet.conf", documents.dump(settings))
    settings = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
    write(
        KUBELET / "config.yaml",
        documents.dump(config.kinds.get("KubeletConfiguration", settings)),
        0o644,
    )
    write(KUBELET / "kubeadm-flags.env", 'KUBELET_KUBEADM_ARGS=""\n', 0o644)
    subprocess.run(["systemctl", "restart", "kubelet"], check=False)
