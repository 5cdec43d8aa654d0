import pytest

from tests.support.checks import FAILING, PASSING, record_pass
from tests.support.world import E2E_POLICY, shown


def test_installing_the_app_links_nothing(world):
    pull = world.installation.create_repository("app", files=E2E_POLICY).open_pull({"a": "1"})
    world.settle()

    assert shown(pull) is None
    assert [call.path for call in world.hub.calls if call.path.startswith("/repos/")] == []


def reinstall(repository):
    repository.hub.install("acme").add_repository(repository)


INTERRUPTIONS = {
    "suspended": (lambda it: it.installation.suspend(), lambda it: it.installation.unsuspend()),
    "deselected": (lambda it: it.installation.remove_repository(it), lambda it: it.installation.add_repository(it)),
    "uninstalled": (lambda it: it.installation.uninstall(), reinstall),
    "archived": (lambda it: it.archive(), lambda it: it.unarchive()),
}


@pytest.mark.parametrize(("interrupt", "restore"), INTERRUPTIONS.values(), ids=INTERRUPTIONS)
def test_writes_stop_while_a_repository_is_out_of_reach_and_catch_up_after(world, interrupt, restore):
    repository = world.repository()
    pull, item = world.pull_on_item(repository)

    interrupt(repository)
    world.settle()
    record_pass(world, item)
    assert shown(pull) == FAILING

    restore(repository)
    world.settle()
    assert (shown(pull), len(pull.comments)) == (PASSING, 1)


MOVES = {
    "renamed": lambda repository: repository.rename("shop"),
    "transferred": lambda repository: repository.transfer(repository.hub.install("other")),
}


@pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)
def test_a_repository_keeps_its_items_under_a_new_name(world, move):
    repository = world.repository()
    pull, item = world.pull_on_item(repository)

    move(repository)
    record_pass(world, item)

    assert shown(pull) == PASSING
    assert world.ok(f"work status --item {item}")["repository"] == repository.full_name
    assert [f"/{repository.full_name}/tree/" in comment.body for comment in pull.comments] == [True]


def test_a_control_planes_new_default_branch_is_the_new_policy(world):
    rules = world.repository("rules")
    pull, _ = world.pull_on_item(world.repository())
    rules.commit("next", {".outerlayer/validators/e2e.yaml": None})
    world.settle()
    assert shown(pull) == FAILING

    rules.set_default_branch("next")
    world.settle()

    assert shown(pull) == PASSING


def test_a_repository_made_public_stops_showing_a_private_issue(world):
    private, repository = world.repository("plans"), world.repository()
    pull, _ = world.pull_on_item(repository, item=world.item(private, "Buy the rival"))
    assert "Buy the rival" in pull.comments[0].body

    repository.set_private(False)
    world.settle()

    assert "rival" not in pull.comments[0].body + pull.check().summary
