"""Reads what a trial needs on stdin, and prints where in the store it is.

Runs in a container that has a network and none of kubespray's or a scenario's files.
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

from respray_lab.common import messages
from respray_lab.depot import assembly, programs, upstream
from respray_lab.depot.store import Lacking, OutOfReach, Store


def fill(store: Store, order: messages.OrderReal) -> messages.DepotContents:
    source = upstream.Upstream(store) if order["source"] == "upstream" else assembly.Assembly(store)
    index: messages.DepotIndex = {"files": {}, "images": {}}
    items = []
    for needs in order["needs"]:
        source.require(needs["kube_version"], needs["known_versions"])
        for url, checksum in needs["files"].items():
            items.append(source.file(url, checksum))
            index["files"][url] = items[-1].digest
        for image in map(upstream.full_name, needs["images"]):
            items.append(source.image(image))
            index["images"][image] = items[-1].digest
    return {
        "index": index,
        "parts": sorted({item.origin for item in items if item.origin and not item.stand_in}),
        "stand_ins": sorted({item.origin for item in items if item.stand_in}),
    }


def deliver(
    store: Store, order: messages.Order
) -> messages.DepotContentsDelivery | messages.RealProgramsDelivery:
    try:
        if order["tier"] == "real":
            return messages.DepotContentsDeliveryFilled(Filled=fill(store, order))
        return messages.RealProgramsDeliveryFilled(Filled=programs.fill(store, order))
    except Lacking as error:
        return messages.DepotContentsDeliveryLacking(Lacking=str(error))
    except OutOfReach as error:
        return messages.DepotContentsDeliveryOutOfReach(OutOfReach=str(error))


if __name__ == "__main__":
    json.dump(deliver(Store(Path(os.environ["DEPOT"])), json.load(sys.stdin)), sys.stdout)
