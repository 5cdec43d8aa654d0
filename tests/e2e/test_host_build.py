from tests.support.builds import Build, requested_item
from tests.support.world import POLICY, ci_check, shown

HOST_CHECK = "id: unit\nrow: The unit tests pass\nrun: { where: host, emit: unit, command: make test }\n"
FILES = {
    POLICY: "merge_gate: on-flag\ncriteria: { missing: off }\n",
    ".outerlayer/validators/unit.yaml": HOST_CHECK,
    **ci_check("e2e"),
}
WAITING = ("in_progress", "Waiting for a required result")
UNREVIEWED = ("neutral", "Checks pass, waiting for review")
FAILED = ("failure", "Changes requested")


def test_a_two_repository_build_goes_from_request_to_approval(make_world, database_url):
    world = make_world(DATABASE_URL=database_url)
    api, web = world.repository("api", FILES), world.repository("web", {})
    item = requested_item(world, api)

    def listed(flags):
        return [each["number"] for each in world.api("GET", f"/work?{flags}", "runner").json()["items"]]

    assert listed("startable=true") == [item]
    build, pulls = Build(world, item), []
    assert listed("startable=true") == []
    for repository in (api, web):
        build.push(repository, {"src/thing.py": "first"})
        pulls.append(repository.pulls[build.open_pr(f"--repository {repository.full_name}")["number"]])

    def checks():
        world.settle()
        return {shown(pull) for pull in pulls}

    assert checks() == {WAITING}
    world.ok(f"emit e2e --item {item} --result pass", "ci")
    world.run(f"emit unit --item {item} --result pass", key=build.key)
    assert checks() == {WAITING}, "a build cannot pass its own host check"
    world.ok(f"emit unit --item {item} --result pass", "runner")
    assert checks() == {UNREVIEWED}
    assert world.refused(f"work comment --item {item} --pass") == "not_reviewable"
    build.release()
    assert checks() == {UNREVIEWED}
    assert world.refused(f"work claim --item {item} --kind amend", "runner") == "work_item_not_requested"

    world.ok(f"work comment --item {item} --fail --body 'Name it better'")
    assert checks() == {FAILED}
    assert listed("needs=amend") == [item]
    amend = Build(world, item, "amend")
    amend.push(web, {"src/thing.py": "second"})
    assert not amend.open_pr("--repository acme/web")["created"]
    world.ok(f"work comment --item {item} --ready --body Renamed", key=amend.key)
    assert world.refused(f"work comment --item {item} --pass", key=amend.key) == "verdict_needs_person"
    amend.release()
    assert checks() == {FAILED}
    assert listed("needs=amend") == []

    world.ok(f"work comment --item {item} --pass")
    assert checks() == {("success", "Checks pass, approved")}
    assert (len(api.pulls), len(web.pulls)) == (1, 1)
    assert sum(token.revoked for token in world.hub.tokens) == 3
    pulls[1].push({"src/thing.py": "unseen"})
    assert UNREVIEWED in checks()
