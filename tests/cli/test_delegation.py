"""The board, holds, gates, authority, queries, the package and closing."""

from pathlib import Path

import pytest

from tests.support.builds import Build, requested_item


@pytest.fixture
def app(world):
    return world.repository()


def board(world):
    return {each["group"]: [card["number"] for card in each["items"]] for each in world.ok("work board")["groups"]}


def standing(world, item):
    status = world.ok(f"work status --item {item}")
    return status["group"], status["reason"]


def queue(world):
    return [each["number"] for each in world.api("GET", "/queue", "runner").json()["items"]]


def test_the_board_has_each_unfinished_item_in_its_group_and_changes_nothing(make_world, database_url):
    world = make_world(DATABASE_URL=database_url)
    app = world.repository()
    Build(world, requested_item(world, app)).release("failed")
    Build(world, requested_item(world, app), flags="--host slow")
    requested_item(world, app, "--wait-for 2")
    requested_item(world, app)
    world.ok(f"work hold --item {requested_item(world, app)} --reason 'after the release'")
    world.item(app)
    world.ok(f"work close --item {world.item(app)}")
    world.settle()
    world.skip(601)

    jobs = {key: job.marks for key, job in world.jobs().items()}
    assert list(board(world).items()) == [
        ("with you", [1]),
        ("stuck", [2]),
        ("blocked", [3]),
        ("moving", [4]),
        ("on hold", [5, 6]),
    ]
    printed = world.run("work board").out
    assert "Stuck (1)\n  #2  Add a thing  Its worker has been silent for over ten minutes · slow\n" in printed
    assert "A person put it on hold: after the release" in printed
    assert {key: job.marks for key, job in world.jobs().items()} == jobs
    assert world.refused("work board --repo acme/other") == "repository_not_connected"


def test_a_held_item_is_not_claimed_until_a_person_resumes_it(world, app):
    item = requested_item(world, app)
    assert world.refused(f"work hold --item {item}", "agent") == "hold_needs_person"
    world.ok(f"work hold --item {item}")
    assert (queue(world), world.refused(f"work claim --item {item} --kind implement", "runner")) == (
        [],
        "work_item_held",
    )
    assert world.run("work wait").out == "ALL FINISHED\n"
    assert world.refused(f"work resume --item {item}", "agent") == "hold_needs_person"
    assert world.ok(f"work resume --item {item}")["group"] == "moving"
    assert queue(world) == [item]


@pytest.mark.parametrize("outcome", ["ok", "incomplete", "failed", "stopped", "interrupted"])
def test_only_an_attempt_that_ended_ok_opens_the_gate(world, app, outcome):
    first = Build(world, requested_item(world, app))
    second = requested_item(world, app, "--wait-for 1")
    assert standing(world, second) == ("blocked", "It waits for item 1")
    assert world.refused("work claim --item 2 --kind implement", "runner") == "work_item_blocked"
    # No job runs in between: a runner that asks at once must be told the truth.
    world.ok(f"work release --item {first.item} --outcome {outcome}", "runner")
    assert queue(world) == {"ok": [2], "interrupted": [1]}.get(outcome, [])
    assert board(world)["blocked"] == ([] if outcome == "ok" else [2])
    if outcome not in ("ok", "interrupted"):
        assert standing(world, second) == ("blocked", f"It waits for item 1, which ended {outcome}")
        world.ok("work build --item 1")
        Build(world, 1).release()
        assert queue(world) == [2]


def test_an_earlier_success_does_not_open_the_gate_while_the_predecessor_is_built_again(world, app):
    Build(world, requested_item(world, app)).release()
    world.ok("work build --item 1")
    requested_item(world, app, "--wait-for 1")
    assert queue(world) == [1]


def test_a_cycle_or_an_unknown_predecessor_is_refused_and_stores_nothing(world, app):
    requested_item(world, app)
    requested_item(world, app, "--wait-for 1")
    requested_item(world, app, "--wait-for 2")
    assert "item 1 waits for 3 waits for 2 waits for 1" in world.run("work build --item 1 --wait-for 3").err
    assert world.refused("work build --item 1 --wait-for 1") == "dependency_cycle"
    issue = app.open_issue("New").number
    assert world.refused(f"work build --issue {issue} --repo acme/app --wait-for 9") == "work_item_not_found"
    assert world.refused(f"work build --issue {issue} --repo acme/app --local --wait-for 1") == "invalid_usage"
    assert (queue(world), board(world)["blocked"], board(world)["moving"]) == ([1], [2, 3], [1])


@pytest.mark.parametrize(
    ("authority", "contents", "opens"), [("none", "read", False), ("push", "write", False), ("pr", "write", True)]
)
def test_the_server_enforces_a_builds_authority(world, app, authority, contents, opens):
    build = Build(world, requested_item(world, app, f"--authority {authority}"))
    assert build.git_token().json()["permissions"] == {"contents": contents}
    app.commit(build.branch, {"a.py": "x"})
    assert build.open_pr().get("error", {}).get("code") == (None if opens else "authority_too_low")


def test_an_agent_cannot_raise_authority_and_an_amend_keeps_it(world, app):
    build = Build(world, requested_item(world, app, "--authority push"))
    assert world.refused("work build --item 1 --authority pr", key=build.key) == "forbidden"
    assert world.refused("work build --item 1", "agent") == "authority_needs_person"
    build.release()
    world.pull_on_item(app, item=1)
    world.ok("work comment --item 1 --fail --body No")
    assert Build(world, 1, "amend").claim["authority"] == "push"
    world.ok("work build --item 1 --authority none", "agent")
    world.ok("work build --item 1")
    assert world.ok("work release --item 1 --outcome ok", "runner")["authority"] == "push"


def test_a_query_is_with_you_until_a_person_decides_it(world, app):
    assert world.refused(f"work send --item {requested_item(world, app)} --body Hello") == "no_build_running"
    build = Build(world, 1)
    first, again, second = (
        world.ok(f"work ask --item 1 --body '{each}?'", key=build.key)["id"] for each in ("Red", "Red", "Big")
    )
    assert first == again
    assert standing(world, 1) == ("with you", "An agent asks: Red?")
    assert world.refused("work ask --item 1 --body Why") == "ask_needs_agent"
    assert world.refused("work decide --item 1 --body Yes", key=build.key) == "decide_needs_person"
    assert world.refused("work decide --item 1 --body Yes") == "query_ambiguous"
    world.ok("work comment --item 1 --body 'A note decides nothing'")
    world.ok(f"work decide --item 1 --query {first} --body Yes")
    assert world.refused(f"work decide --item 1 --query {first} --body No") == "query_not_found"
    assert world.ok("work decide --item 1 --body Small")["query"] == second
    assert standing(world, 1) == ("moving", "Building now")


def test_the_package_holds_five_files_in_which_peoples_text_stays_text(world, app):
    issue = app.open_issue("Add a thing", body="As requested.\n```\n# Decisions")
    world.ok(f"work build --issue {issue.number} --repo acme/app --note 'For people'")
    build = Build(world, 1)
    assert "Fix body: It is blank." in world.run("work send --item 1 --body ' '").err
    world.ok("work send --item 1 --body 'Use blue'")
    world.ok("work ask --item 1 --body Red?", key=build.key)
    world.ok("work decide --item 1 --body Never")
    world.ok("work ask --item 1 --body Big?", key=build.key)
    issue.edit(body="Edited.")
    world.settle()

    def exported(**who):
        assert world.ok("work export --item 1", **who)["folder"] == str(Path.cwd() / "+/_WORK/1")
        return {path.name: path.read_text() for path in Path("+/_WORK/1").iterdir()}

    files = exported(key=build.key)
    words = ["As requested", "Edited", "For people", "Group: with you", "Use blue", "Red?", "Never", "Big?"]
    assert {name: [word for word in words if word in text] for name, text in files.items()} == {
        "work.md": ["As requested"],
        "state.md": ["Group: with you", "Big?"],
        "queries.md": ["Big?"],
        "messages.md": ["Use blue"],
        "decisions.md": ["Red?", "Never"],
    }
    assert "````text\nAs requested.\n```\n# Decisions\n````" in files["work.md"]
    assert "Edited." in exported()["work.md"]


def test_closing_is_refused_with_every_reason_and_a_new_request_reopens(world, app):
    build = Build(world, requested_item(world, app), flags="--host builder")
    world.ok("work ask --item 1 --body Red?", key=build.key)
    pull, _ = world.pull_on_item(app, item=1)
    refusal = world.run("work close --item 1").err
    assert all(
        each in refusal for each in ("builder is building it", "query 1 has no", "acme/app#2 is open", "work_item_open")
    )

    build.release("failed")
    world.ok("work decide --item 1 --body No")
    pull.close()
    world.settle()
    assert world.ok("work close --item 1")["closedAt"]
    assert world.run("work board").out == "No unfinished items.\n"
    world.ok("work build --item 1")
    assert "a build is requested" in world.run("work close --item 1").err
    Build(world, 1).release("failed")
    assert board(world)["with you"] == [1]
