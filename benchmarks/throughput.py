"""How fast many pull requests that arrive at once get their check and comment, with GitHub answering in 50 ms."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.busy import busy_server
from benchmarks.measure import report

WARM_UP = 50


def seconds_for(count):
    with busy_server(WARM_UP + count) as busy, ThreadPoolExecutor(16) as senders:
        busy.hub.latency = 0.05
        events = busy.take_events()
        list(senders.map(busy.deliver, events[:WARM_UP]))
        busy.drain()
        started = time.time()
        list(senders.map(busy.deliver, events[WARM_UP:]))
        busy.drain()
        busy.require_passed(busy.pulls)
        return busy.hub.writes[-1].at - started


def main():
    thousand = seconds_for(1000)
    fast = report("1,000 pull requests at once", 1000 / thousand, "a second", at_least=40)
    linear = report("10,000, against 1,000", seconds_for(10_000) / thousand, "times", at_most=11)
    return fast and linear


if __name__ == "__main__":
    sys.exit(not main())
