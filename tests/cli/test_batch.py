from datetime import datetime, timedelta
from pathlib import Path

import pytest
from sqlalchemy import update

from outerlayer import clock
from outerlayer.store.tables import Batch
from tests.support.builds import Build
from tests.support.world import GATING, POLICY


@pytest.fixture
def app(world):
    return world.repository(files={POLICY: GATING.replace("missing: off", "missing: off, replace: anyone")})


def record_criteria(world, item, text, **who):
    Path("criteria.yaml").write_text(f"- {{ id: AC-1, text: {text} }}")
    world.ok(f"emit criteria criteria.yaml --item {item}", **who)


def queue(world):
    return [each["number"] for each in world.api("GET", "/queue", "runner").json()["items"]]


def test_bad_input_is_refused_with_a_code_and_stores_nothing(world, app):
    web = world.repository("web")
    for repository in (app, app, web):
        world.item(repository)
    fresh = app.open_issue("Not on Work").number
    cases = {
        "--item 1 --item 9": "work_item_not_found",
        "--item 1 --item 2 --wait-for 2:9": "work_item_not_found",
        "--item 1 --item 2 --wait-for 2:1 --wait-for 1:2": "dependency_cycle",
        "--item 1 --wait-for 1:1": "dependency_cycle",
        "--item 1 --item 1": "invalid_request",
        "--item 1 --item 3": "batch_spans_repositories",
        "--item 1 --expires 2020-01-01T08:00": "invalid_expiry",
        "--item 1 --expires 31d": "invalid_expiry",
        "--item 1 --expires tomorrow": "invalid_usage",
        "--item 1 --expires 25:00": "invalid_usage",
        "--item 1 --item 2 --wait-for 2": "invalid_usage",
        "--item 1 --issue 1": "invalid_usage",
        f"--issue {fresh} --repo acme/app --expires=-1h": "invalid_expiry",
        f"--issue {fresh} --issue 99 --repo acme/app": "issue_not_found",
        " ".join(f"--item {n}" for n in range(1, 52)): "invalid_request",
    }
    assert {flags: world.refused(f"batch prepare --expires 1h {flags}") for flags in cases} == cases
    assert world.refused("batch prepare --item 1 --expires 1h", "agent") == "batch_needs_person"
    assert (world.ok("batch list")["batches"], len(world.ok("work list")["items"])) == ([], 3)


@pytest.mark.parametrize("hours", [-2, 2])
def test_an_expiry_by_the_clock_is_its_next_occurrence(world, hours):
    moment = (clock.now() + timedelta(hours=hours)).astimezone().replace(second=0, microsecond=0, tzinfo=None)
    batch = world.ok(f"batch prepare --item {world.item(world.repository())} --expires {moment:%H:%M}")
    assert datetime.fromisoformat(batch["expiresAt"]) == (moment + timedelta(days=hours < 0)).astimezone()


def test_nothing_is_built_before_the_run_and_then_in_the_approved_order_and_repository(make_world, database_url):
    world = make_world(DATABASE_URL=database_url)
    app, _ = world.repository(), world.repository("web")
    for _ in range(3):
        world.item(app)
    world.ok("batch prepare --item 3 --item 1 --item 2 --expires 1h --instructions Briefly")
    assert queue(world) == []
    assert world.refused("batch prepare --item 1 --expires 1h") == "item_in_batch"
    assert world.ok("batch validate 1")["state"] == "valid"
    assert world.ok("batch run 1")["requested"] == queue(world) == [3, 1, 2]
    claim = Build(world, 3).claim
    assert ([each["repository"] for each in claim["repositories"]], claim["request"]["instructions"]) == (
        ["acme/app"],
        "Briefly",
    )
    assert world.ok("batch run 1")["requested"] == []
    assert world.refused("work build --item 1", "agent") == "batch_needs_person"

    assert world.ok("batch cancel 1")["state"] == "cancelled"
    assert (queue(world), world.refused("batch run 1"), world.refused("batch close 1")) == (
        [],
        *["batch_cancelled"] * 2,
    )
    assert world.ok("batch prepare --item 1 --expires 1h")["number"] == 2


CHANGES = {
    "the issue of item 1 was edited": lambda world, app: app.issues[1].edit(title="Another thing"),
    "the criteria of item 1 changed": lambda world, app: record_criteria(world, 1, "More", who="agent"),
    "the criteria of item 2 changed": lambda world, app: record_criteria(world, 2, "New"),
    "item 2 was removed from Work": lambda world, app: world.ok("work remove --item 2 --reason no"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_voids_the_whole_batch(world, app, change):
    for _ in range(3):
        world.item(app)
    record_criteria(world, 1, "It works")
    world.ok("batch prepare --item 1 --item 2 --item 3 --expires 1h")
    world.ok("batch run 1")
    CHANGES[change](world, app)
    world.settle()
    assert (queue(world), world.refused("work claim --item 3 --kind implement", "runner")) == ([], "work_item_blocked")
    assert world.ok("work status --item 3")["reason"] == f"Batch 1 is void: {change}"


def test_validating_finds_an_edit_whose_event_was_lost_and_undoing_it_restores_nothing(world, app):
    world.ok(f"batch prepare --item {world.item(app, body='As approved')} --expires 1h")
    world.settle()
    world.hub.app.webhook_url = None
    for body in ("Widened", "As approved"):
        app.issues[1].edit(body=body)
        assert world.refused("batch validate 1") == "batch_changed"


def test_terms_that_were_changed_in_the_database_do_not_run(world, app):
    world.ok(f"batch prepare --item {world.item(app)} --expires 1h --authority none")
    with world.runtime.database.write() as transaction:
        transaction.execute(update(Batch).values(authority="pr"))
    assert "no longer match its digest" in world.run("batch run 1").err


def test_a_pull_request_that_was_asked_for_before_the_expiry_is_not_opened_after_it(world, app):
    world.ok(f"batch prepare --item {world.item(app)} --expires 1m")
    world.ok("batch run 1")
    build = Build(world, 1)
    build.push(app, {"a.py": "x"})
    opening = world.api("POST", "/work/1/openings", key=build.key, json={"title": "Add it"}).json()
    world.advance(61)
    assert world.api("GET", f"/work/1/openings/{opening['id']}").json()["error"]["code"] == "batch_expired"


@pytest.mark.parametrize(("target", "steps"), [("built", 1), ("review", 2), ("approved", 3), ("merged", 4)])
def test_closing_needs_the_target_and_works_after_the_expiry(world, app, target, steps):
    world.ok(f"batch prepare --item {world.item(app)} --expires 1h --target {target}")
    world.ok("batch run 1")
    build = Build(world, 1)
    record_criteria(world, 1, "Drafted by the build", key=build.key)
    assert world.ok("batch validate 1")["state"] == "valid"
    way = [
        build.release,
        lambda: world.pull_on_item(app, item=1),
        lambda: world.ok("work comment --item 1 --pass"),
        lambda: app.pulls[2].merge(),
    ]
    for step in way[:steps]:
        assert world.refused("batch close 1") == "batch_incomplete"
        step()
        world.advance(3600)
    closed = world.ok("batch close 1")
    assert closed["state"] == "closed"
    world.ok("work build --item 1")
    Build(world, 1, "amend" if steps in (2, 3) else "implement").release("failed")
    assert world.ok("batch status 1") == closed
