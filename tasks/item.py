"""Notice what time alone has done to an item: a claim that expired, or a worker that fell silent."""

from datetime import datetime

from outerlayer.runtime import Runtime
from outerlayer.store.leases import Lease
from outerlayer.work.claims import close_expired_claim
from outerlayer.work.items import lock_item
from outerlayer.work.standing import copy_standing


def run(_runtime: Runtime, lease: Lease, parts: list[str]) -> datetime | None:
    with lease.transaction() as transaction:
        item = lock_item(transaction, parts[0])
        close_expired_claim(item)
        return copy_standing(item).stale_at
