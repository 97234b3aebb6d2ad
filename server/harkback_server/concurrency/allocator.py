"""Keeps glibc from sitting on freed memory. With another C library, these do nothing."""

import ctypes
import platform

_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def share_heaps() -> None:
    """Call it before threads start. Each of up to 8 heaps a core would keep 64 MB that it had once used."""
    if _LIBC:
        _LIBC.mallopt(_M_ARENA_MAX, 1)


def give_back_free_memory() -> None:
    if _LIBC:
        _LIBC.malloc_trim(0)
