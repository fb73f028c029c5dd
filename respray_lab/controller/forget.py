"""Empties the fact cache, as a day's wait does, and leaves the other files in its folder."""

import json
from pathlib import Path

from respray_lab.controller.paths import FACT_CACHE


def main() -> None:
    """Each playbook run notes which files its cache plugin would use."""
    for name in json.loads(FACT_CACHE.read_text()) if FACT_CACHE.exists() else []:
        Path(name).unlink(missing_ok=True)


if __name__ == "__main__":
    main()
