"""A client of the real API server, which it reaches as a kubeconfig says."""

from __future__ import annotations

import base64
import http.client
import json
import os
import ssl
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from respray_lab.node.standins import documents
from respray_lab.node.standins.call import Refusal

Object = dict[str, Any]
SYSTEM = "kube-system"
# Seconds for which a request is repeated while the server answers with Retry-After, as it does
# while it fills a cache. The real tools use client-go, which tries ten times, a second apart.
PATIENCE = 10.0


class Declined(Refusal):
    """The server has answered with an error."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def plural(kind: str) -> str:
    name = kind.lower()
    return name[:-1] + "ies" if name.endswith("y") else name + ("es" if name[-1] == "s" else "s")


def place(version: str, kind: str, name: str = "", namespace: str = "") -> str:
    group = "apis" if "/" in version else "api"
    within = f"/namespaces/{namespace}" if namespace else ""
    return f"/{group}/{version}{within}/{plural(kind)}/{name}".rstrip("/")


def place_of(found: Object, named: bool = True) -> str:
    metadata = found["metadata"]
    name = metadata["name"] if named else ""
    return place(found["apiVersion"], found["kind"], name, metadata.get("namespace", ""))


def make(version: str, kind: str, name: str, namespace: str = "", **fields: Any) -> Object:
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    whole = {"apiVersion": version, "kind": kind, "metadata": metadata}
    merged: Object = documents.merge(whole, fields)
    return merged


def content(entry: Object, key: str) -> str:
    """A kubeconfig has each certificate and key either in place or in a file."""
    if entry.get(f"{key}-data"):
        return base64.b64decode(entry[f"{key}-data"]).decode()
    return Path(entry[key]).read_text() if entry.get(key) else ""


class Api:
    def __init__(self, server: str, ca: str, user: Object) -> None:
        self.server, self.ca, self.token = server, ca, user.get("token")
        self.tls = ssl.create_default_context(cadata=ca or None)
        # Go does not ask for the extensions that Python 3.13 does.
        self.tls.verify_flags = ssl.VERIFY_DEFAULT
        identity = content(user, "client-certificate") + "\n" + content(user, "client-key")
        if identity.strip():
            with open(os.memfd_create("identity"), "w") as file:
                print(identity, file=file, flush=True)
                self.tls.load_cert_chain(f"/proc/self/fd/{file.fileno()}")

    @classmethod
    def of(cls, kubeconfig: str | Path = "") -> Api:
        path = kubeconfig or os.environ.get("KUBECONFIG") or Path.home() / ".kube/config"

        def named(kind: str, name: str) -> Any:
            return {one["name"]: one[kind] for one in config[f"{kind}s"]}[name]

        try:
            config = documents.read(path)[0]
            context = named("context", config["current-context"])
            cluster, user = named("cluster", context["cluster"]), named("user", context["user"])
            return cls(cluster["server"], content(cluster, "certificate-authority"), user)
        except (OSError, LookupError, TypeError, ValueError) as error:
            raise Refusal(f'error loading config file "{path}": {error!r}') from None

    def lines(self, method: str, path: str, body: Any = None, wait: int = 10) -> Iterator[bytes]:
        form = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Content-Type": form, "Accept": "application/json"}
        headers.update({"Authorization": f"Bearer {self.token}"} if self.token else {})
        host = urlsplit(self.server).netloc
        connection = http.client.HTTPSConnection(host, timeout=wait, context=self.tls)
        sent, deadline = None if body is None else json.dumps(body), time.monotonic() + PATIENCE
        try:
            while True:
                connection.request(method, path, sent, headers)
                response = connection.getresponse()
                is_busy = response.status == 429 or response.status >= 500
                may_retry = is_busy and "Retry-After" in response.headers
                if not may_retry or time.monotonic() > deadline:
                    break
                response.read()
                time.sleep(0.1)
            if response.status >= 300:
                text = response.read().decode(errors="replace")
                is_status = text.startswith("{")
                raise Declined(response.status, json.loads(text)["message"] if is_status else text)
            yield from response
        except (OSError, http.client.HTTPException) as error:
            raise Refusal(f'{method.title()} "{self.server}{path}": {error}') from None
        finally:
            connection.close()

    def ask(self, method: str, path: str, body: Any = None) -> Object:
        text = b"".join(self.lines(method, path, body))
        try:
            answer: Object = json.loads(text)
        except ValueError:
            raise Refusal(f'{method.title()} "{self.server}{path}": unexpected EOF') from None
        return answer

    def find(self, path: str) -> Object | None:
        try:
            return self.ask("GET", path)
        except Declined as declined:
            if declined.status == 404:
                return None
            raise

    def create(self, new: Object) -> Object:
        return self.ask("POST", place_of(new, named=False), new)

    def put(self, new: Object) -> Object:
        """Creates the object, or replaces the one with its name."""
        old = self.find(place_of(new))
        if not old:
            return self.create(new)
        version = {"metadata": {"resourceVersion": old["metadata"]["resourceVersion"]}}
        return self.ask("PUT", place_of(new), documents.merge(new, version))
