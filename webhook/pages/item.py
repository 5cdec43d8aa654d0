"""An item's page, where the check's Details link lands. Viewing it writes nothing to GitHub."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import request
from sqlalchemy import select
from sqlalchemy.orm import Session
from werkzeug import Response

from outerlayer import clock
from outerlayer.refusal import invalid_request
from outerlayer.store.tables import Evaluation, Item
from outerlayer.store.tables.evidence import CommentAction
from outerlayer.work import host_claims, items, review
from outerlayer.work.actors import name_of
from outerlayer.work.assess import Assessor
from outerlayer.work.build_requests import request_build
from outerlayer.work.callers import Permission
from outerlayer.work.facts import current_artifacts, sessions_on
from outerlayer.work.overrides import MAX_REASON, override_gate
from outerlayer.work.standing import standing_of
from outerlayer.work.threads import threads_of
from webhook.context import runtime
from webhook.pages.base import FACTORY, Access, enter, field, not_found, pages, render, submit
from webhook.pages.ci_status import ci_statuses

ITEM = f"{FACTORY}/work/<item_id>"
HISTORY_LENGTH = 20
_ACTIONS: dict[str, tuple[CommentAction, str]] = {
    "note": ("note", "Comment posted."),
    "pass": ("pass", "Approved."),
    "fail": ("fail", "Changes requested."),
}


@pages.get(ITEM)
def item_page(org: str, factory: str, item_id: str) -> Response:
    return _show(enter(org, factory), item_id)


@pages.post(f"{ITEM}/review")
def post_review(org: str, factory: str, item_id: str) -> Response:
    access = enter(org, factory)

    def post() -> str:
        action, done = _ACTIONS.get(field("action"), _ACTIONS["note"])
        body, criterion = field("body", 10_000), field("criterion") or None
        if not body and action != "pass":
            raise invalid_request("Say what should change." if action == "fail" else "Write the comment first.")
        review.check_comment(access.caller, action, body, criterion, None)
        if action == "pass":
            with runtime().database.read() as session:
                number = find(session, access, item_id).number
            review.require_heads_unmoved(runtime(), access.caller, number)
        with _changing(access, item_id, Permission.TAKE_PART) as item:
            heads = list(filter(None, request.form.getlist("head")))
            review.post_comment(item, access.caller, action, body, criterion=criterion, seen_heads=heads)
        return done

    return submit(post, then=f"{access.path}/work/{item_id}", page=lambda: _show(access, item_id))


@pages.post(f"{ITEM}/stop")
def stop_build(org: str, factory: str, item_id: str) -> Response:
    access = enter(org, factory)

    def stop() -> str:
        with _changing(access, item_id, Permission.UPDATE_WORK) as item:
            host_claims.request_stop(item, access.caller, field("note", 500) or None)
        return "The runner will stop at its next heartbeat."

    return submit(stop, then=f"{access.path}/work/{item_id}", page=lambda: _show(access, item_id))


@pages.post(f"{ITEM}/build")
def rerun_on_a_host(org: str, factory: str, item_id: str) -> Response:
    access = enter(org, factory)

    def build() -> str:
        with _changing(access, item_id, Permission.ADD_WORK) as item:
            instructions = field("instructions", 2000) or None
            request_build(items.require_live(item), access.caller, None, instructions, authority=item.authority)
        return "Build requested. A runner takes it when it has a free slot."

    return submit(build, then=f"{access.path}/work/{item_id}", page=lambda: _show(access, item_id))


@pages.post(f"{ITEM}/override")
def override_pull(org: str, factory: str, item_id: str) -> Response:
    access = enter(org, factory)

    def override() -> str:
        number = min(request.form.get("number", 0, int), 2**31)
        override_gate(runtime(), access.caller, field("repository"), number, field("reason", MAX_REASON), field("head"))
        return "The gate is overridden for that commit."

    return submit(override, then=f"{access.path}/work/{item_id}", page=lambda: _show(access, item_id))


@pages.get(f"{ITEM}/attempts/<claim_id>")
def attempt_log(org: str, factory: str, item_id: str, claim_id: str) -> Response:
    access = enter(org, factory)
    with runtime().database.read() as session:
        item = find(session, access, item_id)
        return render("log.html", item=item, attempt=host_claims.attempt_with_log(item, claim_id))


def find(session: Session, access: Access, item_id: str) -> Item:
    return session.scalar(select(Item).filter_by(id=item_id, factory_id=access.factory.id)) or not_found()


@contextmanager
def _changing(access: Access, item_id: str, permission: Permission) -> Iterator[Item]:
    access.caller.require(permission)
    with runtime().database.write() as transaction:
        yield items.lock_item(transaction, find(transaction, access, item_id).id)


def _show(access: Access, item_id: str) -> Response:
    with runtime().database.read() as session:
        open_pulls = [(pull.repository, pull.head_sha) for pull in find(session, access, item_id).open_pulls]
    ci = ci_statuses(runtime(), open_pulls)

    with runtime().database.read() as session:
        item = find(session, access, item_id)
        assessor = Assessor(session, runtime().settings.public_url)
        gate, facts = assessor.item_gate(item), assessor.facts(item)
        pulls = [pull for pull in item.pulls if pull.repository.factory_id == item.factory_id]
        history = select(Evaluation).filter_by(item_id=item.id).order_by(Evaluation.id.desc()).limit(HISTORY_LENGTH)
        judged = {each.id: each for result in facts.results for each in result.items or ()}
        return render(
            "item.html",
            item=item,
            standing=standing_of(item, clock.now()),
            gate=gate,
            facts=facts,
            pulls=[(pull, assessor.report(pull).gate, ci.get(pull.head_sha)) for pull in pulls],
            judged=judged,
            why_not_approvable=review.why_not_approvable(gate) if gate else "Nothing is evaluated yet.",
            artifacts=current_artifacts(session, item),
            sessions=sessions_on(session, item),
            threads=threads_of(item),
            history=session.scalars(history).all(),
            who=lambda actor: name_of(session, actor),
            Permission=Permission,
        )
