"""Only the thread that holds the baton runs Ansible's code, which is not safe for threads."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator

baton = threading.Lock()
# `worker` is true in a worker's thread, while that holds the baton.
here = threading.local()


@contextlib.contextmanager
def set_down() -> Iterator[None]:
    """Lets other workers run while this one waits for a node or a clock."""
    if not getattr(here, "worker", False):
        yield
        return
    here.worker = False
    baton.release()
    try:
        yield
    finally:
        baton.acquire()
        here.worker = True
