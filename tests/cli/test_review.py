"""`work comment` and `work threads`, and what they do to the check and the comment."""

import pytest

from tests.support.checks import record_pass
from tests.support.world import E2E_POLICY, GATING, POLICY, shown

REVIEWED = E2E_POLICY | {POLICY: GATING.replace("optional", "required")}
UNREVIEWED = ("neutral", "Checks pass, waiting for review")
APPROVED = ("success", "Checks pass, approved")
REJECTED = ("failure", "Changes requested")
COMMENT = "work comment --item 1"


@pytest.fixture
def repository(world):
    return world.repository(files=REVIEWED)


@pytest.fixture
def pull(world, repository):
    pull, item = world.pull_on_item(repository)
    record_pass(world, item)
    return pull


def post(world, options, *who, **credential):
    ran = world.run(f"{COMMENT} {options}", *who, **credential)
    assert ran.code == 0, ran
    world.settle()
    return ran.out


def test_a_fail_stands_until_a_person_passes(world, pull):
    assert shown(pull) == UNREVIEWED
    assert post(world, "--fail --body 'Too slow'") == "✓ changes requested · #1 · general thread\n"
    assert shown(pull) == REJECTED and "changes requested: “Too slow”" in pull.comments[0].body
    assert world.run("work threads --item 1", "viewer").out.startswith("General · waits on an agent\n")

    pull.push({"a": "quicker"})
    assert post(world, "--ready --body Quicker", "agent") == "✓ handed back · #1 · general thread\n"
    assert shown(pull) == REJECTED and "answered, and waiting for a person" in pull.comments[0].body
    threads = world.run("work threads --item 1").out
    assert threads.startswith("General · waits on a person\n") and threads.endswith("agent · ready\n    Quicker\n")

    assert post(world, "--pass") == "✓ approved · #1 · general thread\n"
    assert shown(pull) == APPROVED and "approved at this commit" in pull.comments[0].body


def test_an_approval_holds_only_for_the_commits_that_were_seen(world, pull):
    seen = pull.head_sha
    post(world, f"--pass --head {seen[:7]}")
    pull.push({"a": "more"})
    assert world.refused(f"{COMMENT} --pass") == "comment_conflict"
    world.settle()
    assert shown(pull) == UNREVIEWED and "approved at an earlier commit" in pull.comments[0].body
    assert world.refused(f"{COMMENT} --pass --head {seen}") == "comment_conflict"


def test_an_approval_does_not_cover_a_pull_request_that_was_closed(world, repository, pull):
    closed, _ = world.pull_on_item(repository, item=1)
    closed.close()
    world.settle()
    post(world, "--pass")
    closed.reopen()
    world.settle()
    assert (shown(pull), shown(closed)) == (APPROVED, UNREVIEWED)


def test_no_machine_records_a_review_or_lifts_a_persons_fail(world, pull):
    post(world, "--fail")
    world.ok("emit e2e --item 1 --result fail")
    item_key = world.ok("work claim --item 1 --kind amend", "runner")["itemKey"]
    agent_key = world.api("POST", "/me/agent-keys", "admin", json={"name": "laptop"}).json()["key"]
    machines = [{"who": "agent"}, {"who": "ci"}, {"who": "runner"}, {"key": item_key}, {"key": agent_key}]
    for machine in machines:
        for verdict in ("--pass", "--fail"):
            assert world.refused(f"{COMMENT} {verdict}", **machine) == "verdict_needs_person"
        world.ok("emit e2e --item 1 --result pass", **machine)
        assert world.run("work remove --item 1 --reason x", **machine).code == 1
    post(world, "--ready", key=item_key)
    world.ok("work release --item 1 --outcome ok", "runner")
    world.settle()

    assert shown(pull) == REJECTED
    assert [row["state"] for row in world.ok("work status --item 1")["gate"]["rows"]] == ["fail"]


def test_a_verdict_waits_for_an_evaluation_and_a_pass_for_passing_checks_and_a_release(world, repository):
    item = world.item(repository)
    assert [world.refused(f"{COMMENT} {each}") for each in ("--pass", "--fail")] == ["not_reviewable"] * 2
    world.pull_on_item(repository, item=item)
    assert world.refused(f"{COMMENT} --pass") == "not_reviewable"
    record_pass(world, item)
    world.ok("work link-session 1", "agent")
    assert world.refused(f"{COMMENT} --pass") == "not_reviewable"
    world.ok("work link-session 1 --ended", "agent")
    assert world.ok(f"{COMMENT} --pass")["action"] == "pass"


def test_a_refusal_stores_nothing_and_a_plain_comment_starts_no_agent(world, pull):
    cases = [
        ("--fail --criterion AC-1", "member", "verdict_on_criterion"),
        ("--pass --session-id s1", "member", "verdict_needs_person"),
        ("--pass --fail", "member", "invalid_usage"),
        ("--body x --artifact a1", "member", "artifact_needs_attach"),
        ("--attach --artifact a1", "member", "attach_needs_criterion"),
        ("--attach --criterion AC-1", "member", "invalid_request"),
        ("--attach --criterion AC-1 --artifact a1", "ci", "artifact_not_found"),
        ("--ready", "member", "ready_needs_agent"),
        ("--body ' '", "member", "invalid_request"),
        (f"--body {'x' * 10_001}", "member", "invalid_request"),
        ("--pass", "viewer", "forbidden"),
        ("--attach --criterion AC-1 --artifact a1", "viewer", "forbidden"),
        *(("--body x", who, "forbidden") for who in ("viewer", "ci", "runner")),
    ]
    for options, who, code in cases:
        assert world.refused(f"{COMMENT} {options}", who) == code, options
    assert world.run("work threads --item 1").out == "General · waits on nobody\n"

    assert post(world, "--criterion AC-1 --body Why?") == "✓ comment posted · #1 · AC-1 thread\n"
    post(world, "--body Hello")
    threads = world.ok("work threads --item 1")["threads"]
    assert [(each["criterion"], each["waitsOn"]) for each in threads] == [(None, None), ("AC-1", None)]
    assert (shown(pull), world.ok("work list --needs amend")["items"]) == (UNREVIEWED, [])
