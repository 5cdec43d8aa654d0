"""Copy an item's issue again."""

from outerlayer.runtime import Runtime
from outerlayer.store.leases import Lease
from outerlayer.store.tables import Item
from outerlayer.work.issues import IssueUnreadable, read_github_issue, save_issue
from outerlayer.work.items import lock_item
from outerlayer.work.standing import touch


def run(runtime: Runtime, lease: Lease, parts: list[str]) -> None:
    with runtime.database.read() as session:
        item = session.get_one(Item, parts[0])
        repository = item.repository
    if repository is None or not repository.reachable:
        return
    try:
        found = read_github_issue(runtime, repository, int(item.issue_key.partition("#")[2]))
    except IssueUnreadable as error:
        with lease.transaction() as transaction:
            item = lock_item(transaction, item.id)
            if item.issue and item.issue.sync_status != error.status:
                item.issue.sync_status = error.status
                touch(item)
        return
    with lease.transaction() as transaction:
        item = lock_item(transaction, item.id)
        if save_issue(item, found):
            touch(item)
