"""Keeps the one-process server small."""

import ctypes
import platform
import sys

_M_ARENA_MAX = -8


def reduce_footprint() -> None:
    """Call it before other imports and before any thread starts."""
    # httpx would load rich and pygments for a command line of its own. It does without when the import fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    if platform.libc_ver()[0] == "glibc":
        # Each thread would keep a heap of its own, though under the GIL they take turns.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
