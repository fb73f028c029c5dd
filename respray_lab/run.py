"""Runs one of the package's programs, as in `python3 /opt/respray/run.py gateway/main.py`.

This puts the package on the module path without PYTHONPATH, which Ansible and every task that it
runs on the controller would inherit.
"""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    package = Path(__file__).resolve().parent
    # Python has put the package's own folder first, where `node` or `common` could hide a module.
    sys.path[0] = str(package.parent)
    del sys.argv[0]
    runpy.run_path(str(package / sys.argv[0]), run_name="__main__")
