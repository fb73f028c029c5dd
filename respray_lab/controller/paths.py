"""Where the controller keeps what outlives a step."""

from pathlib import Path

HOME = Path("/home/ansible")
# Holds a folder for each of kubespray's trees. No checkpoint has it.
TREES = Path("/kubespray")
# A list of every file that Ansible's fact cache has written.
FACT_CACHE = HOME / "fact-cache.json"
