"""How many evaluations 100 pushes to one pull request cost, when they are spread over a second."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.busy import busy_server
from benchmarks.measure import report

EVENTS = 100
BURSTS = 5


def evaluations(busy):
    """One that a push overtakes, and that starts again, counts too."""
    return sum(map(busy.server.logs.count, ("evaluated ", "failed, next try")))


def evaluations_for_a_burst(busy, pull):
    before = evaluations(busy)
    with ThreadPoolExecutor(16) as senders:
        started, sent = time.time(), []
        for n in range(EVENTS):
            time.sleep(max(0, started + n / EVENTS - time.time()))
            pull.push({"shared/pushed.py": str(n)})
            sent += [senders.submit(busy.deliver, event) for event in busy.take_events()]
        for each in sent:
            each.result()
    busy.drain(retries=True)
    busy.require_passed([pull])
    return evaluations(busy) - before


def main():
    with busy_server(BURSTS) as busy:
        for event in busy.take_events():
            busy.deliver(event)
        busy.drain()
        time.sleep(1)  # or the first burst would begin while its job is still settling
        most = max(evaluations_for_a_burst(busy, pull) for pull in busy.pulls)
    return report(f"100 events in a second, the worst of {BURSTS} bursts", most, "evaluations", at_most=3)


if __name__ == "__main__":
    sys.exit(not main())
