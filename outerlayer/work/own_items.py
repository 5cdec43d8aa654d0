"""Under `pull_requests: all`, a pull request that is on no item gets one of its own."""

from sqlalchemy import delete, select

from outerlayer import clock
from outerlayer.store.database import Transaction
from outerlayer.store.tables import Factory, Item, PullRequest, Result
from outerlayer.work.issues import github_issue_key
from outerlayer.work.items import lock_item, new_item
from outerlayer.work.links import find_link, item_ids_on, link_pull
from outerlayer.work.standing import touch
from outerlayer.work.threads import latest_verdict


def counts_own_item(items: list[Item], enforced: bool) -> bool:
    """It steps aside for a real item, unless that would be a way round a person's request for changes."""
    own = next((item for item in items if item.tracker == "pull"), None)
    verdict = latest_verdict(own) if own else None
    on_a_real_item = any(item is not own and not item.removed_at for item in items)
    return enforced and (not on_a_real_item or (verdict is not None and verdict.action == "fail"))


def settle_own_item(transaction: Transaction, pull: PullRequest, factory_id: str, enforced: bool, job_key: str) -> None:
    factory = transaction.get_one(Factory, factory_id, with_for_update={"key_share": True})
    items = [lock_item(transaction, each) for each in sorted(item_ids_on(transaction, pull.repository_id, pull.number))]
    key = github_issue_key(pull.repository_id, pull.number)
    own = transaction.scalar(select(Item).filter_by(factory_id=factory_id, tracker="pull", issue_key=key))
    if counts_own_item(items, enforced):
        own = own or new_item(transaction, factory, "pull", key, pull.title)
        # With no issue to wait for, it is finished when its pull request is.
        own.repository_id, own.issue_open = pull.repository_id, False
        transaction.flush()
        link_pull(own, pull.repository_id, pull.number, "own", "app")
        touch(own, except_key=job_key)
    elif own and own in items and (link := find_link(own, pull.repository_id, pull.number)):
        link.withdrawn_at = clock.now()
        touch(own)
        for item in (item for item in items if item is not own and not item.removed_at):
            _hand_over_results(transaction, own, item)
            touch(item, except_key=job_key)
        # Should the own item count again, a pass left on it would hide any fail recorded in between.
        transaction.execute(delete(Result).filter_by(item_id=own.id, passed=True))


def _hand_over_results(transaction: Transaction, own: Item, item: Item) -> None:
    """What CI recorded before the pull request was declared is still about that pull request."""
    copied = [column.key for column in Result.__table__.columns if column.key not in ("id", "item_id")]
    for result in transaction.scalars(select(Result).filter_by(item_id=own.id).order_by(Result.id)).all():
        transaction.add(Result(item_id=item.id, **{name: getattr(result, name) for name in copied}))
