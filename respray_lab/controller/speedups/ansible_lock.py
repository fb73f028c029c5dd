"""Ansible's code is not safe for threads, so only the thread that holds this lock runs it."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator

ansible_lock = threading.Lock()
# `worker` is true in a worker's thread, while that thread holds the lock.
this_thread = threading.local()


@contextlib.contextmanager
def lock_released() -> Iterator[None]:
    """Lets other workers run while this one waits for a node or a clock."""
    if not getattr(this_thread, "worker", False):
        yield
        return
    this_thread.worker = False
    ansible_lock.release()
    try:
        yield
    finally:
        ansible_lock.acquire()
        this_thread.worker = True
