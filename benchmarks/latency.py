"""From sending a push's delivery to its check being written, less the time that the stand-in spends answering."""

import statistics
import sys
import time

from benchmarks.busy import busy_server
from benchmarks.measure import report
from tests.support.services import until

PULLS = 50
PUSHES = 200


def seconds_for_a_push(busy, pull, text):
    pull.push({"shared/pushed.py": text})
    (event,) = busy.take_events()
    busy.hub.answers.clear()
    busy.hub.writes.clear()
    started = time.time()
    busy.deliver(event)
    until(pull.check, "the check")
    busy.drain()
    written = busy.hub.writes[0].at
    return written - started - sum(min(ended, written) - began for began, ended in busy.hub.answers if began < written)


def main():
    with busy_server(PULLS) as busy:
        for event in busy.take_events():
            busy.deliver(event)
        busy.drain()
        times = [seconds_for_a_push(busy, busy.pulls[n % PULLS], str(n)) * 1000 for n in range(PUSHES)]
        busy.require_passed(busy.pulls)
    typical = report("delivery to check, p50", statistics.median(times), "ms", at_most=30)
    slow = report("delivery to check, p99", statistics.quantiles(times, n=100)[-1], "ms", at_most=150)
    return typical and slow


if __name__ == "__main__":
    sys.exit(not main())
