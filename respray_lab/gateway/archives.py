"""The distributions' archives of packages, and any mirror of one."""

from __future__ import annotations

import re
from pathlib import Path
from urllib.parse import quote

from respray_lab.common.errands import ARCHIVES, Errand
from respray_lab.common.mirrors import place
from respray_lab.common.unmodelled import Unmodelled
from respray_lab.gateway.courier import Courier
from respray_lab.gateway.replies import NOT_FOUND, Reply, Request

# A mirror for apt has the distribution's name in its host or in its folders.
MIRROR = re.compile(r"(.*(debian|ubuntu).*?)(/(?:dists|pool)/.+)")
SECURITY = re.compile(r"/dists/\w+-security/|/pool/updates/")


def locate(where: str) -> Errand | None:
    def errand(archive: str, path: str) -> Errand:
        return Errand("archive", archive, name=quote(path, safe="/+~:"))

    for archive in ARCHIVES:
        if where.startswith(f"{archive}/"):
            return errand(archive, where.removeprefix(archive))
    mirror = MIRROR.fullmatch(where)
    if not mirror:
        return None
    if mirror[2] == "ubuntu":
        return errand("archive.ubuntu.com/ubuntu", mirror[3])
    return errand(
        "deb.debian.org/debian" + "-security" * bool(SECURITY.match(mirror[3])), mirror[3]
    )


def answer(request: Request, courier: Courier) -> Reply | None:
    errand = locate(place(request.url))
    if not errand:
        return None
    fetched = courier.fetch(errand)
    if fetched.status == "found":
        return Reply(Path(fetched.path))
    if fetched.status == "lacking" and errand.name.endswith((".deb", ".rpm")):
        raise Unmodelled(
            f"{errand.name}, which the archive has replaced since the node's lists were made: "
            "update them first, or renew the images with `respray clean --all`"
        )
    if fetched.status == "lacking":
        return NOT_FOUND
    # The node has the list that its image was built with, and can go on with that.
    if "If-Modified-Since" in request.headers:
        return Reply(status=304)
    raise Unmodelled(f"download of {request.url}, which cannot be had now: {fetched.detail}")
