"""A check belongs to a commit, and is named for the base that it was earned against."""

from tests.support.checks import FAILING, PASSING, WAITING, record_pass
from tests.support.world import POLICY, shown


def twin_of(pull, branch, **options):
    pull.repository.set_branch(branch, pull.head_sha)
    return pull.repository.open_pull(head=branch, **options)


def test_a_shared_commit_shows_the_worst_and_names_it_until_it_closes(world):
    repository = world.repository()
    passing, item = world.pull_on_item(repository)
    record_pass(world, item)
    twin_of(passing, "on-no-item")
    world.declare(repository, twin_of(passing, "forked", fork=True, author=None), world.item(repository))
    world.settle()
    assert shown(passing) == PASSING

    waiting, claimed = twin_of(passing, "waiting"), world.item(repository)
    world.declare(repository, waiting, claimed)
    world.ok(f"work link-session {claimed}", "agent")
    failing = twin_of(passing, "failing")
    world.declare(repository, failing, world.item(repository))
    world.settle()
    assert shown(passing) == FAILING
    assert f"#{failing.number}" in passing.check().summary

    for closing, check in ((failing, WAITING), (waiting, PASSING)):
        closing.close()
        world.settle()
        assert shown(passing) == check
    assert {run.status for run in repository.check_runs(passing.head_sha)} == {"completed"}


def test_a_stacked_pull_request_is_judged_by_the_trunk(world):
    repository = world.repository()
    lower, _ = world.pull_on_item(repository, {POLICY: "review: optional\nvalidators: { e2e: off }"}, head="lower")
    upper, item = world.pull_on_item(repository, base=lower.head_ref)
    assert shown(upper) is None

    upper.stack_on("main")
    world.settle()
    assert [run.conclusion for run in repository.check_runs(upper.head_sha) if "(" not in run.name] == ["failure"]

    record_pass(world, item)
    assert shown(upper) == PASSING
