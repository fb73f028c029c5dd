"""For a kernel with no /proc/modules, which Ansible's modprobe module opens.

Nothing can be mounted on a name that procfs lacks, so Python is pointed at the node's own list.
"""

import builtins
from typing import Any


class Open:
    """An object, since classes that keep `open` as an attribute would bind a function."""

    real = builtins.open

    def __call__(self, file: Any, *args: Any, **options: Any) -> Any:
        return Open.real(
            "/run/respray/modules" if file == "/proc/modules" else file, *args, **options
        )


builtins.open = Open()
