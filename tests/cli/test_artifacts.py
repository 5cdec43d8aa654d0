"""`emit artifact` and `work comment --attach`."""

from pathlib import Path

from tests.support.checks import FAILING, PASSING, record_pass
from tests.support.world import shown

LIMIT = 25 * 2**20


def emit(world, name, options="", content=b"\x00\xff proof", item=1):
    Path(name).write_bytes(content)
    return world.ok(f"emit artifact '{name}' --item {item} {options}", "ci")


def current(world):
    return {each["id"] for each in world.api("GET", "/work/1/artifacts").json()["items"]}


def test_the_kind_follows_the_media_type(world):
    world.item(world.repository())
    kinds = {
        "screenshot": ["a.png", "B.JPG", "año 1 & 2.webp"],
        "video": ["a.mp4", "a.webm", "a.mov", "a.mkv"],
        "report": ["a.html", "a.md", "a.pdf"],
        "log": ["a.log", "a.txt"],
        "file": ["a.zip", "a.json", "plain"],
    }
    for kind, names in kinds.items():
        assert {name: emit(world, name)["kind"] for name in names} == dict.fromkeys(names, kind)

    first, link = world.run("emit artifact a.png --item 1 --caption Home", "agent").out.splitlines()
    stored = world.api("GET", f"/artifacts/{link.rpartition('/')[2]}").json()
    assert (first, link) == (f"✓ recorded screenshot {stored['id']} · item #1", f"  {stored['link']}")
    assert stored["caption"] == "Home"
    assert world.api("GET", f"/artifacts/{stored['id']}/content", "viewer").content == b"\x00\xff proof"


def test_the_limit_is_25_mb_and_a_refusal_stores_nothing(world):
    world.item(world.repository())
    largest = emit(world, "a.mp4", content=bytes(LIMIT))
    assert largest["size"] == LIMIT
    Path("a.mp4").write_bytes(bytes(LIMIT + 1))
    Path("empty.log").touch()
    Path("a.log").write_text("x")
    cases = [
        ("a.mp4", "ci", "too_large"),
        ("empty.log", "ci", "invalid_request"),
        ("missing.log", "ci", "invalid_usage"),
        (".", "ci", "invalid_usage"),
        ("a.log", "viewer", "forbidden"),
        ("a.log", "runner", "claim_not_held"),
    ]
    for name, who, code in cases:
        assert world.refused(f"emit artifact {name} --item 1", who) == code, name
    over = world.api("POST", "/work/1/artifacts?filename=a.mp4&mediaType=video/mp4", data=bytes(LIMIT + 1))
    assert (over.status_code, over.json()["error"]["code"]) == (413, "too_large")
    assert current(world) == {largest["id"]}


def test_a_criterion_is_unproven_until_it_has_a_current_artifact_of_its_kind(world):
    repository = world.repository()
    pull, item = world.pull_on_item(repository)
    world.ok("emit criteria - --item 1", stdin="- { id: AC-1, text: It looks right, proof: screenshot }")
    old, loose = emit(world, "a.png"), emit(world, "a.png")
    log, other = emit(world, "a.log", "--for AC-1"), emit(world, "a.png", "--for AC-2")
    foreign = emit(world, "a.png", item=world.item(repository))
    record_pass(world, item)
    assert current(world) == {loose["id"], log["id"], other["id"]}
    assert shown(pull) == FAILING and "needs a screenshot" in pull.comments[0].body
    assert "criterion-unproven" in [row["id"] for row in world.ok("work status --item 1")["gate"]["rows"]]

    attach = "work comment --item 1 --attach --criterion AC-1 --artifact"
    refused = [world.refused(f"{attach} {each['id']}") for each in (old, foreign, other)]
    assert refused == ["artifact_not_found", "artifact_not_found", "artifact_criterion_mismatch"]
    assert world.run(f"{attach} {loose['id']}", "agent").out == "✓ proof attached · #1 · AC-1 thread\n"
    world.settle()
    assert shown(pull) == PASSING and loose["link"] in pull.comments[0].body
    assert f"AC-1 · waits on nobody\n  proof: {loose['link']}\n" in world.run("work threads --item 1").out

    newer = emit(world, "a.png", "--for AC-1")
    world.settle()
    assert newer["link"] in pull.comments[0].body and loose["id"] not in current(world)
