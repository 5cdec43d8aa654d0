"""Keeps the one-process server small."""

import ctypes
import platform
import sys
from importlib import import_module

_M_ARENA_MAX = -8
# Each library here would load that module for a feature that we do not use, and does without when the import fails.
_SPARED = {"httpx": "httpx._main", "mako.exceptions": "pygments", "hishel": "redis"}


def reduce_footprint() -> None:
    """Call it before other imports and before any thread starts."""
    for library, module in _SPARED.items():
        if module not in sys.modules:
            sys.modules[module] = None  # type: ignore[assignment]
            import_module(library)
            del sys.modules[module]
    if platform.libc_ver()[0] == "glibc":
        # Each thread would keep a heap of its own, though under the GIL they take turns.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
