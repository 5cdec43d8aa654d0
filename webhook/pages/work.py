"""The list of factories, and a factory's Work page."""

from typing import get_args

from flask import redirect, request
from sqlalchemy import func, select
from werkzeug import Response

from outerlayer import clock
from outerlayer.store.tables import Factory, Item
from outerlayer.work.issues import issue_reference
from outerlayer.work.listing import list_items
from outerlayer.work.standing import Section, Stage, standing_of
from webhook.context import runtime
from webhook.pages.base import FACTORY, enter, pages, render, require_visitor

SECTION_TITLES: dict[Section, str] = {"attention": "Needs attention", "flowing": "Moving", "waiting": "Waiting"}
PAGE_LENGTH = 20


@pages.get("/")
def home() -> Response:
    visitor = require_visitor()
    with runtime().database.read() as session:
        factories = session.scalars(select(Factory).order_by(Factory.name)).all()
    if visitor.operator and not factories:
        return redirect("/setup")
    roles = [(factory, visitor.member_of(factory.id).role) for factory in factories]
    return render("home.html", factories=[(factory, role) for factory, role in roles if role])


@pages.get(FACTORY)
def factory_home(org: str, factory: str) -> Response:
    return redirect(f"{enter(org, factory).path}/work")


@pages.get(f"{FACTORY}/work")
def work(org: str, factory: str) -> Response:
    access, now = enter(org, factory), clock.now()
    stage = request.args.get("stage") if request.args.get("stage") in get_args(Stage) else None
    only = request.args.get("section") if request.args.get("section") in SECTION_TITLES else None
    before = min(request.args.get("before", 0, int), 2**31) if only else None
    with runtime().database.read() as session:
        repositories = session.get_one(Factory, access.factory.id).repositories
        chosen = next((each for each in repositories if each.full_name == request.args.get("repository")), None)
        filters = {"stage": stage, "repository_id": chosen.id if chosen else None}
        counting = select(Item.section, func.count()).filter_by(factory_id=access.factory.id, listed=True)
        counting = counting.filter_by(**{name: value for name, value in filters.items() if value})
        counts = {row[0]: row[1] for row in session.execute(counting.group_by(Item.section))}
        sections = []
        for section in (each for each in SECTION_TITLES if only in (None, each)):
            page = list_items(
                session,
                access.caller,
                repository_id=chosen.id if chosen else None,
                before=before if before and before > 0 else None,
                limit=PAGE_LENGTH * (3 if only else 1),
                stage=stage,
                section=section,
            )
            rows = [(item, standing_of(item, now), issue_reference(item)) for item in page.items]
            sections.append((section, SECTION_TITLES[section], counts.get(section, 0), rows, page.before))
        return render(
            "work.html",
            sections=sections,
            repositories=repositories,
            stages=get_args(Stage),
            filters={"repository": chosen.full_name if chosen else None, "stage": stage},
            only=only,
        )
