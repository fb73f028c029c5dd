"""What kubeadm keeps in the cluster, and what it checks and waits for."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from standins import documents, runtime, wire
from standins.api import Api, Object, make
from standins.call import Refusal
from standins.documents import dig
from standins.kubeadm import files
from standins.kubeadm.config import TOKEN, Config

SYSTEM = "kube-system"
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
PATIENCE = 60


def wait(what: str, attempt: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            attempt()
            return
        except Refusal as refusal:
            if time.monotonic() > deadline:
                raise Refusal(f"error execution phase {what}: {refusal}") from None
            time.sleep(0.1)


def wait_for_api_server(config: Config) -> None:
    api = Api(config.local_server, (config.certificates / "ca.crt").read_text())

    def runs_the_version() -> None:
        if api.ask("version") != config.version:
            raise Refusal("the API server has not restarted")

    wait("wait-control-plane", runs_the_version)


def ask_etcd(config: Config, url: str, verb: str, **fields: object) -> Object:
    folder, external = config.certificates, dig(config.cluster, "etcd.external", {})
    ca = external.get("caFile", folder / "etcd/ca.crt")
    certificate = external.get("certFile", f"{folder}/apiserver-etcd-client.crt")
    key = external.get("keyFile", f"{folder}/apiserver-etcd-client.key")
    try:
        answer: Object = wire.ask(
            url, {"verb": verb, **fields}, Path(ca).read_text(), (certificate, key)
        )
    except OSError as error:
        raise Refusal(f"{url}: {error}") from None
    return answer


def preflight(config: Config, absent: list[Path], check_etcd: bool = False) -> None:
    errors = {
        f"FileAvailable-{str(path).replace('/', '-')}": f"{path} already exists"
        for path in absent
        if path.exists()
    }
    try:
        runtime.ask("images")
    except Refusal as refusal:
        errors["CRI"] = f"container runtime is not running: {refusal}"
    for url in dig(config.cluster, "etcd.external.endpoints", []) if check_etcd else []:
        try:
            ask_etcd(config, url, "status")
        except Refusal as refusal:
            errors["ExternalEtcdVersion"] = str(refusal)
    ignored = config.call.values("--ignore-preflight-errors") + dig(
        config.own, "nodeRegistration.ignorePreflightErrors", []
    )
    ignored = [name.lower() for name in ignored]
    fatal = [
        f"\t[ERROR {name}]: {why}"
        for name, why in errors.items()
        if not {"all", name.lower()} & set(ignored)
    ]
    if fatal:
        raise Refusal(
            "error execution phase preflight: [preflight] Some fatal errors occurred:\n"
            + "\n".join(fatal)
        )


def upload_config(api: Api, config: Config) -> None:
    kubelet = config.kinds.get("KubeletConfiguration", {})
    api.apply(
        make(
            "ConfigMap",
            "kubeadm-config",
            SYSTEM,
            data={"ClusterConfiguration": documents.dump(config.cluster)},
        ),
        make("ConfigMap", "kubelet-config", SYSTEM, data={"kubelet": documents.dump(kubelet)}),
    )


def download_config(api: Api) -> Object:
    text = api.get("ConfigMap", "kubeadm-config", SYSTEM)["data"]["ClusterConfiguration"]
    return documents.parse(text, "kubeadm-config")[0]


def publish(api: Api, config: Config) -> None:
    text = files.kubeconfig(config.server, (config.certificates / "ca.crt").read_text(), "")
    api.apply(
        make("ConfigMap", "cluster-info", "kube-public", data={"kubeconfig": text}),
        make("RoleBinding", "kubeadm:bootstrap-signer-clusterinfo", "kube-public"),
    )


def add_ons(api: Api, config: Config) -> None:
    if not config.skips("addon/kube-proxy"):
        kube_proxy(api, config)
    if not config.skips("addon/coredns"):
        api.apply(
            make("Deployment", "coredns", SYSTEM, spec={"replicas": 2}),
            make("Service", "kube-dns", SYSTEM),
        )


def kube_proxy(api: Api, config: Config) -> None:
    data = {
        "config.conf": documents.dump(config.kinds.get("KubeProxyConfiguration", {})),
        "kubeconfig.conf": files.kubeconfig(config.server, "", "default"),
    }
    spec = {
        "containers": [{"image": config.image("kube-proxy")}],
        "nodeSelector": {"kubernetes.io/os": "linux"},
    }
    template = {"metadata": {"labels": {"k8s-app": "kube-proxy"}}, "spec": spec}
    api.apply(
        make("ConfigMap", "kube-proxy", SYSTEM, data=data),
        make("DaemonSet", "kube-proxy", SYSTEM, spec={"template": template}),
    )


def register(api: Api, config: Config, control_plane: bool) -> None:
    """Waits for the kubelet to register the node, then marks it."""
    wait("kubelet-start", lambda: api.get("Node", config.name))
    default = [{"key": CONTROL_PLANE, "effect": "NoSchedule"}] if control_plane else []
    labels = {CONTROL_PLANE: ""} if control_plane else {}
    taints = dig(config.own, "nodeRegistration.taints", default)
    api.apply(
        make("Node", config.name, metadata={"labels": labels}, spec={"taints": taints or None})
    )


def token_secret(token: str) -> str:
    return f"bootstrap-token-{token.partition('.')[0]}"


def create_token(api: Api, token: str = "") -> str:
    token = token or f"{os.urandom(3).hex()}.{os.urandom(8).hex()}"
    if not re.fullmatch(TOKEN, token):
        raise Refusal(f'the bootstrap token "{token}" was not of the form "{TOKEN}"')
    if api.find("Secret", token_secret(token), SYSTEM):
        raise Refusal(f'a token with id "{token[:6]}" already exists')
    api.apply(make("Secret", token_secret(token), SYSTEM, stringData={"token": token}))
    return token


def require_token(api: Api, token: str) -> None:
    if dig(api.find("Secret", token_secret(token), SYSTEM), "stringData.token") != token:
        raise Refusal(
            "could not find a JWS signature in the cluster-info "
            f'ConfigMap for token ID "{token[:6]}"'
        )


def shared_files(config: Config) -> dict[str, Path]:
    names = files.SHARED + (files.SHARED_ETCD if config.has_local_etcd else ())
    external = dig(config.cluster, "etcd.external", {})
    found = {name: config.certificates / name for name in names}
    return found | {
        key: Path(external[key]) for key in ("caFile", "certFile", "keyFile") if key in external
    }


def upload_certificates(api: Api, config: Config) -> str:
    key = str(config.own.get("certificateKey") or os.urandom(32).hex())
    data = {name: path.read_text() for name, path in shared_files(config).items()}
    api.apply(make("Secret", "kubeadm-certs", SYSTEM, stringData={**data, "key": key}))
    return key


def download_certificates(api: Api, config: Config, key: str) -> None:
    data = api.get("Secret", "kubeadm-certs", SYSTEM)["stringData"]
    if data["key"] != key:
        raise Refusal(
            "error downloading certs: error decoding secret data with provided "
            "key: cipher: message authentication failed"
        )
    for name, path in shared_files(config).items():
        files.write(path, data[name])


def join_etcd(api: Api, config: Config) -> None:
    """Adds this node to the etcd that runs on the control planes."""
    for node in api.all("Node"):
        url = wire.url_of(node["status"]["addresses"][0]["address"], 2379)
        if CONTROL_PLANE in node["metadata"]["labels"] and wire.answers(url):
            members = ask_etcd(config, url, "add", peers=wire.url_of(config.address, 2380))[
                "members"
            ]
            files.etcd_pod(
                config, {one["name"]: one["peerURLs"][0] for one in members if one["name"]}
            )
            wait(
                "control-plane-join/etcd",
                lambda: ask_etcd(config, "https://127.0.0.1:2379", "health"),
            )
            return
    raise Refusal("error execution phase check-etcd: etcd cluster is not healthy")
