from __future__ import annotations

import contextlib
import shutil
import subprocess
from pathlib import Path

from standins import documents, pki, runtime
from standins.api import Api
from standins.call import Call, Refusal, Tool
from standins.documents import dig
from standins.kubeadm import cluster, files
from standins.kubeadm.config import KUBERNETES, Config

tool = Tool("--config= --kubeconfig= -v|--v=")
PHASES = "--ignore-preflight-errors= --skip-phases="
JOIN = "--token= --control-plane --certificate-key= --discovery-token-unsafe-skip-ca-verification"
UPGRADE = f"{PHASES} --certificate-renewal --etcd-upgrade --patches="
COMPONENTS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")


def admin(call: Call) -> Api:
    return Api.of(call.value("--kubeconfig", str(KUBERNETES / "admin.conf")))


def minor_of(version: str) -> int:
    return int(version.split(".")[1])


@tool.command("version", "-o|--output=")
def version(call: Call) -> None:
    short = call.value("--output") == "short"
    print(
        f"v{call.version}"
        if short
        else f'kubeadm version: &version.Info{{GitVersion:"v{call.version}"}}'
    )


@tool.command("config validate")
def validate(call: Call) -> None:
    Config(call)
    print("ok")


@tool.command("config images list")
def images(call: Call) -> None:
    config = Config(call)
    for name in (*COMPONENTS, "kube-proxy", "coredns", "pause", *["etcd"] * config.has_local_etcd):
        print(config.image(name))


@tool.command("init", f"{PHASES} --upload-certs")
def init(call: Call) -> None:
    config = Config(call)
    if minor_of(config.version) < call.minor - 1:
        raise Refusal(
            "this version of kubeadm only supports deploying clusters with the "
            f"control plane version >= 1.{call.minor - 1}.0"
        )
    cluster.preflight(
        config, [files.MANIFESTS / f"{name}.yaml" for name in COMPONENTS], check_etcd=True
    )
    files.certificates(config)
    files.control_plane_kubeconfigs(config, first=True)
    if config.has_local_etcd:
        files.etcd_pod(config, {})
    files.control_plane_pods(config)
    files.start_kubelet(
        config, files.signed_kubeconfig(config, f"system:node:{config.name}", config.server)
    )
    cluster.wait_for_api_server(config)
    api = admin(call)
    cluster.wait("upload-config", lambda: cluster.upload_config(api, config))
    cluster.register(api, config, control_plane=True)
    cluster.publish(api, config)
    cluster.add_ons(api, config)
    given = [one.get("token", "") for one in config.own.get("bootstrapTokens") or [{}]]
    token = [cluster.create_token(api, token) for token in given][-1]
    pin = pki.pin((config.certificates / "ca.crt").read_text())
    command = (
        f"kubeadm join {config.server.removeprefix('https://')} --token {token} \\\n"
        f"\t--discovery-token-ca-cert-hash {pin}"
    )
    print("Your Kubernetes control-plane has initialized successfully!\n")
    if call.has("--upload-certs"):
        print(
            f"  {command} \\\n\t--control-plane --certificate-key "
            f"{cluster.upload_certificates(api, config)}\n"
        )
    print(command)


@tool.command("init phase certs apiserver")
def certify(call: Call) -> None:
    files.api_server_certificate(Config(call))


@tool.command("init phase upload-certs", "--upload-certs")
def upload_certificates(call: Call) -> None:
    print(
        "[upload-certs] Using certificate "
        f"key:\n{cluster.upload_certificates(admin(call), Config(call))}"
    )


@tool.command("init phase upload-config all")
def upload_config(call: Call) -> None:
    cluster.upload_config(admin(call), Config(call))


@tool.command("init phase addon kube-proxy")
def kube_proxy(call: Call) -> None:
    cluster.kube_proxy(admin(call), Config(call))


@tool.command("init phase etcd local")
def local_etcd(call: Call) -> None:
    files.etcd_pod(Config(call), {})


@tool.command("init phase control-plane all")
def control_plane(call: Call) -> None:
    files.control_plane_pods(Config(call))


@tool.command(
    "init phase kubeconfig admin",
    "--kubeconfig-dir= --cert-dir= --apiserver-advertise-address= --apiserver-bind-port=",
)
def admin_kubeconfig(call: Call) -> None:
    config = Config(call)
    path = Path(call.value("--kubeconfig-dir", str(KUBERNETES)), "admin.conf")
    files.write(path, files.signed_kubeconfig(config, "kubernetes-admin", config.server))


@tool.command("kubeconfig user", "--client-name= --org=")
def user_kubeconfig(call: Call) -> None:
    config = Config(call)
    print(files.signed_kubeconfig(config, call.value("--client-name"), config.server))


@tool.command("token create ...", "--ttl=")
def create_token(call: Call) -> None:
    print(cluster.create_token(admin(call), *call.words))


@tool.command("token delete ...")
def delete_token(call: Call) -> None:
    for token in call.words:
        admin(call).delete("Secret", cluster.token_secret(token), cluster.SYSTEM)
        print(f'bootstrap token "{token[:6]}" deleted')


def discover(config: Config) -> Api:
    """Finds the cluster and its CA as a joining node does, and reads its configuration."""
    call, discovery = config.call, config.own.get("discovery", {})
    token = call.value(
        "--token", discovery.get("tlsBootstrapToken") or dig(discovery, "bootstrapToken.token", "")
    )
    try:
        if "file" in discovery:
            api = Api.of(discovery["file"]["kubeConfigPath"])
        else:
            place = (
                call.words[0]
                if call.words
                else dig(discovery, "bootstrapToken.apiServerEndpoint", "")
            )
            public = Api(f"https://{place}", None).get("ConfigMap", "cluster-info", "kube-public")
            api = Api.described(documents.parse(public["data"]["kubeconfig"], "cluster-info")[0])
            Api(f"https://{place}", api.ca).ask("version")
            pins = dig(discovery, "bootstrapToken.caCertHashes")
            if pins and pki.pin(api.ca or "") not in pins:
                raise Refusal(
                    "cluster CA found in cluster-info ConfigMap is invalid: "
                    "none of the public keys are pinned"
                )
        cluster.require_token(api, token)
    except Refusal as refusal:
        raise Refusal(
            "error execution phase preflight: couldn't validate the "
            f"identity of the API Server: {refusal}"
        ) from None
    config.cluster = cluster.download_config(api)
    return api


@tool.command("join phase control-plane-prepare download-certs ...", JOIN)
def download_certificates(call: Call) -> None:
    config = Config(call)
    key = call.value("--certificate-key", dig(config.own, "controlPlane.certificateKey", ""))
    cluster.download_certificates(discover(config), config, str(key))


@tool.command("join phase control-plane-prepare certs ...", JOIN)
def joined_certificates(call: Call) -> None:
    config = Config(call)
    discover(config)
    files.certificates(config)


@tool.command("join", PHASES)
def join(call: Call) -> None:
    config = Config(call)
    cluster.preflight(config, [KUBERNETES / "kubelet.conf"])
    api = discover(config)
    if dig(api.find("Node", config.name), "status.conditions", [{}])[0].get("status") == "True":
        raise Refusal(
            f'error execution phase kubelet-start: a Node with name "{config.name}" and '
            'status "Ready" already exists in the cluster'
        )
    is_control_plane = "controlPlane" in config.own
    if is_control_plane:
        if dig(config.own, "controlPlane.certificateKey"):
            download_certificates(call)
        if not (config.certificates / "ca.key").exists():
            raise Refusal(
                "One or more conditions for hosting a new control plane instance is not "
                "satisfied: failure loading certificate for CA"
            )
        files.certificates(config)
        files.control_plane_kubeconfigs(config, first=False)
        files.control_plane_pods(config)
    files.write(Path(config.own.get("caCertPath", KUBERNETES / "pki/ca.crt")), api.ca or "", 0o644)
    files.start_kubelet(config, files.kubeconfig(api.server, api.ca or "", "default-auth"))
    if is_control_plane:
        if config.has_local_etcd:
            cluster.join_etcd(api, config)
        cluster.wait_for_api_server(config)
    cluster.register(api, config, is_control_plane)
    print("This node has joined the cluster")


def upgrade_pods(config: Config, command_name: str) -> None:
    """The node's own address comes from the pod that runs, as kubeadm takes it from the cluster."""
    command = documents.read(files.MANIFESTS / "kube-apiserver.yaml")[0]["spec"]["containers"][0][
        "command"
    ]
    flags = dict(word.partition("=")[::2] for word in command)
    config.own["localAPIEndpoint"] = {
        "advertiseAddress": flags["--advertise-address"],
        "bindPort": flags["--secure-port"],
    }
    renewal = dig(config.kinds, f"UpgradeConfiguration.{command_name}.certificateRenewal", True)
    if config.call.value("--certificate-renewal", str(renewal)).lower() == "true":
        files.renew_kubeconfigs(config)
    files.control_plane_pods(config)
    cluster.wait_for_api_server(config)


@tool.command("upgrade apply ...", f"{UPGRADE} -y|--yes -f|--force --allow-experimental-upgrades")
def upgrade(call: Call) -> None:
    config, api = Config(call), admin(call)
    stored = cluster.download_config(api)
    wanted = "v" + (call.words[0] if call.words else config.version).lstrip("v")
    step = minor_of(wanted) - minor_of(api.ask("version"))
    # --force overrides neither of these.
    if abs(step) > 1:
        direction = "high" if step > 0 else "low"
        raise Refusal(
            f'[upgrade/version] FATAL: Specified version to upgrade to "{wanted}" is too '
            f"{direction}; kubeadm can upgrade only 1 minor version at a time"
        )
    if minor_of(wanted) > call.minor:
        raise Refusal(
            f'[upgrade/version] FATAL: Specified version to upgrade to "{wanted}" is at least one '
            "minor release higher than the kubeadm minor release"
        )
    # From 1.30 the file's ClusterConfiguration no longer replaces the cluster's.
    config.cluster = {
        **(stored if call.minor >= 30 else config.cluster or stored),
        "kubernetesVersion": wanted,
    }
    upgrade_pods(config, "apply")
    cluster.wait("post-upgrade", lambda: cluster.upload_config(api, config))
    if api.find("ConfigMap", "kube-proxy", cluster.SYSTEM):
        cluster.kube_proxy(api, config)
    print(f'[upgrade/successful] SUCCESS! Your cluster was upgraded to "{wanted}". Enjoy!')


@tool.command("upgrade node", UPGRADE)
def upgrade_node(call: Call) -> None:
    config = Config(call)
    config.cluster = cluster.download_config(Api.of(KUBERNETES / "kubelet.conf"))
    if (files.MANIFESTS / "kube-apiserver.yaml").exists():
        upgrade_pods(config, "node")
    print("[upgrade] The configuration for this node was successfully updated!")


@tool.command("reset", "-f|--force --cert-dir=")
def reset(call: Call) -> None:
    subprocess.run(["systemctl", "stop", "kubelet"], check=False)
    with contextlib.suppress(Refusal):
        for identity in runtime.ask("pods"):
            runtime.ask("remove", id=identity)
    for folder in (files.MANIFESTS, files.KUBELET, Config(call).certificates):
        for path in folder.glob("*"):
            (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    for name in ("admin", "super-admin", "kubelet", "controller-manager", "scheduler"):
        (KUBERNETES / f"{name}.conf").unlink(missing_ok=True)
