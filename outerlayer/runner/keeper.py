"""Runs a command, and ends every process that it started.

Called as `keeper.py FD COMMAND...`. The tree ends when the command exits or when FD closes, as it does if the runner
dies. This file imports only the standard library, since it runs with no site folders.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36
NOT_STARTED = 127


def main(control: int, command: list[str]) -> int:
    if sys.platform == "linux":
        # Orphans become our children, even those that left the process group.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        child = subprocess.Popen(command, start_new_session=True)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return NOT_STARTED

    def end_when_told() -> None:
        os.read(control, 1)
        child.kill()

    threading.Thread(target=end_when_told, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: child.kill())
    status = child.wait()
    with suppress(OSError):
        os.killpg(child.pid, signal.SIGKILL)
    with suppress(ChildProcessError):
        while True:
            for orphan in _children():
                os.kill(orphan, signal.SIGKILL)
            os.wait()
    return status if status >= 0 else 128 - status


def _children() -> Iterator[int]:
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if int((process / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                yield int(process.name)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
