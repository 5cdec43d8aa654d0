"""What the App asks of GitHub: how often, and in what form."""

import re

import pytest
from githubkit_schemas.latest import models
from pydantic import TypeAdapter

from tests.support.checks import record_pass
from tests.support.world import GATING, POLICY, ci_check, shown


def route(call):
    path = re.sub(r"/\d+", "/N", call.path.removeprefix("/repos/acme/app"))
    return f"{call.method} {path}"


@pytest.mark.parametrize("count", [3, 20])
@pytest.mark.parametrize("scope", ["", "when: { paths: ['src/**'] }"], ids=["unscoped", "scoped on paths"])
def test_a_push_costs_at_most_five_calls_however_many_validators(world, count, scope):
    files = {POLICY: GATING}
    for number in range(count):
        files |= ci_check(f"check-{number}", scope)
    pull, _ = world.pull_on_item(world.repository(files=files))
    world.hub.calls.clear()

    pull.push({"src/more.py": "1"})
    world.settle()

    routes = [route(call) for call in world.hub.calls]
    assert shown(pull) == ("failure", f"{count} checks need attention")
    assert len(routes) <= 5, routes
    assert routes.count("GET /pulls/N/files") == 1  # also when unscoped: it may change the policy


def test_an_unchanged_pull_request_is_evaluated_without_a_write(world):
    repository = world.repository()
    pull, _ = world.pull_on_item(repository)
    repository.commit("main", {"src/other.py": "1"})
    world.hub.calls.clear()

    pull.edit(title="Another title")
    world.settle()

    assert {call.method for call in world.hub.calls} == {"GET"}


def test_the_apps_own_writes_set_off_no_more_work(world):
    world.hub.echo = True
    _, item = world.pull_on_item(world.repository())
    world.hub.flush()
    assert world.due() == []

    record_pass(world, item)
    world.hub.flush()

    assert {"check_run", "issue_comment"} <= {each.event for each in world.hub.deliveries}
    assert world.due() == []


def test_request_bodies_fit_githubs_description(world):
    described = {
        "POST /app/installations/N/access_tokens": models.AppInstallationsInstallationIdAccessTokensPostBody,
        "POST /check-runs": models.ReposOwnerRepoCheckRunsPostBodyOneof0 | models.ReposOwnerRepoCheckRunsPostBodyOneof1,
        "PATCH /check-runs/N": (
            models.ReposOwnerRepoCheckRunsCheckRunIdPatchBodyAnyof0
            | models.ReposOwnerRepoCheckRunsCheckRunIdPatchBodyAnyof1
        ),
        "POST /issues/N/comments": models.ReposOwnerRepoIssuesIssueNumberCommentsPostBody,
        "PATCH /issues/comments/N": models.ReposOwnerRepoIssuesCommentsCommentIdPatchBody,
    }
    _, item = world.pull_on_item(world.repository())
    world.ok(f"work link-session {item}", "agent")
    world.settle()
    record_pass(world, item)

    writes = [call for call in world.hub.calls if call.method != "GET"]
    assert {route(call) for call in writes} == described.keys()
    for call in writes:
        body = call.body or {}
        parsed = TypeAdapter(described[route(call)]).validate_python(body)
        assert body.keys() <= type(parsed).model_fields.keys()
