"""Which of the gateway's sources answers a download."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from respray_lab.common.errands import Errand
from respray_lab.common.messages import GatewayConfig
from respray_lab.common.mirrors import is_lacking, place
from respray_lab.common.unmodelled import Unmodelled
from respray_lab.gateway import archives, charts, docker_packages
from respray_lab.gateway.courier import Courier, at_hand
from respray_lab.gateway.files import Files
from respray_lab.gateway.replies import NOT_FOUND, Reply, Request
from respray_lab.gateway.stock import Stock

# kubeadm asks for this, and does without, as it must behind an air gap.
NEWEST_RELEASE = re.compile(r"/release/(stable|latest)[-.\d]*\.txt")
CHALLENGE = Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="mirror"'})


class Supplies:
    def __init__(self, config: GatewayConfig, courier: Courier) -> None:
        self.sources, self.courier = config["sources"], courier
        upstream = config["asks_upstream"]
        files = [file for one in self.sources for file in one["files"]]
        named = [chart for one in self.sources for chart in one["charts"]]
        self.stock = Stock(**config["depot"]) if config["depot"] else None
        self.files = Files(files, courier, upstream)
        self.charts = charts.Charts(named, courier if upstream else None)
        self.docker = [repository for one in self.sources for repository in one["docker"]]
        guarded = [file["url"] for file in files] + [one["url"] for one in self.docker]
        guarded += [mirror["url"] for one in self.sources for mirror in one["mirrors"]]
        # The user and the password of each place whose URL has them.
        self.logins = {
            place(url): login
            for url in guarded
            if (login := urlsplit(url).netloc.rpartition("@")[0])
        }

    def first_errands(self) -> Iterator[Errand]:
        """For the files that the steps are sure to download."""
        for file in () if self.stock else self.files.files.values():
            for errand in self.files.errands(file) if file["enabled"] else ():
                known = at_hand(errand)
                if not known:
                    yield errand
                elif known.status == "found":
                    break

    def lets_in(self, request: Request) -> bool:
        """Clients differ in whether they undo the percent signs of a password."""
        given = request.headers.get("Authorization")
        return all(
            given
            in [f"Basic {base64.b64encode(one.encode()).decode()}" for one in (own, unquote(own))]
            for where, own in self.logins.items()
            if f"{place(request.url)}/".startswith(f"{where}/")
        )

    def answer(self, request: Request) -> Reply:
        url = request.url
        if not self.lets_in(request):
            return CHALLENGE
        if is_lacking(place(url), self.sources) or NEWEST_RELEASE.fullmatch(urlsplit(url).path):
            return NOT_FOUND
        reply = (
            (self.stock or self.files).answer(url)
            or docker_packages.answer(url, self.docker)
            or self.charts.answer(url)
            or archives.answer(request, self.courier)
        )
        if not reply:
            raise Unmodelled(f"download of {url}, which kubespray's `downloads` does not list")
        return reply
