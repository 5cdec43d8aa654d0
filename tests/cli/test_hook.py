import json
from pathlib import Path

import pytest

from tests.support.git import make_checkout
from tests.support.transcripts import bash, write_transcript


@pytest.fixture
def repository(world):
    make_checkout()
    repository = world.repository()
    world.item(repository)
    return repository


def fire(world, name, line="ls", stdout="", session="s1", **options):
    """Returns what the hook has to tell the user."""
    event = {"hook_event_name": name, "session_id": session, "transcript_path": str(Path.cwd() / f"{session}.jsonl")}
    event |= {"tool_name": "Bash", "tool_input": {"command": line}, "tool_response": {"stdout": stdout}}
    ran = world.run("hook", **{"stdin": json.dumps(event), "OUTERLAYER_WORK": 1} | options)
    assert ran.code == 0
    return ran.out and ran.json["systemMessage"]


def status(world):
    return world.ok("work status --item 1")


def test_a_session_links_declares_syncs_and_releases(world, repository):
    assert fire(world, "SessionStart", CLAUDE_ENV_FILE="env.sh") == ""
    assert Path("env.sh").read_text().strip() == "export OUTERLAYER_SESSION_ID=s1"
    assert status(world)["claim"]["sessionId"] == "s1"
    assert "linked, with no lease" in fire(world, "SessionStart", session="s2")

    url = f"https://github.com/acme/app/pull/{repository.open_pull({'a': 'a'}).number}\n"
    assert fire(world, "PostToolUse", "git push && gh pr create --fill", url) == ""
    write_transcript(bash("pytest"))
    assert fire(world, "Stop") == ""
    during = status(world)
    assert (len(during["pullRequests"]), during["sessions"][0]["agent"]) == (1, "claude-code")
    assert during["claim"]

    assert fire(world, "SessionEnd") == ""
    assert status(world)["claim"] is None


def test_only_a_pull_request_that_gh_opened_is_declared(world, repository):
    first, second = (f"https://github.com/acme/app/pull/{repository.open_pull({n: n}, head=n).number}\n" for n in "ab")
    assert fire(world, "PostToolUse", "gh pr view --json url -q .url", first) == ""
    assert fire(world, "PostToolUse", "echo 'gh pr create'", first) == ""
    assert "outerlayer work pr" in fire(world, "PostToolUse", "gh pr list; gh pr create", first + second)
    assert status(world)["pullRequests"] == []


def test_renewals_are_throttled(world, repository):
    fire(world, "SessionStart")
    expiry = status(world)["claim"]["expiresAt"]
    fire(world, "PostToolUse")
    assert status(world)["claim"]["expiresAt"] == expiry
    world.advance(61)
    fire(world, "PostToolUseFailure")
    assert status(world)["claim"]["expiresAt"] > expiry


def test_the_call_after_a_release_takes_the_lease_again(world, repository):
    fire(world, "SessionStart")
    world.advance(61)
    world.ok("work release --item 1", "agent")
    fire(world, "PostToolUse", "outerlayer work release")
    fire(world, "Stop")
    assert status(world)["claim"] is None
    fire(world, "PostToolUse")
    assert status(world)["claim"]["sessionId"] == "s1"


def test_a_session_that_cannot_sync_still_releases(world, repository):
    fire(world, "SessionStart")
    Path("s1.jsonl").write_text("not a transcript")
    assert "holds no Claude Code message" in fire(world, "SessionEnd")
    assert status(world)["claim"] is None


def test_sync_finds_the_sessions_noted_for_this_checkout(world, repository, monkeypatch, tmp_path):
    for session in ("s1", "s2"):
        fire(world, "SessionStart", session=session)
        write_transcript(bash("make"), f"{session}.jsonl")
    assert [(each["sessionId"], each["item"]) for each in world.ok("sync")["sessions"]] == [("s1", 1), ("s2", 1)]
    monkeypatch.chdir(tmp_path)
    assert world.refused("sync") == "no_transcript"


FAULTS = {
    "no item": ({"OUTERLAYER_WORK": ""}, ""),
    "not a number": ({"OUTERLAYER_WORK": "seven"}, "OUTERLAYER_WORK must be"),
    "unknown item": ({"OUTERLAYER_WORK": 9}, "no item 9"),
    "not connected": ({"who": None}, "OUTERLAYER_"),
    "not an address": ({"OUTERLAYER_URL": "nowhere"}, "must start with"),
    "not JSON": ({"stdin": "{"}, "The hook failed"),
    "not an event": ({"stdin": "[]"}, "The hook failed"),
}


@pytest.mark.parametrize(("options", "words"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_reported_and_never_breaks_the_agent(world, repository, options, words):
    said = fire(world, "SessionStart", **options)
    assert words in said if words else said == ""
    assert status(world)["sessions"] == []


def test_a_host_builds_session_links_and_syncs_and_leaves_the_claim_alone(world, repository):
    world.ok("work build --item 1")
    key = world.ok("work claim --item 1 --kind implement", "runner")["itemKey"]
    claim = status(world)["claim"]
    write_transcript(bash(f"echo {key}"))

    assert [fire(world, name, key=key) for name in ("SessionStart", "PostToolUse", "SessionEnd")] == ["", "", ""]

    after = status(world)
    assert (after["claims"], after["sessions"][0]["agent"]) == ([claim], "claude-code")
    by_the_runner = world.ok("sync s1.jsonl", "runner")["sessions"][0]
    assert by_the_runner["activity"]["commands"] == [{"line": "echo [redacted]", "status": "ok"}]
