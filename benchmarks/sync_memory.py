"""The peak memory of `outerlayer sync` on a 100 MB transcript. Run `python -m benchmarks.sync_memory`."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from pytest import MonkeyPatch

from outerlayer.runtime import Runtime
from outerlayer.settings import Settings
from tests.support.transcripts import bash, tool, write_transcript
from tests.support.world import World

MB = 1_000_000
TARGET_MB = 100
# A child's peak starts from its parent's size, so a small process stands between the server and the command.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def records():
    """More commands than an upload holds, one record near the longest that is read, and one far beyond it."""
    for number in range(12_000):
        yield from bash(f"TOKEN=abc{number} pytest {'tests/test_module.py ' * 20}", "passed\n" * 700)
    yield from tool("Read", {"file_path": "/src/app/large.txt"}, "\N{ROCKET}" + "x" * 4 * MB)
    yield from tool("Read", {"file_path": "/src/app/scan.pdf"}, "x" * 20 * MB)


def main():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        patch = stack.enter_context(MonkeyPatch.context())
        for name in set(os.environ) - {"PATH", "PYTHONPATH"}:
            patch.delenv(name)
        patch.setenv("HOME", str(folder))
        patch.chdir(folder)
        Runtime(Settings.from_environment({"OUTERLAYER_DATA_DIR": str(folder / "data")})).database.engine.dispose()
        world = World(folder, patch, stack)
        item, path = world.item(world.repository()), write_transcript(records())
        environment = os.environ | {"OUTERLAYER_URL": world.url, "OUTERLAYER_API_KEY": world.key()}
        command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "outerlayer", "sync", path, f"--item={item}"]
        peak = int(subprocess.check_output(command, env=environment)) / MB
        print(f"sync of a {path.stat().st_size / MB:.0f} MB transcript: {peak:.0f} MB (target: under {TARGET_MB} MB)")
    return peak >= TARGET_MB


if __name__ == "__main__":
    sys.exit(main())
