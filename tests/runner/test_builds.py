"""Whole builds, with real git and bubblewrap, under the policy that `init` writes."""

import json
from pathlib import Path

import pytest

from tests.support.builds import requested_item
from tests.support.git import make_checkout
from tests.support.hosts import is_held, ran_in_a_session
from tests.support.world import POLICY, ci_check, shown

UNIT = "id: unit\nrow: The unit tests pass\nrun: { where: host, emit: unit, command: test ! -e broken }\n"
RAN = "id: ran\nrow: The tests were run\nrequire: { session.ran: { command: pytest } }\n"
PASSING = ("neutral", "Checks pass, waiting for review")
OK = ("ok", None)
WORK = f"""
echo "- {{ id: AC-$OUTERLAYER_WORK, text: It works }}" > ~/criteria.yaml
outerlayer emit criteria ~/criteria.yaml --drafted
commit tests/test_$OUTERLAYER_WORK.py "assert works()  # AC-$OUTERLAYER_WORK"
open_pr
outerlayer emit code-review --result pass
{ran_in_a_session("pytest")}
echo "Built it, with $OUTERLAYER_API_KEY" > "$OUTERLAYER_REPORT"
"""


@pytest.fixture
def app(world):
    make_checkout()
    world.ok("init", None)
    files = {str(path): path.read_text() for path in Path().glob(".[oc]*/**/*") if path.is_file()}
    return world.repository(
        files=files | {".outerlayer/validators/unit.yaml": UNIT, ".outerlayer/validators/ran.yaml": RAN}
    )


def status(world, item):
    return world.ok(f"work status --item {item}")


def pull_of(world, repository, item):
    (linked,) = status(world, item)["pullRequests"]
    return repository.pulls[linked["number"]]


def test_three_items_are_built_two_at_a_time_and_their_checks_pass(world, app, host):
    items = [requested_item(world, app) for _ in range(3)]
    for item in items:
        host.script(item, f"await go\n{WORK}\nfinish")
    runner = host.launch("start --once --max 2 --json")
    assert "outerlayer emit criteria FILE" in host.noted("brief-1")
    assert "outerlayer emit code-review --item 2 --result pass" in host.noted("brief-2")
    assert [each["item"] for each in host.run("status")["builds"]] == [1, 2]
    assert status(world, 3)["reason"] == "Waiting for a runner"

    host.signal("go")
    assert host.outcomes(runner) == {1: OK, 2: OK, 3: OK}
    for item in items:
        built, pull = status(world, item), pull_of(world, app, item)
        assert (shown(pull), built["pullRequests"][0]["title"]) == (PASSING, f"Item {item}")
        assert {(row["id"], row["state"]) for row in built["gate"]["rows"]} == {
            (name, "pass") for name in ("acceptance-criteria", "code-review", "ran", "unit")
        }
        by_runner = {each["name"]: each["commit"] for each in built["checks"] if each["source"] == "runner"}
        assert by_runner == {"acceptance-criteria": pull.head_sha, "unit": pull.head_sha}
        assert built["report"] == "Built it, with [redacted]"
    log = world.ok("work logs --item 1")["log"]
    order = ["running the agent", "its processes have ended", "running host checks", "waiting for CI", "ended ok"]
    assert sorted(order, key=log.index) == order
    assert world.hub.tokens and not any(
        each.valid for each in world.hub.tokens if each.permissions == {"contents": "write"}
    )


def test_a_persons_fail_is_amended_on_the_same_pull_request(world, app, host):
    issue = app.open_issue("Add a thing", body="As requested.")
    world.ok(f"work build --issue {issue.number} --repo acme/app --instructions 'Be brief.' --note 'For people.'")
    issue.edit(body="Edited afterwards.")
    host.script(1, f"{WORK}\nfinish")
    assert host.build() == {1: OK}
    brief = host.noted("brief-1")
    assert all(each in brief for each in ("As requested.", "Be brief."))
    assert not any(each in brief for each in ("Edited afterwards.", "For people."))

    world.ok("work comment --item 1 --fail --body 'Name it better'")
    host.script(
        1, "test -e tests/test_1.py; commit name.py better; outerlayer work comment --ready --body Done; finish"
    )
    assert host.build() == {1: OK}
    brief = host.noted("brief-1")
    assert all(each in brief for each in ("# Amend", "Name it better", "As requested.", "AC-1: It works"))
    assert "Be brief." not in brief
    pull = pull_of(world, app, 1)
    assert app.read(pull.head_sha, "name.py") == "better\n", "the runner pushes what the agent only committed"
    assert host.build() == {}
    world.ok("work comment --item 1 --pass")
    world.settle()
    assert shown(pull) == ("neutral", "Checks pass, approved")


def test_an_agent_cannot_pass_its_own_host_check_or_push_another_branch(world, app, host):
    main = app.tip("main")
    host.script(
        requested_item(world, app),
        f"""
        commit broken yes
        echo '{UNIT.replace("test ! -e broken", "exit 0")}' > .outerlayer/validators/unit.yaml
        {WORK}
        outerlayer emit unit --result pass
        own=$OUTERLAYER_BRANCH
        for refs in HEAD:main HEAD:refs/heads/other HEAD:refs/tags/v1 ":$own" "+main:$own"; do
          git push origin "$refs" 2>&1 && echo "pushed $refs" || echo refused
        done | note pushes
        commit .github/workflows/ci.yml "on: push"; git push 2>&1 | note workflow; git reset -q --hard HEAD~
        (env; cat .git/config /proc/*/environ; ls {host.state} {host.folder}/runner.yaml) 2>/dev/null | note seen
        finish
        """,
    )
    assert host.build() == {1: ("incomplete", "The verdict is flagged: The unit tests pass (fail).")}
    branch, pushes = status(world, 1)["branch"], host.noted("pushes")
    assert pushes.splitlines().count("refused") == 5
    assert f"may push only the branch {branch}" in pushes
    assert "workflow" in host.noted("workflow")
    assert (set(app.branches), app.tip("main")) == ({"main", branch}, main)
    assert app.read(branch, ".github/workflows/ci.yml") is None
    seen = host.noted("seen")
    assert "OUTERLAYER_WORK=1" in seen
    hidden = [world.key("runner"), "runner.yaml", "status.json", "Authorization", *world.hub.tokens_by_value]
    assert [each for each in hidden if each in seen] == []


def test_a_build_outlasts_its_git_tokens_and_spans_the_factorys_repositories(world, host):
    policy = {POLICY: "criteria: { missing: off }"}
    api, web = world.repository("api", policy), world.repository("web", {})
    world.hub.token_lifetime = 600
    host.configure(setup="echo ready > ~/set-up")
    host.script(
        requested_item(world, api),
        """
        test -e ~/set-up; commit a.py one; git push -q
        echo "$OUTERLAYER_REPOSITORIES" | note repositories; await expired
        git pull -q --no-rebase --no-edit origin main; commit a.py two; open_pr
        cd ../web; commit b.js three; open_pr --repository acme/web
        finish
        """,
    )
    runner = host.launch("start --once --json")
    assert [each["path"] for each in json.loads(host.noted("repositories"))] == [
        "/outerlayer/work/acme/api",
        "/outerlayer/work/acme/web",
    ]
    for token in world.hub.tokens:
        token.expires_at = 0
    api.commit("main", {"later.py": "merged meanwhile"})
    host.signal("expired")
    assert host.outcomes(runner) == {1: OK}
    branch = status(world, 1)["branch"]
    assert (api.read(branch, "a.py"), api.read(branch, "later.py")) == ("one\ntwo\n", "merged meanwhile")
    assert (web.read(branch, "b.js"), len(api.pulls), len(web.pulls)) == ("three\n", 1, 1)


def test_the_runner_waits_for_ci_and_no_longer_than_its_limit(world, host):
    app = world.repository(files={POLICY: "criteria: { missing: off }", **ci_check("e2e")})
    host.configure({"ci": "1h"})
    host.script(requested_item(world, app), "commit a.py one; open_pr; linger stray; finish; sleep 0.3")
    runner = host.launch("start --once --json")
    host.until(lambda: "waiting for CI" in json.dumps(host.saved_status()), "the wait for CI")
    assert not is_held(host.stage / "stray")
    world.ok("emit e2e --item 1 --result pass", "ci")
    assert host.outcomes(runner) == {1: OK}

    host.configure({"ci": "1s"})
    host.script(requested_item(world, app), "commit a.py one; finish")
    assert host.build() == {2: ("incomplete", "The verdict is flagged: The e2e check passed (not proven).")}
