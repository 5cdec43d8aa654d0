"""`work remove` and `work pr --withdraw`."""

from tests.support.checks import FAILING, PASSING, UNDECLARED, record_pass
from tests.support.world import shown

REMOVE = "work remove --item 1 --reason done"


def test_an_item_leaves_work_with_its_last_addition(world):
    world.item(world.repository())
    assert world.refused(REMOVE, "member-2") == "not_your_addition"
    assert [world.refused(REMOVE, who) for who in ("viewer", "ci", "runner")] == ["forbidden"] * 3
    assert world.refused("work remove --item 1") == "invalid_usage"
    assert world.refused("work remove --item 1 --reason ' '") == "invalid_request"

    world.ok("work build --item 1", "member-2")
    assert world.run(REMOVE).out == "✓ withdrawn · #1 · it stays on Work, because someone else added it too\n"
    assert world.ok(REMOVE)["changed"] is False
    by_issue = "work remove --issue 1 --repo acme/app --reason stale"
    assert world.run(by_issue, "admin").out == "✓ withdrawn · #1 · it is off Work\n"
    assert world.run(REMOVE, "admin").out == "✓ nothing to withdraw · #1 · it is off Work\n"
    assert [each["reason"] for each in world.ok("work status --item 1")["additions"]] == ["done", "stale"]
    assert (world.ok("work list")["items"], world.refused(by_issue)) == ([], "work_item_not_found")
    for command in ("link-session 1", "comment --item 1 --body x", "build --item 1"):
        assert world.refused(f"work {command}", "agent") == "work_item_withdrawn"

    again = world.ok("work build --issue 1 --repo acme/app --local")
    assert (again["number"], again["removed"], again["claimKind"]) == (1, False, None)


def test_only_a_person_removes_an_item_with_an_open_pull_request(world):
    repository = world.repository()
    item, pull = world.item(repository), repository.open_pull({"a": "1"})
    world.declare(repository, pull, item)
    # Also before the pull request has been read from GitHub.
    assert world.refused(REMOVE, "agent") == "remove_needs_person"
    world.settle()
    assert world.refused(REMOVE, "agent") == "remove_needs_person"
    world.ok(REMOVE)
    world.settle()
    assert shown(pull) == ("neutral", "Removed from Work")


def test_only_an_admin_removes_an_item_while_a_persons_fail_stands(world):
    repository = world.repository()
    for fail in ("work comment --fail", "emit e2e --result fail"):
        pull, item = world.pull_on_item(repository)
        world.ok(f"{fail} --item {item}")
        pull.close()
        world.settle()
        remove = f"work remove --item {item} --reason done"
        assert world.refused(remove) == "remove_needs_admin"
        assert world.refused(remove, "admin", OUTERLAYER_SESSION_ID="s1") == "remove_needs_person"
        assert world.ok(remove, "admin")["removed"]


def test_an_admin_withdraws_one_items_declaration(world):
    repository = world.repository()
    pull, failing = world.pull_on_item(repository)
    passing = world.item(repository)
    world.declare(repository, pull, passing)
    record_pass(world, passing)
    withdraw = f"work pr {pull.number} --repo acme/app --withdraw"
    command = f"{withdraw} --item {failing}"
    assert world.refused(withdraw, "admin") == "invalid_usage"
    assert world.refused(command) == "forbidden"
    assert world.refused(f"{command} --session-id s1", "admin") == "withdraw_needs_person"
    assert [world.refused(command, who) for who in ("ci", "runner")] == ["withdraw_needs_person"] * 2
    assert shown(pull) == FAILING

    assert world.run(command, "admin").out == f"✓ acme/app#{pull.number} is no longer declared on item #1 Add a thing\n"
    world.settle()
    assert (shown(pull), world.refused(command, "admin")) == (PASSING, "declaration_not_found")
    world.ok(f"{withdraw} --item {passing}", "admin")
    world.settle()
    assert shown(pull) == UNDECLARED
