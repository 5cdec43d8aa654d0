"""How pull requests, items and issues bear on each other."""

from tests.support.checks import FAILING, PASSING, UNDECLARED, record_pass
from tests.support.world import GATING, POLICY, ci_check, shown


def test_the_items_branch_joins_the_item_but_never_from_a_fork(world):
    repository = world.repository()
    item = world.item(repository)
    record_pass(world, item)
    branch = world.ok(f"work status --item {item}")["branch"]

    forked = repository.open_pull({"a": "1"}, head=branch, fork=True)
    lookalike = repository.open_pull({"a": "2"}, head=f"{branch}-2")
    own = repository.open_pull({"a": "3"}, head=branch)
    world.settle()

    assert [shown(pull) for pull in (forked, lookalike, own)] == [UNDECLARED, UNDECLARED, PASSING]
    linked = world.ok(f"work status --item {item}")["pullRequests"]
    assert [(each["number"], each["via"]) for each in linked] == [(own.number, "branch")]


def test_a_pull_request_on_several_items_shows_each_and_takes_the_worst(world):
    repository = world.repository()
    pull, first = world.pull_on_item(repository)
    second = world.item(repository, "Mend another")
    world.declare(repository, pull, second)

    record_pass(world, first)
    assert shown(pull) == FAILING
    [comment] = pull.comments
    assert "Add a thing" in comment.body and "Mend another" in comment.body

    record_pass(world, second)
    assert shown(pull) == PASSING


def test_pull_requests_on_one_commit_show_the_worst_until_it_leaves(world):
    repository = world.repository()
    failing, _ = world.pull_on_item(repository)
    repository.set_branch("twin", failing.head_sha)
    passing, item = repository.open_pull(head="twin"), world.item(repository)
    world.declare(repository, passing, item)
    record_pass(world, item)
    assert shown(passing) == FAILING

    failing.push({"a": "1"})
    world.settle()

    assert (shown(passing), shown(failing)) == (PASSING, FAILING)


def test_the_items_verdict_is_under_the_files_of_the_repository_that_sorts_last(world):
    web = world.repository("Web", {POLICY: GATING, **ci_check("visual", "when: { paths: ['schema/**'] }")})
    api = world.repository("api")
    world.admin("factory control-plane main none")
    in_api, item = world.pull_on_item(api, {"schema/a.json": "1"})
    in_web, _ = world.pull_on_item(web, item=item)
    gate = world.ok(f"work status --item {item}")["gate"]
    assert (gate["title"], [row["id"] for row in gate["rows"]]) == (FAILING[1], ["visual"])

    record_pass(world, item, "visual")

    assert world.ok(f"work status --item {item}")["gate"]["title"] == PASSING[1]
    assert (shown(in_api), shown(in_web)) == (FAILING, PASSING)


def test_editing_the_issue_judges_its_pull_requests_again(world):
    files = {
        POLICY: GATING,
        **ci_check("e2e", "when: { issue.labels: [risky] }"),
        **ci_check("repro", "when: { issue.type: bug }"),
    }
    repository = world.repository(files=files)
    pull, _ = world.pull_on_item(repository)
    [issue] = repository.issues.values()
    edits = [{"labels": ["risky"]}, {"type": "Bug"}, {"body": "## Validation required\n- [x] screenshot: The page"}]

    titles = [shown(pull)[1]]
    for edit in (*edits, {"labels": [], "type": None, "body": None}):
        issue.edit(**edit)
        world.settle()
        titles.append(shown(pull)[1])

    assert titles == [PASSING[1], FAILING[1], "2 checks need attention", "3 checks need attention", PASSING[1]]


def test_a_push_to_one_pull_request_looks_again_at_the_others_on_its_item(world):
    repository = world.repository()
    pushed, item = world.pull_on_item(repository)
    other, _ = world.pull_on_item(repository, item=item)
    world.hub.calls.clear()
    pushed.push({"src/app.py": "more"})
    world.settle()
    assert f"/repos/acme/app/pulls/{other.number}" in {call.path for call in world.hub.calls}
