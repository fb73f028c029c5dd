"""The system calls for namespaces and mounts, which Python 3.9 lacks."""

import ctypes
import os

MOUNTS, NETWORK = 0x20000, 0x40000000
READ_ONLY, REMOUNT, BIND, RECURSIVE, PRIVATE, SHARED = 1, 32, 4096, 16384, 1 << 18, 1 << 20
DETACH = 2

libc = ctypes.CDLL(None, use_errno=True)


def checked(result: int, what: str) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), f"{what}: {os.strerror(ctypes.get_errno())}")


def unshare(kind: int) -> None:
    checked(libc.unshare(kind), "unshare")


def enter(namespace: int) -> None:
    checked(libc.setns(namespace, 0), "setns")


def mount(source: object, target: object, kind: str = "none", flags: int = BIND) -> None:
    names = (str(name).encode() for name in (source, target, kind))
    checked(libc.mount(*names, ctypes.c_ulong(flags), None), f"mount {target}")


def unmount(target: object) -> None:
    """Does nothing where there is no mount."""
    libc.umount2(str(target).encode(), DETACH)
