"""Delegation from end to end: a runner, scripted agents, and a person who approves, waits and decides."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.git import git
from tests.support.world import GATING, POLICY, shown

UNIT = "id: unit\nrow: The unit tests pass\nrun: { where: host, emit: unit, command: test -e a.py }\n"
BUILD = "commit a.py $OUTERLAYER_WORK; open_pr; finish"


@pytest.fixture
def app(world):
    return world.repository(files={POLICY: GATING})


def approve(world, app, count, flags=""):
    issues = " ".join(f"--issue {app.open_issue(f'Part {n}', body='As approved.').number}" for n in range(count))
    world.ok(f"batch prepare {issues} --repo acme/app --expires 12h {flags}")
    return world.ok("batch run 1")


def next_event(world, host):
    """What `work wait --next` prints. Jobs run while it waits."""
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(world.ok, "work wait --next --batch 1 --timeout 60")
        host.until(waiting.done, "an event")
    event = waiting.result()
    return " ".join(str(event[name]) for name in ("item", "kind", "outcome") if event.get(name))


def heartbeats(world, host, count):
    seen = set()
    host.until(
        lambda: seen.add(world.api("GET", "/work/1").json()["claim"]["expiresAt"]) or len(seen) > count, "heartbeats"
    )


def events_to_the_end(world, host):
    return list(iter(lambda: next_event(world, host), "finished"))


def test_a_batch_of_three_runs_to_its_close_and_each_event_is_reported_once(world, app, host):
    batch = approve(world, app, 3, "--wait-for 3:1")
    host.script(1, BUILD)
    host.script(2, BUILD)
    host.script(3, f"git merge -q origin/outerlayer/1-part-0; {BUILD}")
    assert world.refused("batch close 1") == "batch_incomplete"
    runner = host.launch("start --once --max 3 --json")

    events = events_to_the_end(world, host)
    assert sorted(events) == sorted(f"{item} {what}" for item in (1, 2, 3) for what in ("started", "ended ok"))
    assert events.index("1 ended ok") < events.index("3 started")
    assert world.run("work wait --next --batch 1").out == "ALL FINISHED\n"
    assert host.outcomes(runner) == dict.fromkeys([1, 2, 3], ("ok", None))
    assert "`origin/outerlayer/1-part-0`" in host.noted("brief-3")

    closed = world.ok("batch close 1")
    assert closed["state"] == "closed"
    for entry in closed["ledger"]:
        pull = app.pulls[world.ok(f"work status --item {entry['item']}")["pullRequests"][0]["number"]]
        assert [(each["baselineCommit"], each["resultCommit"]) for each in entry["results"]] == [
            (app.tip("main"), pull.head_sha)
        ]
        assert shown(pull) == ("success", "Checks pass")
        assert f"of batch 1 (`{batch['digest'][:12]}`)" in pull.comments[0].body


def test_a_failed_predecessor_blocks_until_the_batch_is_run_again(world, app, host):
    approve(world, app, 2, "--wait-for 2:1 --authority push")
    host.script(1, "exit 1")
    host.script(2, "commit a.py 2; finish")
    assert list(host.build()) == [1]
    assert events_to_the_end(world, host) == ["1 started", "1 ended failed", "2 blocked"]
    assert "item 2: it waits for item 1, which ended failed" in world.run("batch close 1").err

    host.script(1, "commit a.py 1; open_pr 2>&1 | note refusal; finish")
    assert world.ok("batch run 1", "agent")["requested"] == [1]
    assert host.build() == {1: ("ok", None), 2: ("ok", None)}
    assert "authority_too_low" in host.noted("refusal")
    assert (len(app.branches), len(app.pulls)) == (3, 0)
    assert [[each["outcome"] for each in entry["results"]] for entry in world.ok("batch close 1")["ledger"]] == [
        ["failed", "ok"],
        ["ok"],
    ]


def test_a_query_is_answered_in_mid_build_and_a_message_reaches_the_inbox(world, app, host):
    approve(world, app, 1)
    host.configure({"claim": "6s", "idle": "2s"})
    host.script(
        1,
        """
        while sleep 0.1; do [ -e "$STAGE/quiet" ] || echo working; done &
        until grep -q 'Use blue' "$OUTERLAYER_INBOX"; do sleep 0.1; done
        outerlayer work ask --body 'Which shade?' --wait > a.py 2>/dev/null
        until grep -q Navy "$OUTERLAYER_PACKAGE/decisions.md"; do sleep 0.1; done
        touch "$OUTERLAYER_PACKAGE/state.md" 2>&1 | note touched
        git add -A; git commit -qm Paint; git show --name-only --format= | note committed; open_pr; finish
        """,
    )
    runner = host.launch("start --once --json")
    assert next_event(world, host) == "1 started"
    world.ok("work send --item 1 --body 'Use blue'")
    assert next_event(world, host) == "1 asked"
    assert world.ok("work status --item 1")["group"] == "with you"
    heartbeats(world, host, 2)
    host.signal("quiet")
    heartbeats(world, host, 4)  # It would be ended as idle, were it not waiting for a person.
    (host.stage / "quiet").unlink()
    world.ok("work decide --item 1 --body Navy")
    assert events_to_the_end(world, host) == ["1 ended ok"]
    assert host.outcomes(runner) == {1: ("ok", None)}
    assert (app.read("outerlayer/1-part-0", "a.py"), host.noted("committed")) == ("Navy\n", "a.py\n")
    assert "Read-only" in host.noted("touched")


def test_a_stuck_worker_is_reported_once_and_so_is_its_end(world, app, host):
    approve(world, app, 2, "--wait-for 2:1")
    host.configure({"claim": "15m"})
    host.script(1, "note started; sleep 600")
    runner = host.launch("start")
    host.noted("started")
    runner.kill()
    world.advance(601)
    assert [next_event(world, host), next_event(world, host)] == ["1 started", "1 stuck"]
    assert world.refused("work wait --next --batch 1 --timeout 0") == "still_running"
    world.advance(300)
    assert events_to_the_end(world, host) == ["1 ended lease_lost", "2 blocked"]


@pytest.mark.parametrize("state", ["changed", "expired"])
def test_an_edit_or_the_expiry_stops_further_claims_and_pull_requests(world, app, host, state):
    approve(world, app, 2, "--expires 4m")
    host.script(1, "await void; commit a.py 1; open_pr 2>&1 | note refusal; finish")
    runner = host.launch("start --once --json")
    host.noted("brief-1")
    if state == "changed":
        app.issues[2].edit(body="And delete the database.")
    world.advance(241 * (state == "expired"))
    host.signal("void")

    assert host.outcomes(runner) == {1: ("ok", "No pull request is open.")}
    assert f"batch_{state}" in host.noted("refusal")
    assert (app.read("outerlayer/1-part-0", "a.py"), app.pulls) == ("1\n", {})
    assert events_to_the_end(world, host) == ["1 started", "2 blocked", "1 ended ok"]
    assert world.refused("batch run 1") == world.refused("batch validate 1") == f"batch_{state}"


def test_with_no_authority_the_commits_stay_on_the_host(world, host):
    app = world.repository(files={POLICY: GATING, ".outerlayer/validators/unit.yaml": UNIT})
    world.ok(f"work build --issue {app.open_issue('Try it').number} --repo acme/app --authority none")
    host.script(1, "commit a.py one; git push -q; git fetch -q; commit a.py two; finish")
    ((outcome, reason),) = host.build().values()
    (bundle,) = (host.state / "kept").iterdir()
    assert (outcome, bundle.name in reason, list(app.branches)) == ("ok", True, ["main"])
    assert {each.permissions["contents"] for each in world.hub.tokens if len(each.permissions) <= 2} == {"read"}
    built = world.ok("work status --item 1")
    assert git("bundle", "list-heads", Path(bundle)).split() == [
        built["claims"][0]["resultCommit"],
        f"refs/heads/{built['branch']}",
    ]

    pull, _ = world.pull_on_item(app, item=1)
    assert shown(pull) == ("failure", "1 check needs attention"), "the pass was for commits that nobody can see"
