"""A client of the simulated API server, which it reaches as a kubeconfig says."""

from __future__ import annotations

import base64
import os
import ssl
from pathlib import Path
from typing import Any

from standins import documents, wire
from standins.call import Refusal

Object = dict[str, Any]


def make(kind: str, name: str, namespace: str = "", **fields: Any) -> Object:
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    version = "apps/v1" if kind in ("DaemonSet", "Deployment") else "v1"
    return documents.merge({"apiVersion": version, "kind": kind, "metadata": metadata}, fields)  # type: ignore[no-any-return]


class Api:
    def __init__(self, server: str, ca: str | None) -> None:
        self.server, self.ca = server, ca

    @classmethod
    def of(cls, kubeconfig: str | Path = "") -> Api:
        default = os.environ.get("KUBECONFIG") or Path.home() / ".kube/config"
        path = Path(kubeconfig or default)
        if not kubeconfig and not path.exists():
            return cls("http://localhost:8080", None)
        try:
            return cls.described(documents.parse(path.read_text(), str(path))[0])
        except OSError as error:
            raise Refusal(f"error: stat {error.filename}: {str(error.strerror).lower()}") from None

    @classmethod
    def described(cls, kubeconfig: Object) -> Api:
        cluster = kubeconfig["clusters"][0]["cluster"]
        if "certificate-authority" in cluster:
            return cls(cluster["server"], Path(cluster["certificate-authority"]).read_text())
        return cls(
            cluster["server"], base64.b64decode(cluster["certificate-authority-data"]).decode()
        )

    def ask(self, verb: str, **fields: Any) -> Any:
        try:
            return wire.ask(self.server, {"verb": verb, **fields}, self.ca)
        except ssl.SSLCertVerificationError as error:
            raise Refusal(
                "Unable to connect to the server: tls: failed to verify "
                f"certificate: x509: {error.verify_message}"
            ) from None
        except OSError:
            place = self.server.split("//")[-1]
            raise Refusal(
                f"The connection to the server {place} was refused - did "
                "you specify the right host or port?"
            ) from None

    def find(self, kind: str, name: str, namespace: str = "") -> Object | None:
        found: Object | None = self.ask("find", kind=kind, name=name, namespace=namespace)
        return found

    def get(self, kind: str, name: str, namespace: str = "") -> Object:
        found: Object = self.ask("get", kind=kind, name=name, namespace=namespace)
        return found

    def all(self, kind: str, namespace: str | None = None) -> list[Object]:
        found: list[Object] = self.ask("list", kind=kind, namespace=namespace)
        return found

    def apply(self, *objects: Object) -> list[str]:
        """Merges each into what is there, and says `created`, `configured` or `unchanged`."""
        outcomes: list[str] = self.ask("apply", objects=objects)
        return outcomes

    def delete(self, kind: str, name: str, namespace: str = "") -> None:
        self.ask("delete", kind=kind, name=name, namespace=namespace)
