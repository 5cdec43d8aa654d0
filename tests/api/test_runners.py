"""The parts of the protocol that the command line's `claim` does not show."""

from tests.support.builds import Build, requested_item
from tests.support.world import GATING, POLICY, ci_check, shown

FIRST, SECOND = "1" * 32, "2" * 32


def post(world, path, **body):
    answer = world.api("POST", f"/work/1/claim{path}", "runner", json=body).json()
    return answer["error"]["code"] if "error" in answer else answer


def test_two_runners_that_share_a_key_never_hold_one_claim(world):
    requested_item(world, world.repository())
    assert post(world, "", kind="implement", attempt=FIRST, seconds=10)["id"] == FIRST
    assert post(world, "", kind="implement", attempt=SECOND) == "work_item_claimed"
    assert post(world, "", kind="implement", attempt=FIRST, seconds=10)["id"] == FIRST

    world.advance(11)
    world.ok("work build --item 1")
    assert post(world, "", kind="implement", attempt=FIRST) == "claim_expired"
    assert post(world, "", kind="implement", attempt=SECOND)["id"] == SECOND
    assert post(world, "/renew", attempt=FIRST) == "claim_expired"
    assert post(world, "/release", attempt=FIRST, outcome="ok", log="late")["outcome"] == "lease_lost"
    assert world.ok("work status --item 1")["claim"]["id"] == SECOND


def test_the_queue_is_in_the_order_of_the_requests(world):
    app = world.repository()
    local = world.item(app)
    second, third = requested_item(world, app), requested_item(world, app)
    world.ok(f"work build --item {local}")
    Build(world, third)
    assert [each["number"] for each in world.api("GET", "/queue", "runner").json()["items"]] == [second, local]


def test_a_live_runner_with_a_silent_agent_is_stuck(world):
    Build(world, requested_item(world, world.repository()))
    for silence, group in ((590, "moving"), (601, "stuck"), (0, "moving")):
        post(world, "/renew", silentSeconds=silence)
        assert world.ok("work status --item 1")["group"] == group


def test_the_outlook_waits_for_the_pushed_commit_and_for_ci_to_answer_its_earlier_fail(world):
    app = world.repository(files={POLICY: "criteria: { missing: off }", **ci_check("e2e")})
    first = Build(world, requested_item(world, app))
    first.push(app, {"a.py": "1"})
    first.open_pr()
    world.ok("emit e2e --item 1 --result fail", "ci")
    assert post(world, "/outlook", pushed={"acme/app": app.tip(first.branch)})["awaited"] == []
    first.release("incomplete")

    world.ok("work build --item 1")
    world.hub.app.webhook_url = None
    pushed = {"acme/app": Build(world, 1, "amend").push(app, {"a.py": "2"})}
    assert post(world, "/outlook", pushed=pushed)["unread"] == ["acme/app#2"]
    world.settle()
    outlook = post(world, "/outlook", pushed=pushed)
    assert (outlook["verdict"], outlook["unread"], outlook["awaited"]) == ("flagged", [], ["The e2e check passed"])


def test_a_later_attempt_cannot_ride_on_an_earlier_ones_host_pass(world):
    unit = "id: unit\nrow: The tests pass\nrun: { where: host, emit: unit, command: make }\n"
    app = world.repository(files={POLICY: GATING, ".outerlayer/validators/unit.yaml": unit})
    first = Build(world, requested_item(world, app))
    checked = first.push(app, {"a.py": "right"})
    pull = app.pulls[first.open_pr()["number"]]
    world.ok(f"emit unit --item 1 --result pass --commit {checked}", "runner")
    first.release()

    world.ok("work build --item 1")
    amend = Build(world, 1, "amend")
    world.settle()
    assert shown(pull) == ("success", "Checks pass")
    amend.push(app, {"a.py": "wrong"})
    world.settle()
    assert shown(pull) == ("in_progress", "Waiting for a required result")
    amend.release("failed")
    assert shown(pull) == ("failure", "1 check needs attention")
