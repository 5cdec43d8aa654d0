"""An idle runner: its memory and CPU, and how soon it starts a requested build. Linux only."""

import random
import sys
import time
from contextlib import closing

from benchmarks.measure import report, usage
from outerlayer.standin import StandIn
from tests.support.hosts import Host
from tests.support.services import Deployment

BUILDS = 12
IDLE_SECONDS = 30


def main():
    with StandIn() as hub, Deployment(hub) as app:
        repository = hub.install("acme").create_repository("app", files={"README.md": "x"})
        app.run("admin factory create main --org acme")
        app.run("admin repo link acme/app --factory main")
        member, key = (
            app.run(f"admin key create --factory main --kind {kind} --name {kind}")["key"]
            for kind in ("member", "runner")
        )
        with closing(Host(app.folder / "host", app.url, key)) as host:
            runner, waits, draw = host.launch("start"), [], random.Random(1)
            host.until(host.saved_status, "the runner to start")
            for item in range(1, BUILDS + 1):
                host.script(item, "finish")
                issue = repository.open_issue("Add a thing").number
                time.sleep(1 + draw.random())  # anywhere in its polling cycle
                requested_at = time.time()
                app.api("POST", "/work", member, json={"issue": issue, "repository": "acme/app"}).raise_for_status()
                host.noted(f"brief-{item}")
                waits.append((host.stage / f"brief-{item}").stat().st_mtime - requested_at)
                host.until(lambda item=item: item in [each["item"] for each in host.saved_status()["ended"]], "its end")
            _, before = usage(runner.pid)
            time.sleep(IDLE_SECONDS)
            memory, after = usage(runner.pid)
    held = [
        report(f"from a request to the agent's start, the worst of {BUILDS}", max(waits), "s", at_most=2),
        report("CPU when idle", (after - before) / IDLE_SECONDS * 100, "%", at_most=1),
        report("memory when idle, after those builds", memory, "MB", at_most=80),
    ]
    return all(held)


if __name__ == "__main__":
    sys.exit(not main())
