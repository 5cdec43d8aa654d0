"""The memory of `outerlayer serve` after 10,000 deliveries and their jobs, and its idle CPU. Linux only."""

import sys
import time

from sqlalchemy import select

from benchmarks.deliveries import prepare, send
from benchmarks.measure import report, usage
from outerlayer.standin import StandIn
from outerlayer.store.database import Database
from outerlayer.store.tables import Job
from tests.support.services import Deployment

IDLE_SECONDS = 5


def settled(database):
    with database.read() as session:
        return session.scalar(select(Job.key).where(Job.marked_at.is_not(None)).limit(1)) is None


def main():
    with StandIn() as hub, Deployment(hub) as app:
        deliveries = prepare(hub, app)
        database = Database(f"sqlite:///{next((app.folder / 'data').glob('*.db'))}")
        answered, memory = 0, []
        for total in (5_000, 10_000):
            while answered < total:
                answered += send(f"{app.url}/webhooks/github", deliveries, database, seconds=2).answered
            app.until(lambda: settled(database), "the jobs to finish")
            memory.append(usage(app.web.pid)[0])
        _, before = usage(app.web.pid)
        time.sleep(IDLE_SECONDS)
        _, after = usage(app.web.pid)
    held = [
        report(f"memory after {answered:,} deliveries", memory[1], "MB", at_most=150),
        report("its growth over the second half", memory[1] - memory[0], "MB", at_most=5),
        report("CPU when idle", (after - before) / IDLE_SECONDS * 100, "%", at_most=2),
    ]
    return all(held)


if __name__ == "__main__":
    sys.exit(not main())
