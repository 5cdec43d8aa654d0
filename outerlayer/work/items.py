"""Finding items, and putting issues on Work."""

import re
import unicodedata

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from outerlayer.refusal import Refusal
from outerlayer.store.database import Transaction
from outerlayer.store.marks import JobKind, Mark
from outerlayer.store.tables import Addition, BuildRequest, Factory, Item, Repository
from outerlayer.store.tables.items import Origin, Tracker
from outerlayer.work.callers import Caller
from outerlayer.work.issues import FoundIssue, save_issue
from outerlayer.work.standing import touch

BRANCH_PREFIX = "outerlayer/"


def visible_to(caller: Caller) -> ColumnElement[bool]:
    return Item.id == caller.item_id if caller.item_id else Item.factory_id == caller.factory_id


def find_item(session: Session, caller: Caller, number: int) -> Item:
    """In a transaction this also locks the item: everything that changes one takes turns here."""
    query = select(Item).where(visible_to(caller), Item.number == number)
    if item := session.scalar(query.with_for_update(key_share=True) if isinstance(session, Transaction) else query):
        return item
    message = f"This factory has no item {number}. Check the number, or add the issue with `outerlayer work build`."
    raise Refusal("work_item_not_found", message, 404)


def lock_item(transaction: Transaction, item_id: str) -> Item:
    return transaction.get_one(Item, item_id, with_for_update={"key_share": True}, populate_existing=True)


def require_live(item: Item) -> Item:
    if item.removed_at:
        message = f"Item {item.number} was removed from Work. Add its issue again with `outerlayer work build`."
        raise Refusal("work_item_withdrawn", message)
    return item


def item_url(public_url: str, item: Item) -> str:
    return f"{public_url}/orgs/{item.factory.org}/factories/{item.factory.name}/work/{item.id}"


def primary_repository(item: Item) -> Repository | None:
    """A tracker's issue that came with no repository is built in the factory's first."""
    linked = item.factory.repositories
    return item.repository if item.repository in linked else next(iter(linked), None)


def item_for_issue(
    transaction: Transaction, caller: Caller, tracker: Tracker, key: str, issue: FoundIssue, repository_id: int | None
) -> Item:
    """The issue's item, which is made when there is none."""
    factory = transaction.get_one(Factory, caller.factory_id, with_for_update={"key_share": True})
    existing = transaction.scalar(select(Item.id).filter_by(factory_id=factory.id, tracker=tracker, issue_key=key))
    item = lock_item(transaction, existing) if existing else new_item(transaction, factory, tracker, key, issue.title)
    item.repository_id = repository_id or item.repository_id
    save_issue(item, issue)
    transaction.flush()
    # An edit made since the issue was read found no item to mark.
    transaction.mark(Mark(JobKind.ISSUE.key(item.id), background=True))
    return item


def new_item(transaction: Transaction, factory: Factory, tracker: Origin, key: str, title: str) -> Item:
    """The factory must be locked."""
    factory.last_item_number += 1
    number = factory.last_item_number
    branch = f"{BRANCH_PREFIX}{number}-{_slug(title)}"
    item = Item(factory=factory, number=number, tracker=tracker, issue_key=key, title=title, branch=branch)
    transaction.add(item)
    return item


def add_to_work(item: Item, caller: Caller, note: str | None) -> None:
    if not any(each.added_by == caller.actor and not each.withdrawn_at for each in item.additions):
        item.additions.append(Addition(added_by=caller.actor, session_id=caller.session_id, note=note))
    item.removed_at = None
    touch(item)


def request_build(item: Item, caller: Caller, note: str | None, instructions: str | None) -> BuildRequest:
    if item.tracker == "pull":
        raise Refusal("item_has_no_issue", f"Item {item.number} is a pull request's own. Build an issue, with --issue.")
    request = BuildRequest(
        requested_by=caller.actor,
        note=note,
        instructions=instructions,
        issue_title=item.title,
        issue_body=item.issue.body if item.issue else "",
    )
    item.requests.append(request)
    add_to_work(item, caller, note)
    return request


def requested_issue(item: Item, request: BuildRequest | None) -> tuple[str, str]:
    """The title and the body that an agent is given. An amend that no request started takes the last request's."""
    if request := request or next(reversed(item.requests), None):
        return request.issue_title, request.issue_body
    return item.title, item.issue.body if item.issue else ""


def _slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:48].rstrip("-") or "work"
