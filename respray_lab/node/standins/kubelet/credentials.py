"""TLS bootstrapping. The real kubelet has written the kubeconfig, which names a file to come."""

from __future__ import annotations

import base64
import subprocess
import time
from pathlib import Path

from respray_lab.node.standins.api import Api, make, place_of
from respray_lab.node.standins.call import Refusal
from respray_lab.node.standins.documents import dig
from respray_lab.node.standins.kubelet.settings import Settings

CURRENT = "kubelet-client-current.pem"


def openssl(*words: str, given: bytes = b"") -> bytes:
    return subprocess.run(["openssl", *words], input=given, capture_output=True, check=True).stdout


def bootstrap(settings: Settings) -> None:
    """Asks for a client certificate, and waits until the controller manager has signed it."""
    api = Api.of(settings["bootstrap-kubeconfig"])
    key = openssl("ecparam", "-name", "prime256v1", "-genkey", "-noout")
    subject = f"/O=system:nodes/CN=system:node:{settings.name}"
    request = openssl("req", "-new", "-key", "/dev/stdin", "-subj", subject, given=key)
    spec = {
        "request": base64.b64encode(request).decode(),
        "signerName": "kubernetes.io/kube-apiserver-client-kubelet",
        # Signers before 1.27 require key encipherment, even for a key that cannot do it.
        "usages": ["digital signature", "key encipherment", "client auth"],
    }
    kind = ("certificates.k8s.io/v1", "CertificateSigningRequest")
    asked = api.create(make(*kind, "", metadata={"generateName": "csr-"}, spec=spec))
    for _ in range(600):
        signed = dig(api.ask("GET", place_of(asked)), "status.certificate")
        if signed:
            file = Path(settings["cert-dir"], time.strftime("kubelet-client-%Y-%m-%d-%H-%M-%S.pem"))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch(0o600)
            file.write_bytes(base64.b64decode(signed) + key)
            file.with_name(CURRENT).unlink(missing_ok=True)
            file.with_name(CURRENT).symlink_to(file)
            return
        time.sleep(0.1)
    raise Refusal(f"certificate request {asked['metadata']['name']} was not signed")


def connect(settings: Settings) -> Api:
    try:
        return Api.of(settings["kubeconfig"])
    except Refusal:
        if not settings["bootstrap-kubeconfig"] or Path(settings["cert-dir"], CURRENT).exists():
            raise
    bootstrap(settings)
    return Api.of(settings["kubeconfig"])
