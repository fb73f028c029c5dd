"""Static pods: has the runtime run what the manifests say, and probes each until it is ready."""

from __future__ import annotations

import hashlib
import json
import os
import time
from dataclasses import dataclass, field
from pathlib import Path

from respray_lab.common import programs
from respray_lab.common.real_programs import REAL_PROGRAMS
from respray_lab.node.standins import documents, runtime
from respray_lab.node.standins.api import Object
from respray_lab.node.standins.call import Refusal
from respray_lab.node.standins.kubelet.settings import Settings
from respray_lab.node.standins.probe import probe

# settle.sh waits while a manifest is newer than this file, or the file is missing.
SETTLED = Path("/run/respray/settled")
# Seconds after which a pod that is neither ready nor dead no longer counts as starting.
TIMEOUT = 60


@dataclass
class StaticPod:
    name: str
    manifest: Object
    # Any change to the manifest replaces the pod.
    uid: str
    identity: str = ""
    ready: bool = False
    since: float = field(default_factory=time.monotonic)

    @property
    def has_program(self) -> bool:
        name, _ = programs.of_image(self.manifest["spec"]["containers"][0]["image"])
        is_real = name in REAL_PROGRAMS and REAL_PROGRAMS[name].in_static_pod
        return is_real or name.startswith("kube-vip")

    @property
    def restarts(self) -> int:
        starts = runtime.STARTED / f"{self.identity}.starts"
        return max(0, starts.stat().st_size - 1) if starts.exists() else 0

    @property
    def starting(self) -> bool:
        return not self.ready and not self.restarts and time.monotonic() < self.since + TIMEOUT

    def for_runtime(self) -> Object:
        spec = self.manifest["spec"]
        images = [container["image"] for container in spec["containers"]]
        pod = {"name": self.name, "uid": self.uid, "images": images, "static": True}
        pod["namespace"] = self.manifest["metadata"].get("namespace", "default")
        return {**pod, "spec": spec if self.has_program else None}


class StaticPods:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.files: dict[Path, tuple[bytes, StaticPod | None]] = {}
        # This is replaced whole and never changed in place, since another thread reads it.
        self.pods: list[StaticPod] = []

    def parse(self, path: Path, text: bytes) -> StaticPod | None:
        try:
            manifest = documents.parse(text.decode(errors="replace"), str(path))[0]
            uid = hashlib.md5(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
            pod = StaticPod(f"{manifest['metadata']['name']}-{self.settings.name}", manifest, uid)
            for image in pod.for_runtime()["images"]:
                runtime.full_name(image)
        except (Refusal, LookupError, TypeError) as error:
            print(f'Could not process manifest file "{path}": {error}', flush=True)
            return None
        return pod

    def read(self) -> list[StaticPod]:
        files = {}
        for path in self.settings.manifests:
            try:
                text = path.read_bytes()
            except OSError:
                continue
            old = self.files.get(path)
            # An empty file is being written, and its pod stays until there is more.
            keeps = old and (old[0] == text or not text)
            files[path] = old if old and keeps else (text, self.parse(path, text))
        self.files = files
        return list({pod.name: pod for _, pod in files.values() if pod}.values())

    def sync(self) -> bool:
        """Returns whether a pod has become ready, or has been replaced."""
        began, wanted = time.time(), self.read()
        known = runtime.ask("pods")
        running = {pod["uid"]: key for key, pod in known.items() if pod["running"]}
        before = [(pod.identity, pod.ready) for pod in self.pods]
        if any(pod.uid not in running for pod in wanted):
            SETTLED.unlink(missing_ok=True)
        # Whoever has stopped a pod is about to remove it, so only those that run are removed here.
        for uid, identity in running.items():
            if known[identity].get("static") and uid not in [pod.uid for pod in wanted]:
                runtime.ask("remove", id=identity)
        for pod in wanted:
            identity = running.get(pod.uid) or runtime.ask("run", pod=pod.for_runtime())
            if identity != pod.identity:
                pod.identity, pod.ready, pod.since = identity, False, time.monotonic()
            container = pod.manifest["spec"]["containers"][0]
            pod.ready = pod.ready or not pod.has_program or probe(container)[0]
        self.pods = wanted
        if any(pod.starting for pod in wanted):
            SETTLED.unlink(missing_ok=True)
        else:
            SETTLED.touch()
            os.utime(SETTLED, (began, began))
        return before != [(pod.identity, pod.ready) for pod in wanted]
