"""An item's pull requests."""

from contextlib import suppress

from outerlayer.github.errors import NotFound, RateLimited, Unavailable
from outerlayer.refusal import Refusal
from outerlayer.store.tables import PullRequest
from outerlayer.work import links
from outerlayer.work.callers import Permission
from outerlayer.work.catalog import client_for, linked_repository
from outerlayer.work.items import find_item
from outerlayer.work.views import View
from webhook.api.routing import Call, Input, Label, Number, route


class PullName(Input):
    repository: Label
    number: Number


class Declaration(View):
    item: int
    title: str
    repository: str
    number: int
    changed: bool


@route("POST", "/work/{number}/pull-requests", Permission.ADD_WORK)
def declare_pull(call: Call, number: int, body: PullName) -> Declaration:
    """Declare that a pull request belongs to the item that the calling session is on."""
    with call.runtime.database.read() as session:
        find_item(session, call.caller, number)
        repository = linked_repository(session, call.caller.factory_id, body.repository)
        known = session.get(PullRequest, (repository.id, body.number))
    # This is to catch a typo. An outage at GitHub is no reason to lose the declaration.
    with suppress(Unavailable, RateLimited):
        try:
            if known is None:
                client_for(call.runtime, repository).pull(body.number)
        except NotFound:
            message = f"{repository.full_name} has no pull request {body.number}. Check the number and --repo."
            raise Refusal("pull_request_not_found", message, 404) from None
    with call.changing(number) as item:
        changed = links.declare_pull(item, call.caller, repository, body.number)
        return Declaration(
            item=number, title=item.title, repository=repository.full_name, number=body.number, changed=changed
        )
