import json
from pathlib import Path

import pytest

from tests.support.world import E2E_POLICY, POLICY, shown

ONE = "- { id: AC-1, text: It works }\n"
OTHER = "- { id: AC-2, text: It is easier }\n"


@pytest.fixture
def item(world):
    return world.item(world.repository())


def test_a_result_keeps_its_details(world, item):
    Path("items.json").write_text(json.dumps([{"id": "login", "result": "fail", "reason": "Timed out 😞"}]))
    options = "--link https://ci.example.com/1 --body 'One failed' --commit ABCDEF1 --items items.json"
    world.ok(f"emit e2e --result fail {options}", "ci", OUTERLAYER_WORK=item)

    [check] = world.ok(f"work status --item {item}")["checks"]
    assert (check["result"], check["link"], check["commit"]) == ("fail", "https://ci.example.com/1", "abcdef1")
    assert "Failing checks:\n  e2e: One failed\n    login: Timed out 😞" in world.run(f"work status --item {item}").out


@pytest.mark.parametrize(("who", "source"), [("member", "person"), ("agent", "agent"), ("ci", "ci")])
def test_the_credential_says_who_recorded_it(world, item, who, source):
    assert world.ok(f"emit e2e --item {item} --result pass", who)["source"] == source


@pytest.mark.parametrize(
    ("command", "who", "code"),
    [
        ("emit e2e --item 1 --result pass --link javascript:alert(1)", "ci", "invalid_request"),
        ("emit E2E --item 1 --result pass", "ci", "invalid_request"),
        ("emit finding --item 1 --result pass", "ci", "invalid_request"),
        ("emit e2e --item 1 --result maybe", "ci", "invalid_usage"),
        ("emit e2e --result pass", "ci", "invalid_usage"),
        ("emit e2e --item 9 --result pass", "ci", "work_item_not_found"),
        ("emit e2e --item 1 --result pass", "viewer", "forbidden"),
        ("emit e2e --item 1 --result pass --items failing.json", "ci", "failing_check_item"),
        ("emit e2e --item 1 --result pass --items missing.json", "ci", "invalid_usage"),
        ("emit criteria failing.json --item 1", "member", "invalid_file"),
    ],
)
def test_a_refusal_stores_nothing(world, item, command, who, code):
    Path("failing.json").write_text('[{"id": "a", "result": "fail"}]')
    assert world.refused(command, who) == code
    status = world.ok("work status --item 1")
    assert (status["checks"], status["criteria"]) == ([], None)


def test_a_persons_fail_stands_over_a_machines_pass(world):
    pull, item = world.pull_on_item(world.repository())
    for who, result, state in [("member", "fail", "failure"), ("ci", "pass", "failure"), ("member", "pass", "success")]:
        world.ok(f"emit e2e --item {item} --result {result}", who)
        world.settle()
        assert shown(pull)[0] == state


def test_status_lists_the_criteria(world, item):
    assert "Criteria: none recorded" in world.run(f"work status --item {item}").out
    world.ok(f"emit criteria - --item {item} --drafted", "agent", stdin="- { id: 1.10, text: Pretty, proof: video }")
    assert "Criteria (drafted by the build):\n  1.10  Pretty  [proof: video]" in world.run("work status --item 1").out


def test_only_a_person_replaces_criteria(world, item):
    world.ok(f"emit criteria - --item {item}", "agent", stdin=ONE)
    world.ok(f"emit criteria - --item {item}", "agent", stdin=ONE)
    assert world.refused(f"emit criteria - --item {item}", "agent", stdin=OTHER) == "criteria_replace_needs_person"
    assert world.ok(f"emit criteria - --item {item}", stdin=OTHER)["items"][0]["id"] == "AC-2"


@pytest.mark.parametrize(("set_in", "code"), [("own", 0), ("control-plane", 1)])
def test_leave_to_replace_criteria_comes_from_the_items_own_repository(world, set_in, code):
    voided = {POLICY: "criteria: { replace: anyone }\ntypo: 1\n"}
    world.repository("control", voided if set_in == "control-plane" else E2E_POLICY)
    item = world.item(world.repository("app", voided if set_in == "own" else E2E_POLICY))
    world.ok(f"emit criteria - --item {item}", stdin=ONE)
    assert world.run(f"emit criteria - --item {item}", "agent", stdin=OTHER).code == code
