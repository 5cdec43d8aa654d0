"""Which files judge a pull request, and what happens when they change or cannot be read."""

import pytest

from outerlayer.standin import Fault, Submodule, Symlink
from tests.support.checks import FAILING, PASSING, UNDECLARED, record_pass
from tests.support.world import E2E_POLICY, GATING, POLICY, ci_check, shown

E2E_FILE = ".outerlayer/validators/e2e.yaml"


def rows(world, item):
    return [row["id"] for row in world.ok(f"work status --item {item}")["gate"]["rows"]]


def needing(name):
    return {POLICY: GATING, **ci_check(name)}


@pytest.mark.parametrize("fork", [False, True], ids=["branch", "fork"])
def test_a_pull_request_cannot_loosen_its_own_policy(world, fork):
    pull, _ = world.pull_on_item(world.repository(), {POLICY: "merge_gate: none", E2E_FILE: None}, fork=fork)

    assert shown(pull) == FAILING


def test_a_pass_against_a_scratch_branch_is_not_the_required_check(world):
    repository = world.repository()
    repository.commit("scratch", {E2E_FILE: None})
    pull, _ = world.pull_on_item(repository, base="scratch")
    assert (shown(pull), shown(pull, "OuterLayer evidence (scratch)")) == (None, PASSING)

    pull.retarget("main")
    world.settle()

    assert shown(pull) == FAILING


def test_a_policy_push_judges_again_the_pull_requests_on_that_branch_alone(world):
    repository = world.repository()
    repository.commit("release", {"version": "1"})
    repository.protect("release")
    on_main, _ = world.pull_on_item(repository)
    on_release, _ = world.pull_on_item(repository, base="release")
    start = repository.tip("main")

    repository.commit("main", {E2E_FILE: None})
    world.settle()
    assert (shown(on_main), shown(on_release)) == (PASSING, FAILING)

    repository.set_branch("main", start)
    repository.commit("release", {E2E_FILE: None})
    world.settle()
    assert (shown(on_main), shown(on_release)) == (FAILING, PASSING)


def test_the_control_plane_is_the_first_linked_until_another_or_none_is_named(world):
    world.repository("zebra", needing("first"))
    world.repository("rules", needing("named"))
    pull, item = world.pull_on_item(world.repository("app", needing("own")))
    assert rows(world, item) == ["first"]

    for choice, name in {"acme/rules": "named", "none": "own"}.items():
        world.admin(f"factory control-plane main {choice}")
        world.settle()
        assert rows(world, item) == [name]
        assert f"The {name} check passed" in pull.comments[0].body


def test_a_control_plane_under_another_owner_is_read_and_followed(world):
    pull, item = world.pull_on_item(world.repository(files={POLICY: GATING}))
    rules = world.hub.install("platform").create_repository("rules", files=E2E_POLICY)
    world.admin("repo link platform/rules --factory main")
    world.admin("factory control-plane main platform/rules")
    world.settle()
    assert shown(pull) == FAILING

    rules.commit("main", ci_check("lint"))
    world.settle()

    assert rows(world, item) == ["e2e", "lint"]
    assert shown(pull) == ("failure", "2 checks need attention")


def test_a_control_plane_out_of_reach_is_a_row_until_it_is_back(world):
    rules = world.repository("rules")
    repository = world.repository()
    pull, item = world.pull_on_item(repository)
    record_pass(world, item)

    world.installation.remove_repository(rules)
    undeclared = repository.open_pull({"b": "1"})
    world.settle()
    assert "control-plane-unreadable" in rows(world, item)
    assert pull.check().conclusion != "success"
    assert shown(undeclared) == UNDECLARED

    world.installation.add_repository(rules)
    world.settle()
    assert shown(pull) == PASSING


UNREADABLE = {
    "a symlinked policy": (POLICY, Symlink("../README.md")),
    "a symlinked validator": (E2E_FILE, Symlink("../../README.md")),
    "a submodule": (E2E_FILE, Submodule()),
    "an oversized policy": (POLICY, GATING.ljust(256 * 1024 + 1)),
    "an oversized validator": (E2E_FILE, E2E_POLICY[E2E_FILE].ljust(256 * 1024 + 1)),
}


@pytest.mark.parametrize(("path", "content"), UNREADABLE.values(), ids=UNREADABLE)
def test_a_file_that_cannot_be_read_is_named_and_never_passes(world, path, content):
    pull, item = world.pull_on_item(world.repository(files=E2E_POLICY | {path: content}))
    record_pass(world, item)

    assert world.ok(f"work status --item {item}")["gate"]["verdict"] == "flagged"
    assert pull.check().conclusion != "success"
    assert path in pull.comments[0].body


@pytest.mark.parametrize("path", ["/branches/", "/git/trees/", "/git/blobs/"])
def test_an_outage_while_reading_the_policy_publishes_nothing(world, path):
    repository = world.repository()
    pull, _ = world.pull_on_item(repository)
    world.hub.inject(Fault("GET", path, times=None))
    world.hub.writes.clear()

    repository.commit("main", ci_check("lint"))
    pull.push({"a": "1"})
    world.settle(failing=True)
    assert (world.hub.writes, shown(pull)) == ([], None)

    world.hub.clear_faults()
    world.advance(60)
    assert shown(pull) == ("failure", "2 checks need attention")


@pytest.mark.parametrize("base", ["main", "release"])
def test_a_policy_push_during_the_first_evaluation_is_not_missed(world, base):
    repository = world.repository(files={POLICY: GATING, **ci_check("e2e", "when: { paths: ['db/**'] }")})
    repository.commit("release", {"version": "1"})
    repository.protect("release")
    branch = world.ok(f"work status --item {world.item(repository)}")["branch"]

    def push_once_the_policy_is_read(_method, path):
        if path.endswith("/files"):
            world.hub.fault_picker = None
            repository.commit(base, ci_check("e2e"))
            world.settle()

    world.hub.fault_picker = push_once_the_policy_is_read
    pull = repository.open_pull({"a": "1"}, head=branch, base=base)
    world.settle()

    assert [run.conclusion for run in repository.check_runs(pull.head_sha)] == ["failure"]
