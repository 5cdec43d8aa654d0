"""Runs one job under its lease, and decides what happens after it."""

import logging
import random
from collections.abc import Callable
from datetime import datetime
from typing import TypeAlias

from sqlalchemy.exc import SQLAlchemyError

from outerlayer import clock, logs
from outerlayer.github.errors import GitHubError, RateLimited
from outerlayer.refusal import Refusal
from outerlayer.runtime import Runtime
from outerlayer.store.leases import Lease, LeaseLost

log = logging.getLogger(__name__)

Handler: TypeAlias = Callable[[Runtime, Lease, list[str]], datetime | None]
"""Takes the parts of the job's key, and returns when the job is next due of its own accord."""

MAX_BACKOFF = 15 * 60


def execute(runtime: Runtime, key: str, handler: Handler, *, settle: bool = True) -> Lease | None:
    """Returns the lease that the job ran under, or None when it was not due or someone else holds it."""
    lease = Lease.acquire(runtime.database, key, runtime.settings.outerlayer_lease_seconds)
    if lease is None:
        return None
    with logs.about(job=key, delivery=lease.delivery_id):
        try:
            try:
                next_due = handler(runtime, lease, key.split(":")[1:])
            except LeaseLost:
                raise
            except Exception as error:
                _postpone(runtime, lease, error)
            else:
                lease.finish(next_due, runtime.settings.outerlayer_settle_seconds if settle else 0)
        except LeaseLost:
            log.warning("the lease was lost, so the job will read GitHub again")
            lease.cast_doubt()
    return lease


def _postpone(runtime: Runtime, lease: Lease, error: Exception) -> None:
    if isinstance(error, RateLimited):
        log.info("rate limited for %.0f s", error.until - clock.timestamp())
        lease.postpone(error.until, str(error), failed=False)
        return
    expected = isinstance(error, GitHubError | Refusal)
    # A driver's own message can quote a row, or the database's address.
    reason = str(error) if expected else f"{type(error).__name__}; see the worker's log"
    backoff = runtime.settings.outerlayer_retry_seconds * 2 ** min(lease.failures, 20)
    wait = min(backoff, MAX_BACKOFF) * random.uniform(0.75, 1)
    log.warning("failed, next try in %.1f s: %s", wait, reason, exc_info=not expected and not _is_outage(error))
    lease.postpone(clock.timestamp() + wait, reason, failed=True)


def _is_outage(error: Exception) -> bool:
    return isinstance(error, SQLAlchemyError) and getattr(error, "connection_invalidated", False)
