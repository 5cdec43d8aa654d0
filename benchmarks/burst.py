"""How many evaluations 100 pushes to one pull request cost, when they are spread over a second."""

import sys
import time

from benchmarks.busy import busy_server
from benchmarks.measure import report

EVENTS = 100
BURSTS = 5


def evaluations_for_a_burst(busy, pull):
    before = busy.server.logs.count("evaluated ")
    # Pushing takes the stand-in too long to do it at this pace, so the events are made first.
    for n in range(EVENTS):
        pull.push({"shared/pushed.py": str(n)})
    started = time.time()
    for n, event in enumerate(busy.take_events()):
        time.sleep(max(0, started + n * 0.9 / EVENTS - time.time()))
        busy.deliver(event)
    print(f"     {EVENTS} events sent in {time.time() - started:.2f} s")
    busy.drain(retries=True)
    busy.require_passed([pull])
    return busy.server.logs.count("evaluated ") - before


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
