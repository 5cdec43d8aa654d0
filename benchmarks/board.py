"""`work board` in a large factory, from starting the process to its exit."""

import sys

from benchmarks.commands import command
from benchmarks.filled import filled_server
from benchmarks.measure import paired_medians, report


def main():
    with filled_server(10_000, unfinished=500) as (server, key):
        groups = server.run("work board", key)["groups"]
        assert sum(len(each["items"]) for each in groups) == 500
        lines = ["work board", "work board --json"]
        seconds = paired_medians(*(command(server, key, line) for line in lines))
    timed = zip(lines, seconds, strict=True)
    held = [report(f"{line}, 500 unfinished among 10,000", taken * 1000, "ms", at_most=500) for line, taken in timed]
    return all(held)


if __name__ == "__main__":
    sys.exit(not main())
