"""The Procfile's processes with two workers, and pull requests on items whose events have not been sent yet."""

import time
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import func, select

from benchmarks.filled import new_item
from outerlayer.runtime import Runtime
from outerlayer.settings import Settings
from outerlayer.standin import StandIn
from outerlayer.standin.gateway import application
from outerlayer.standin.server import Server
from outerlayer.store.database import Database
from outerlayer.store.tables import Job, Link, Result
from tests.support.services import Deployment, Postgres, Redis
from tests.support.world import GATING, POLICY, ci_check

CHECKS = [f"part-{n}" for n in range(5)]
# The items are seeded without issues on the stand-in, which a survey would set about correcting.
NO_SURVEY = {"OUTERLAYER_RESYNC_SECONDS": 86_400}


class TimedStandIn(StandIn):
    """Notes when it began and ended each answer."""

    def start(self):
        self.answers = []
        self._server = Server(self._answer)
        return self

    def _answer(self, environ, start_response):
        began = time.time()
        body = application(self, environ, start_response)
        self.answers.append((began, time.time()))
        return body


@dataclass
class Busy:
    hub: TimedStandIn
    server: Deployment
    database: Database
    pulls: list

    def take_events(self):
        """The pull request events that the stand-in has held back."""
        events = [each for each in self.hub.held if each.event == "pull_request"]
        self.hub.held.clear()
        return events

    def deliver(self, event):
        status = self.hub.deliver(event)
        assert status == 202, f"a delivery was answered with {status}"

    def drain(self, *, retries=False):
        """Waits until no job is due, or soon will be. None may fail, unless it `retries`."""
        while True:
            with self.database.read() as session:
                due, error = session.execute(
                    select(func.count(), func.max(Job.error)).where(Job.due_at < time.time() + 5)
                ).one()
            assert retries or not error, error
            assert all(process.running for process in self.server.processes), self.server.logs[-3000:]
            if not due:
                return
            time.sleep(min(1, 0.02 + due / 500))

    def require_passed(self, pulls):
        for pull in pulls:
            assert (pull.check().conclusion, len(pull.comments)) == ("success", 1), pull.check()


@contextmanager
def busy_server(count):
    with TimedStandIn() as hub, Postgres() as postgres, Redis() as redis:
        hub.echo, hub.delivery_mode = False, "hold"
        files = {POLICY: GATING}
        for name in CHECKS:
            files |= ci_check(name, f"when: {{paths: ['src/{name}/**', 'shared/*.py']}}")
        repository = hub.install("acme").create_repository("app", files=files)
        with Deployment(hub, workers=2, DATABASE_URL=postgres.url, REDIS_URL=redis.url, **NO_SURVEY) as server:
            factory_id = server.run("admin factory create main --org acme")["appId"]
            server.run("admin repo link acme/app --factory main")
            server.run("admin repo summaries acme/app on")
            busy = Busy(hub, server, Runtime(Settings.from_environment(server.environment)).database, [])
            busy.drain()
            for n in range(count):
                changed = {f"src/{CHECKS[n % len(CHECKS)]}/{name}.py": str(n) for name in "abc"}
                busy.pulls.append(repository.open_pull(changed, head=None))
            _put_on_items(busy.database, factory_id, repository.id, [pull.number for pull in busy.pulls])
            yield busy


def _put_on_items(database, factory_id, repository_id, numbers):
    with database.write() as transaction:
        for number in numbers:
            item = new_item(factory_id, repository_id, number)
            item.links.append(Link(repository_id=repository_id, number=number, via="declared", linked_by="user:bench"))
            transaction.add(item)
        transaction.flush()
        for number in numbers:
            fields = {"item_id": f"item{number}", "source": "ci", "recorded_by": "key:ci", "passed": True}
            transaction.add_all(Result(name=name, **fields) for name in CHECKS)
