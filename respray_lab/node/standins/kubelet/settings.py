"""The few of its flags and fields that the stand-in acts on. The real kubelet has judged all."""

from __future__ import annotations

import argparse
import socket
from pathlib import Path
from typing import Any

from respray_lab.node.standins import documents

# Each flag, the configuration's field that it overrides, and the default.
FIELDS: dict[str, tuple[str, Any]] = {
    "address": ("address", "0.0.0.0"),
    "bootstrap-kubeconfig": ("", ""),
    "cert-dir": ("", "/var/lib/kubelet/pki"),
    "cloud-provider": ("", ""),
    "config": ("", ""),
    "healthz-bind-address": ("healthzBindAddress", "127.0.0.1"),
    "healthz-port": ("healthzPort", 10248),
    "hostname-override": ("", ""),
    "kubeconfig": ("", ""),
    "max-pods": ("maxPods", 110),
    "node-ip": ("", ""),
    "node-labels": ("", ""),
    "pod-manifest-path": ("staticPodPath", ""),
    "port": ("port", 10250),
    "provider-id": ("providerID", ""),
    "register-with-taints": ("registerWithTaints", []),
}


class Settings:
    def __init__(self, args: list[str]) -> None:
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        for flag in FIELDS:
            parser.add_argument(f"--{flag}", dest=flag, nargs="?", const="", action="append")
        self.flags = vars(parser.parse_known_args(args)[0])
        path = "".join((self.flags["config"] or [])[-1:])
        self.config = documents.read(path)[0] if path else {}

    def __getitem__(self, flag: str) -> Any:
        field, default = FIELDS[flag]
        return self.flags[flag][-1] if self.flags[flag] else self.config.get(field, default)

    def items(self, flag: str) -> list[str]:
        """For a flag that may be repeated, with several values each."""
        return [item.strip() for one in self.flags[flag] or [] for item in one.split(",") if item]

    @property
    def name(self) -> str:
        return str(self["hostname-override"] or socket.gethostname()).strip().lower()

    @property
    def manifests(self) -> list[Path]:
        folder = self["pod-manifest-path"]
        return sorted(Path(folder).glob("[!.]*")) if folder else []

    @property
    def taints(self) -> list[dict[str, str]]:
        taints = [] if self.flags["register-with-taints"] else list(self["register-with-taints"])
        given = self.items("register-with-taints")
        if self["cloud-provider"] == "external":
            given.append("node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule")
        for taint in given:
            pair, _, effect = taint.rpartition(":")
            key, _, value = pair.partition("=")
            taints.append({"key": key, "value": value, "effect": effect})
        return taints
