"""Every few minutes, look for whatever happened unheard. With `rerun`, also read back all that was written."""

from datetime import datetime, timedelta
from itertools import islice

from sqlalchemy import select

from outerlayer import clock
from outerlayer.runtime import Runtime
from outerlayer.store.leases import Lease
from outerlayer.store.marks import JobKind, Mark
from outerlayer.store.tables import Installation, Repository

_MARKS_A_TRANSACTION = 200


def run(runtime: Runtime, lease: Lease, _parts: list[str]) -> datetime:
    next_due = clock.now() + timedelta(seconds=runtime.settings.outerlayer_resync_seconds)
    if runtime.credentials is None:
        return next_due
    installations = {each.id for each in runtime.github.installations()}
    with runtime.database.read() as session:
        installations |= set(session.scalars(select(Installation.id)))
        linked = session.scalars(select(Repository.id).where(Repository.factory_id.is_not(None))).all()

    # Each is a job of its own, so one that fails, or a suspended installation, holds up no other.
    marks = iter(
        [
            Mark(JobKind.REDELIVERY.key(), background=True),
            *(Mark(JobKind.INSTALLATION.key(each), background=True) for each in installations),
            *(Mark(JobKind.SURVEY.key(each), background=True, rerun=lease.rerun) for each in linked),
        ]
    )
    while batch := list(islice(marks, _MARKS_A_TRANSACTION)):
        with lease.transaction() as transaction:
            for mark in batch:
                transaction.mark(mark)
    return next_due
