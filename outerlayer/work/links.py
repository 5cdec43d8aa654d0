"""Which pull requests belong to which items."""

from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from outerlayer import clock
from outerlayer.refusal import Refusal
from outerlayer.store.database import Transaction
from outerlayer.store.marks import JobKind, Mark
from outerlayer.store.tables import Item, ItemSession, Link, Repository
from outerlayer.work.callers import Caller
from outerlayer.work.items import require_live
from outerlayer.work.sessions import link_session
from outerlayer.work.standing import touch


def items_on(session: Session, repository: Repository, number: int) -> list[Item]:
    """Removed items too. One of a factory that the repository has since left does not count."""
    linked = (
        select(Item)
        .join(Link)
        .where(Link.repository_id == repository.id, Link.number == number, Link.withdrawn_at.is_(None))
    )
    return list(session.scalars(linked.where(Item.factory_id == repository.factory_id).order_by(Item.number)))


def find_link(item: Item, repository_id: int, number: int) -> Link | None:
    return next((each for each in item.links if (each.repository_id, each.number) == (repository_id, number)), None)


def link_pull(item: Item, repository_id: int, number: int, via: Literal["declared", "app", "branch"], by: str) -> bool:
    """Returns whether the link is new. The caller touches the item."""
    link = find_link(item, repository_id, number)
    if link and not link.withdrawn_at:
        return False
    if link:
        link.withdrawn_at, link.via, link.linked_by = None, via, by
    else:
        link = Link(repository_id=repository_id, number=number, via=via, linked_by=by)
        item.links.append(link)
        Transaction.of(item).flush()
        Transaction.of(item).refresh(link)
    return True


def declare_pull(item: Item, caller: Caller, repository: Repository, number: int) -> bool:
    session_id = caller.require_session()
    on_items = select(Item.number).join(ItemSession).where(Item.factory_id == item.factory_id)
    numbers = Transaction.of(item).scalars(on_items.where(ItemSession.session_id == session_id)).all()
    if numbers and item.number not in numbers:
        message = (
            f"Session {session_id} is on item {', '.join(map(str, sorted(numbers)))}, not on item {item.number}. "
            "Pass --session-id for the right session."
        )
        raise Refusal("session_not_on_item", message)
    link_session(require_live(item), caller, session_id)
    created = link_pull(item, repository.id, number, "declared", caller.actor)
    if created:
        touch(item)
    return created


def withdraw_declaration(item: Item, repository: Repository, number: int) -> None:
    link = find_link(item, repository.id, number)
    if link is None or link.withdrawn_at or link.via != "declared":
        message = (
            f"Item {item.number} has no declaration of {repository.full_name}#{number}. See `outerlayer work status`."
        )
        raise Refusal("declaration_not_found", message, 404)
    link.withdrawn_at = clock.now()
    Transaction.of(item).mark(Mark(JobKind.PULL.key(repository.id, number)))
    touch(item)
