import pytest
from sqlalchemy import select

from outerlayer.store.tables import Key


def test_linking_a_second_repository_says_which_files_are_ignored(world):
    world.repository("api")
    world.installation.create_repository("web")
    ran = world.run("admin repo link acme/web --factory main", None)
    assert "files on acme/api's default branch. Those in acme/web are ignored" in ran.out


def test_installing_lists_repositories_and_links_none(world):
    world.installation.create_repository("app")
    world.settle()
    assert world.admin("repo list") == [{"name": "acme/app", "factory": None, "summaries": False, "reachable": True}]


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("factory create main", "factory_exists"),
        ("factory create 'two words'", "invalid_request"),
        ("factory control-plane main acme/other", "repository_not_connected"),
        ("repo link acme/missing --factory main", "app_not_installed"),
        ("repo link acme/app --factory nowhere", "factory_not_found"),
        ("repo link acme/app --factory other", "repository_linked"),
        ("repo link app --factory main", "invalid_usage"),
        ("repo summaries acme/missing on", "repository_not_connected"),
        ("repo unlink acme/app", "repository_is_control_plane"),
        ("key create --factory main --kind ci --name ci --role admin", "invalid_usage"),
        ("key revoke nothing", "key_not_found"),
    ],
)
def test_refusals(world, command, code):
    world.repository()
    world.admin("factory create other")
    world.admin("factory control-plane main acme/app")
    assert world.refused(f"admin {command}", None) == code


def test_unlinking_turns_the_switch_off(world):
    world.repository()
    assert world.admin("repo unlink ACME/App") == {
        "name": "acme/app",
        "factory": None,
        "summaries": False,
        "reachable": True,
    }


def test_a_key_is_stored_hashed_and_dies_when_revoked(world):
    item, secret = world.item(world.repository()), world.key("ci")
    with world.runtime.database.read() as session:
        assert not any(secret in str(vars(key)) for key in session.scalars(select(Key)))
    assert world.ok(f"work status --item {item}", "ci")["number"] == item

    [listed] = [key for key in world.admin("key list --factory main") if key["kind"] == "ci"]
    assert listed["lastUsedAt"]
    world.admin(f"key revoke {listed['id']}")

    assert world.refused(f"work status --item {item}", "ci") == "unauthenticated"


def test_a_bad_setting_is_named_and_its_value_is_not(world):
    ran = world.run("admin factory list", None, GITHUB_APP_ID="hunter2")
    assert ran.code == 1
    assert "GITHUB_APP_ID" in ran.err
    assert "hunter2" not in ran.err
