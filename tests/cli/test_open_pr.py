import json
import os
import sys
from pathlib import Path

import pytest

from outerlayer.standin import Fault
from tests.support.builds import Build, requested_item
from tests.support.git import git, make_checkout
from tests.support.world import POLICY, shown

WORKFLOW = {".github/workflows/ci.yml": "on: push"}
ALLOW = {POLICY: "build: { workflows: allow }"}
OPEN = "work open-pr --title '--Add it' --body-file pr.md"


@pytest.fixture
def app(world):
    return world.repository()


@pytest.fixture
def build(world, app):
    return Build(world, requested_item(world, app))


def test_asking_twice_makes_one_pull_request(world, app, build):
    build.push(app, {"a": "a"})
    opened = build.open_pr()
    assert opened == {"repository": "acme/app", "number": 2, "url": f"{app.html_url}/pull/2", "created": True}
    assert build.open_pr("--repo ACME/App", "Better", "More") == opened | {"created": False}
    (pull,) = app.pulls.values()
    assert (pull.title, pull.body, pull.head_ref, pull.base_ref) == ("Better", "More", build.branch, "main")
    assert pull.author.endswith("[bot]")
    assert [each["number"] for each in world.ok("work status --item 1")["pullRequests"]] == [2]


@pytest.mark.parametrize("lands", [True, False], ids=["landed", "lost"])
def test_a_post_that_returns_502_makes_one_pull_request(world, app, build, lands):
    build.push(app, {"a": "a"})
    world.hub.inject(Fault("POST", "/pulls$", lands=lands))
    assert build.open_pr()["created"]
    assert 502 in [call.status for call in world.hub.calls]
    assert len(app.pulls) == 1


def test_it_opens_with_the_summaries_switch_off(world, app, build):
    world.admin("repo summaries acme/app off")
    build.push(app, {"a": "a"})
    assert shown(app.pulls[build.open_pr()["number"]]) is None


def test_each_refusal_opens_nothing(world, app, build):
    def refusal(*arguments, **options):
        return build.open_pr(*arguments, **options)["error"]["code"]

    world.repository("later")
    assert refusal("--repository acme/later") == "repository_not_in_claim"
    assert refusal() == "branch_not_pushed"
    app.set_branch(build.branch, "main")
    assert refusal() == "no_commits"
    build.push(app, {"a": "a"})
    for text in ({"title": "x" * 257}, {"title": " "}, {"body": "x" * 65_537}):
        assert refusal(**text) == "invalid_request"
    Path("pr.md").write_text("Why")
    assert world.refused(OPEN, key=build.key) == "not_launched_on_item"
    world.installation.accept_permissions(world.installation.permissions | {"pull_requests": "read"})
    assert refusal() == "app_permission_missing"
    build.release()
    assert refusal() == "claim_expired"
    assert not app.pulls


def test_only_the_default_branch_can_allow_a_workflow_change(app, build):
    app.commit(build.branch, WORKFLOW | ALLOW)
    assert build.open_pr()["error"]["code"] == "workflow_change_not_allowed"
    app.commit("main", ALLOW)
    assert build.open_pr()["created"]


def test_a_workflow_that_changed_on_the_default_branch_is_not_the_builds(app, build):
    build.push(app, {"a": "a"})
    app.commit("main", WORKFLOW)
    assert build.open_pr(title="x" * 256, body="é" * 65_536)["created"]


def test_a_request_whose_claim_ends_before_its_job_opens_nothing(world, app, build):
    build.push(app, {"a": "a"})
    opening = world.api("POST", "/work/1/openings", key=build.key, json={"title": "Late"}).json()
    build.release()
    assert world.api("GET", f"/work/1/openings/{opening['id']}").json()["error"]["code"] == "claim_expired"
    assert not app.pulls


class TestInYourOwnSession:
    @pytest.fixture
    def gh(self, world, app, tmp_path, monkeypatch):
        """Scripts what `gh pr` prints for each subcommand; any other fails. Item 1 and pull request 2 exist."""
        world.item(app)
        app.open_pull({"a": "a"})
        make_checkout()
        git("switch", "--quiet", "--create", "feature")
        Path("pr.md").write_text("Why")
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

        def script(**answers):
            (tmp_path / "gh").write_text(
                f"#!{sys.executable}\nimport json, sys\n"
                "print(json.dumps([*sys.argv[2:], sys.stdin.read()]), file=open('gh.log', 'a'))\n"
                f"print({answers!r}.get(sys.argv[2]) or sys.exit('not logged in'))\n"
            )
            (tmp_path / "gh").chmod(0o755)

        script(list="[]", create=self.URL)
        return script

    URL = "https://github.com/acme/app/pull/2"

    @pytest.mark.parametrize(
        ("listed", "call"),
        [
            ([], ["create", "--repo=acme/app", "--head=feature"]),
            ([{"url": "fork/9", "isCrossRepository": True}], ["create", "--repo=acme/app", "--head=feature"]),
            ([{"url": URL, "isCrossRepository": False}], ["edit", URL]),
        ],
        ids=["none open", "a fork's branch of that name", "one open"],
    )
    def test_gh_opens_or_edits_and_it_is_declared(self, world, gh, listed, call):
        gh(list=json.dumps(listed), create=self.URL, edit=self.URL)
        pull = world.ok(f"{OPEN} --session-id s2", OUTERLAYER_WORK=1)
        assert pull == {"repository": "acme/app", "number": 2, "url": self.URL, "created": call[0] == "create"}
        last = json.loads(Path("gh.log").read_text().splitlines()[-1])
        assert last == [*call, "--title=--Add it", "--body-file=-", "Why"]
        assert [each["via"] for each in world.ok("work status --item 1")["pullRequests"]] == ["declared"]

    def test_gh_does_not_run_when_nothing_could_be_declared(self, world, gh):
        assert world.refused(OPEN, OUTERLAYER_WORK=1) == "no_session"
        assert world.refused(OPEN, "agent") == "not_launched_on_item"
        assert world.refused(OPEN, "agent", OUTERLAYER_WORK=9) == "work_item_not_found"
        for who in ("viewer", "ci", "runner"):
            assert world.refused(f"{OPEN} --session-id s", who, OUTERLAYER_WORK=1) == "forbidden"
        assert world.refused(f"{OPEN} --repo acme/other", "agent", OUTERLAYER_WORK=1) == "repository_not_connected"
        world.ok("work remove --item 1 --reason done")
        assert world.refused(OPEN, "agent", OUTERLAYER_WORK=1) == "work_item_withdrawn"
        assert not Path("gh.log").exists()

    def test_a_failure_names_the_next_step(self, world, app, gh):
        world.ok(f"work link-session {world.item(app)}", "agent")
        printed = world.run(OPEN, "agent", OUTERLAYER_WORK=1).err
        assert f"{self.URL} is open, but not declared" in printed
        assert "`outerlayer work pr 2`" in printed
        gh(list="[]")
        assert "`gh pr create` failed: not logged in" in world.run(OPEN, "agent", OUTERLAYER_WORK=1).err
