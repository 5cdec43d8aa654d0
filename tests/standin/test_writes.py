import pytest

NAME = "OuterLayer evidence"
OUTPUT = {"title": "Title", "summary": "Summary"}
ANNOTATION = {"path": "a", "start_line": 1, "end_line": 1, "annotation_level": "notice", "message": "m"}


@pytest.fixture
def create_run(api, pull):
    return lambda **fields: api.post("/check-runs", json={"name": NAME, "head_sha": pull.head_sha} | fields)


@pytest.mark.parametrize(
    "fields",
    [
        pytest.param({"output": OUTPUT | {"summary": "é" * 32_768}}, id="summary over the byte limit"),
        pytest.param({"output": OUTPUT | {"title": "t" * 256}}, id="long title"),
        pytest.param({"output": OUTPUT | {"annotations": [ANNOTATION] * 51}}, id="too many annotations"),
        pytest.param({"status": "completed"}, id="no conclusion"),
        pytest.param({"conclusion": "stale"}, id="a conclusion that only GitHub gives"),
        pytest.param({"details_url": None}, id="null"),
        pytest.param({"head_sha": "f" * 40}, id="unknown commit"),
    ],
)
def test_a_bad_check_run_is_refused(hub, create_run, fields):
    assert (create_run(**fields).status_code, hub.writes) == (422, [])


def test_a_completed_run_stays_completed_and_annotations_append(api, pull, create_run):
    output = OUTPUT | {"annotations": [ANNOTATION] * 50}
    run = create_run(conclusion="success", output=output).json()
    assert api.patch(f"/check-runs/{run['id']}", json={"status": "in_progress", "output": output}).status_code == 200
    assert (pull.check().status, pull.check().conclusion, len(pull.check().annotations)) == (
        "completed",
        "success",
        100,
    )


def test_runs_are_listed_newest_first(hub, repo, api, pull, create_run):
    first, second = create_run().json()["id"], create_run().json()["id"]
    theirs = repo.report_check(pull.head_sha, NAME, "success").id

    def listed(**query):
        return [run["id"] for run in api.get("/commits/feature/check-runs", params=query).json()["check_runs"]]

    assert listed() == [theirs, second]
    assert listed(filter="all", app_id=hub.app.id) == [second, first]
    assert api.patch(f"/check-runs/{theirs}", json={"conclusion": "failure"}).status_code == 403


def test_only_a_thousand_runs_of_a_name_are_kept(repo, pull):
    runs = [repo.report_check(pull.head_sha, "tests", "success") for _ in range(1001)]
    assert repo.check_runs(pull.head_sha) == runs[1:]


def test_comments_are_refused_where_github_refuses_them(repo, pull, api):
    def post(body="x", number=1):
        return api.post(f"/issues/{number}/comments", json={"body": body}).status_code

    assert (post("x" * 65_536), post("x" * 65_537), post(" ")) == (201, 422, 422)
    assert post(number=repo.open_issue("The App may only read issues").number) == 403
    pull.lock()
    assert post() == 403
    pull.unlock()
    while len(pull.comments) < 2500:
        pull.add_comment("x")
    assert post() == 403


def test_an_archived_repository_is_read_only(repo, api, create_run):
    repo.archive()
    assert (create_run().status_code, api.get("/pulls").status_code) == (403, 200)


def test_a_deleted_issue_is_gone(repo, pull, api):
    repo.open_issue("Title").delete()
    assert api.get("/issues/2").status_code == 410
    assert ["pull_request" in issue for issue in api.get("/issues").json()] == [True]
    assert api.get("/issues?since=2999-01-01T00:00:00Z").json() == []


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "already exists"),
        ({"head": "main"}, "No commits between"),
        ({"title": "t" * 257}, "too long"),
        ({"body": "b" * 65_537}, "too long"),
        ({"head": "missing"}, None),
    ],
)
def test_a_bad_pull_request_is_refused(pull, api, fields, message):
    refused = api.post("/pulls", json={"title": "Title", "head": "feature", "base": "main"} | fields)
    [error] = refused.json()["errors"]
    assert refused.status_code == 422
    assert message in error["message"] if message else "message" not in error


def test_opening_a_pull_request_needs_to_read_contents(repo, client, mint):
    repo.commit("built", {"a": "a"})
    blind = client(mint(permissions={"pull_requests": "write"}).json()["token"])
    assert blind.post("/repos/acme/app/pulls", json={"title": "t", "head": "built", "base": "main"}).status_code == 422
