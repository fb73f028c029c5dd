"""What a step will download on real nodes, worked out from kubespray's own variables."""

from __future__ import annotations

import os
import re

from respray_lab.common.messages import Needs
from respray_lab.controller.defaults import Variables, is_true
from respray_lab.controller.tuning import Objection, known_versions

KUBEADM_IMAGES = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy")
# The tag of the pause image, by the first minor version of kubeadm that names it.
PAUSE = {0: "3.5", 23: "3.6", 24: "3.7", 25: "3.8", 26: "3.9", 31: "3.10", 34: "3.10.1"}


def require_runnable(variables: Variables, minor: int) -> None:
    manager = variables.get("container_manager")
    if manager not in (None, "containerd"):
        raise Objection(f"the real tier runs containerd, and container_manager is {manager}")
    refuses_v1 = minor >= 35 and is_true(variables.get("kubelet_fail_cgroup_v1"))
    if refuses_v1 and not os.path.exists("/sys/fs/cgroup/cgroup.controllers"):
        raise Objection(
            "this Docker has cgroup v1, which Kubernetes refuses from 1.35; "
            "choose an older one with --kube-version"
        )


def of(variables: Variables) -> Needs:
    version = str(variables.get("kube_version") or "").removeprefix("v")
    files, images = {}, []
    for download in variables.raw.get("downloads", {}).values():
        if not is_true(variables.render(download.get("enabled"))):
            continue
        entry = {key: variables.render(value) for key, value in download.items()}
        checksum = str(entry.get("checksum") or entry.get("sha256") or "").strip()
        if not is_true(entry.get("container")):
            files.update({entry["url"]: checksum} if entry.get("url") else {})
        elif entry.get("repo"):
            digest = entry.get("sha256")
            images.append(entry["repo"] + (f"@sha256:{digest}" if digest else f":{entry['tag']}"))
    if version:
        if not re.fullmatch(r"1\.\d+\.\d+\S*", version):
            raise Objection(f"kube_version is {version}, and the real tier needs one like 1.33.4")
        minor = int(version.split(".")[1])
        require_runnable(variables, minor)
        repository = variables.get("kubeadm_image_repo") or variables.get("kube_image_repo")
        images += [f"{repository}/{name}:v{version}" for name in KUBEADM_IMAGES]
        # kubeadm pulls its own choice of pause, whichever kubespray sets.
        images += [f"{repository}/pause:{tag}" for at, tag in PAUSE.items() if at <= minor][-1:]
    return {
        "kube_version": version,
        "known_versions": list(known_versions(variables)),
        "files": files,
        "images": sorted(set(images)),
        "pause": f"{variables.get('pod_infra_image_repo')}:{variables.get('pod_infra_image_tag')}",
        "pods_subnet": variables.get("kube_pods_subnet"),
        "kubectl": [
            f"{variables.get('bin_dir')}/kubectl",
            f"--kubeconfig={variables.get('kube_config_dir')}/admin.conf",
        ],
    }
