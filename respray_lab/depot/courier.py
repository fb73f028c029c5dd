"""Runs each errand on stdin, and prints its answer. The depot keeps that for later labs."""

from __future__ import annotations

import json
import os
import re
import sys
import time
import urllib.error
from pathlib import Path
from urllib.parse import urljoin

import yaml

from respray_lab.common import programs
from respray_lab.common.errands import ARCHIVES, Answer, Errand, last_answer
from respray_lab.depot.packages import Package, Packages, conda_index, numbers
from respray_lab.depot.store import Lacking, Missing, OutOfReach, Store, get
from respray_lab.depot.upstream import public_address

DAY = 24 * 3600
PATH = re.compile(r"(/[\w+~%:@=-][\w+~%:@=.-]*)+")
# A package, and an index that is named by its content, never change.
LASTING = re.compile(r"/pool/|/by-hash/|\.rpm$|/[0-9a-f]{64}-")
PROGRAM = re.compile(r"https://(github\.com/[^/]+/[^/]+)/.*/([a-z][a-z0-9-]*?)[-_]linux[-_]\w+")


def from_archive(store: Store, errand: Errand) -> Answer:
    if errand.url not in ARCHIVES or not PATH.fullmatch(errand.name):
        raise Lacking(f"{errand.url}{errand.name} is in no distribution's archive")
    mirror = os.environ["RESPRAY_DEBIAN_MIRROR"]
    root = re.sub(r"^https://deb\.debian\.org/debian", lambda _: mirror, f"https://{errand.url}")
    # Ubuntu's archives do not all speak HTTPS, and apt checks what it gets in any case.
    root = re.sub(r"^https(?=://\w+\.ubuntu\.com/)", "http", root)
    if "debian" not in errand.url and os.environ.get("RESPRAY_ARCHIVE_MIRROR"):
        root = f"{os.environ['RESPRAY_ARCHIVE_MIRROR'].rstrip('/')}/{errand.url}"
    digest = store.add(get(root + errand.name))
    expires = 0 if LASTING.search(errand.name) else time.time() + DAY
    return Answer("found", "the archive", str(store.path(digest)), expires)


def from_upstream(store: Store, errand: Errand) -> Answer:
    digest = store.add(get(public_address(errand.url)), errand.url, errand.checksum)
    return Answer("found", "upstream", str(store.path(digest)))


def from_package(store: Store, errand: Errand) -> Answer:
    """conda-forge's build of a Go program that its project releases as a bare file."""
    asked, versions = PROGRAM.fullmatch(errand.url), re.findall(programs.VERSION, errand.url)
    if not asked or not versions:
        raise Missing(f"{errand.url} is no program's release")
    project, name, wanted = asked[1], asked[2], numbers(versions[-1])
    offers = [Package(*row) for row in conda_index([name, f"go-{name}"])]
    offers = [offer for offer in offers if numbers(offer.version)[:1] == wanted[:1]]
    offers.sort(key=lambda one: [abs(a - b) for a, b in zip(numbers(one.version), wanted)])
    for offer in {offer.name: offer for offer in reversed(offers)}.values():
        path = Packages(store).unpack(offer) / "bin" / name
        # Another project may have a program of the same name, and Go records whose it is.
        if path.is_file() and project.encode() in path.read_bytes():
            other = "" if offer.version == versions[-1] else f" for {versions[-1]}"
            return Answer("found", f"{offer.source}, {offer.version}{other}", str(path))
    raise Missing(f"conda-forge has no build of {project}")


def from_chart_repository(store: Store, errand: Errand) -> Answer:
    with get(public_address(f"{errand.url}/index.yaml")) as answer:
        index = yaml.load(answer, yaml.CBaseLoader)
    for entry in index.get("entries", {}).get(errand.name, []):
        if errand.version.lstrip("v") in ("", entry["version"].lstrip("v")):
            url = urljoin(f"{errand.url}/", entry["urls"][0])
            found = from_upstream(store, Errand("file", url, entry.get("digest", "")))
            return found._replace(expires=0 if errand.version else time.time() + DAY)
    raise Missing(f"{errand.url} has no {errand.name} {errand.version}")


WAYS = {
    "archive": from_archive,
    "file": from_upstream,
    "program": from_package,
    "chart": from_chart_repository,
}


def run(store: Store, errand: Errand) -> Answer:
    tomorrow, last = time.time() + DAY, last_answer(errand, store.root)
    try:
        return WAYS[errand.kind](store, errand)
    except Missing as missing:
        return Answer("lacking", str(missing), expires=tomorrow)
    except Lacking as refusal:
        return Answer("refused", str(refusal), expires=tomorrow)
    except (OutOfReach, urllib.error.HTTPError, TimeoutError, yaml.YAMLError) as trouble:
        if last and last.status == "found":
            return last._replace(expires=tomorrow)
        # Nothing stands in for an archive, so the next lab tries that again.
        expires = time.time() if errand.kind == "archive" else tomorrow
        return Answer("out-of-reach", str(trouble), expires=expires)


def main() -> None:
    store = Store(Path(os.environ["DEPOT"]))
    for line in sys.stdin:
        errand = Errand(*json.loads(line))
        answer, kept = json.dumps(run(store, errand)), errand.answer_in(store.root)
        draft = kept.with_suffix(f".{os.urandom(4).hex()}")
        draft.write_text(answer)
        draft.rename(kept)
        print(answer)


if __name__ == "__main__":
    main()
