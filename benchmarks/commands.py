"""How long the command line takes, from starting the process to its exit."""

import subprocess
import sys

from benchmarks.filled import filled_server
from benchmarks.measure import paired_medians, report


def command(server, key, line):
    environment = server.environment | {"OUTERLAYER_URL": server.url, "OUTERLAYER_API_KEY": key}
    options = {"env": environment, "cwd": server.folder, "check": True, "stdout": subprocess.DEVNULL}
    return lambda: subprocess.run(["outerlayer", *line.split()], **options)


def main():
    with filled_server(1_000) as small, filled_server(10_000) as large:
        helping, status = paired_medians(command(*large, "--help"), command(*large, "work status --item 5000"))
        held = [
            report("outerlayer --help", helping * 1000, "ms", at_most=150),
            report("work status, among 10,000 items", status * 1000, "ms", at_most=400),
        ]
        for line in ("work list --json", "work list --startable --json"):
            few, many = paired_medians(command(*small, line), command(*large, line))
            measure = f"{line}, 10,000 items ({many * 1000:.0f} ms) against 1,000"
            held.append(report(measure, many / few, "times", at_most=2))
    return all(held)


if __name__ == "__main__":
    sys.exit(not main())
