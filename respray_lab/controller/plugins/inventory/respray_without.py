"""An inventory source that takes hosts out of the sources before it."""

from typing import Any

from ansible.plugins.inventory import BaseInventoryPlugin

DOCUMENTATION = """
name: respray_without
short_description: Removes the hosts that a step runs without
description: They leave every group, and the other hosts keep their order.
"""


class InventoryModule(BaseInventoryPlugin):  # type: ignore[misc]
    NAME = "respray_without"

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        for name in loader.load_from_file(path, cache=False)["hosts"]:
            if name in inventory.hosts:
                inventory.remove_host(inventory.hosts[name])
