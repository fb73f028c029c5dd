"""The definitions of calico's custom resources, in the forms in which kubespray downloads them."""

import yaml

from respray_lab.common.packing import archive
from respray_lab.node.standins.custom_resources import CALICO_KINDS, definition


def definitions() -> dict[str, bytes]:
    return {
        f"crd.projectcalico.org_{kind.lower()}.yaml": yaml.safe_dump(
            definition(kind, "crd.projectcalico.org", "v1")
        ).encode()
        for kind in CALICO_KINDS.split()
    }


def source_archive(version: str) -> bytes:
    """The repository moved its definitions when it became a monorepo, in 3.22."""
    minor = int(version.split(".")[1])
    folders = ["_includes/charts/calico/crds/kdd"] if minor < 22 else ["libcalico-go/config/crd"]
    if minor == 22:
        folders.append("calico/_includes/charts/calico/crds/kdd")
    return archive(
        {
            f"calico-{version}/{folder}/{name}": text
            for folder in folders
            for name, text in definitions().items()
        }
    )


def manifest(version: str) -> bytes:
    return b"---\n".join(definitions().values())
