"""Adding and reading work items."""

from typing import Annotated

from pydantic import Field
from sqlalchemy import select

from outerlayer.refusal import Refusal, invalid_request
from outerlayer.store.tables import Item
from outerlayer.work import items
from outerlayer.work.callers import Permission
from outerlayer.work.catalog import linked_repository
from outerlayer.work.issues import IssueUnreadable, github_issue_key, read_github_issue
from outerlayer.work.status import item_status
from outerlayer.work.views import ItemStatus, ItemSummary
from webhook.api.routing import Call, Input, Label, Number, route


class IssueName(Input):
    issue: Number
    repository: Label


class BuildBody(IssueName):
    local: bool = False
    note: Annotated[str, Field(max_length=2000)] | None = None


class Added(ItemSummary):
    requested_by: str
    launch_command: str | None


@route("POST", "/work", Permission.ADD_WORK)
def add_work(call: Call, body: BuildBody) -> Added:
    """Put an issue on Work."""
    if not body.local:
        raise invalid_request("Pass --local.")
    with call.runtime.database.read() as session:
        repository = linked_repository(session, call.caller.factory_id, body.repository)
    try:
        found = read_github_issue(call.runtime, repository, body.issue)
    except IssueUnreadable as error:
        raise Refusal(f"issue_{error.status}", str(error), 404) from None
    with call.runtime.database.write() as transaction:
        key = github_issue_key(repository.id, body.issue)
        item = items.item_for_issue(transaction, call.caller, "github", key, found, repository.id)
        items.add_to_work(item, call.caller, body.note)
        launch = f"OUTERLAYER_WORK={item.number} claude"
        return Added(**vars(call.summary(item)), requested_by=call.caller.actor, launch_command=launch)


@route("GET", "/work/lookup", Permission.VIEW)
def look_up_item(call: Call, query: IssueName) -> ItemSummary:
    """Find the live item of an issue."""
    with call.runtime.database.read() as session:
        repository = linked_repository(session, call.caller.factory_id, query.repository)
        live = select(Item).where(items.visible_to(call.caller), Item.removed_at.is_(None))
        item = session.scalar(live.filter_by(tracker="github", issue_key=github_issue_key(repository.id, query.issue)))
        if item is None:
            message = f"There is no live item for {query.repository}#{query.issue}. Check --issue and --repo."
            raise Refusal("work_item_not_found", message, 404)
        return call.summary(item)


@route("GET", "/work/{number}", Permission.VIEW)
def get_item(call: Call, number: int) -> ItemStatus:
    """Read all about one item."""
    with call.runtime.database.read() as session:
        return item_status(session, items.find_item(session, call.caller, number), call.public_url)
