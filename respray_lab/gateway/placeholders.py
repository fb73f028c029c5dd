"""What is served for a file that neither upstream nor a package can give."""

from __future__ import annotations

import hashlib
import re

import yaml

from respray_lab.common import programs
from respray_lab.common.download import standin_script
from respray_lab.common.packing import archive
from respray_lab.gateway import calico, notes
from respray_lab.gateway.downloads import parts_of
from respray_lab.node.standins.api import make

ARCHIVE = re.compile(r"\.(tgz|tar\.\w+)$")


def argo_cd(version: str) -> bytes:
    """The objects that its manual has an administrator edit."""
    names = ("argocd-cm", "argocd-rbac-cm", "argocd-cmd-params-cm")
    objects = [make("v1", "ConfigMap", name) for name in names]
    return yaml.safe_dump_all([*objects, make("v1", "Secret", "argocd-secret")]).encode()


# These hold what their projects' other parts need of them.
DOCUMENTS = {
    r"/calico/archive/{version}\.tar\.gz": ("calico's definitions", calico.source_archive),
    r"/calico/.*{version}/manifests/crds\.yaml": ("calico's definitions", calico.manifest),
    r"/argo-cd/{version}/manifests/install\.yaml": ("Argo CD's manifest", argo_cd),
}


def title(origin: str) -> str:
    """The project and the file, such as `gateway-api's standard-install.yaml`."""
    words = origin.split("/")
    return f"{words[min(4, len(words) - 2)]}'s {words[-1]}"


def for_file(origin: str) -> bytes:
    for pattern, (name, write) in DOCUMENTS.items():
        if parts := parts_of(origin, pattern):
            notes.note("stand-in", name)
            return write(parts["version"])
    file = origin.rpartition("/")[2]
    is_manifest = file.endswith((".yaml", ".yml"))
    notes.note("placeholder" if is_manifest or ARCHIVE.search(file) else "stand-in", title(origin))
    if is_manifest:
        # kubectl refuses a file with no object, and a role with no rules does nothing.
        name = f"respray-{hashlib.sha256(origin.encode()).hexdigest()[:8]}"
        return yaml.safe_dump(make("rbac.authorization.k8s.io/v1", "ClusterRole", name)).encode()
    # No call of this program is modelled.
    name = re.split(r"[-_.](?:linux|v?\d)|\.", file)[0]
    script = standin_script(name, [*re.findall(programs.VERSION, origin), ""][0])
    return archive({name: script}) if ARCHIVE.search(file) else script
