"""What a claim yields: its item key and its git tokens."""

import jwt
import pytest

from outerlayer.standin import Fault
from tests.support.builds import Build, requested_item
from tests.support.world import POLICY

ALLOW = {POLICY: "build: { workflows: allow }"}
ENDINGS = {"release": Build.release, "expiry": lambda build: build.world.advance(901)}


@pytest.fixture
def app(world):
    return world.repository(files=ALLOW)


@pytest.fixture
def web(world, app):
    """Judged under the policy of `app`, the control plane."""
    repository = world.repository("web")
    world.admin("factory control-plane main acme/app")
    return repository


@pytest.fixture
def build(world, app, web):
    return Build(world, requested_item(world, app))


def test_an_item_key_lists_its_own_item_alone(world, app, build):
    world.item(app)
    assert [each["number"] for each in world.api("GET", "/work", key=build.key).json()["items"]] == [1]


def test_an_item_key_that_the_server_did_not_sign_is_refused(world, build):
    claims = jwt.decode(build.key, options={"verify_signature": False})
    for key in (jwt.encode(claims, "x" * 32), jwt.encode(claims, None, "none"), "a.b"):
        assert world.refused("work status --item 1", key=key) == "unauthenticated"


@pytest.mark.parametrize("ending", ENDINGS)
def test_credentials_end_with_their_claim_and_the_next_does_not_revive_them(world, app, web, build, ending):
    tokens = [build.git_token(web).json()["token"] for _ in range(2)]
    world.settle()
    for token in tokens:
        web.commit(build.branch, {"a": token}, token=token)
    ENDINGS[ending](build)
    assert sum(token.revoked for token in world.hub.tokens) == len(set(tokens)) == 2
    assert build.git_token().json()["error"]["code"] == "claim_expired"
    world.ok("work build --item 1")
    assert world.ok("work status --item 1", key=Build(world, 1).key)["number"] == 1
    assert world.refused("work status --item 1", key=build.key) == "claim_expired"


def test_revoking_outlasts_an_outage(world, build):
    build.git_token()
    world.hub.inject(Fault("DELETE", "/installation/token", times=None))
    world.ok("work release --item 1", "runner")
    world.settle(failing=True)
    world.hub.clear_faults()
    world.advance(120)
    assert sum(token.revoked for token in world.hub.tokens) == 1


def test_a_git_token_reaches_one_repository_under_its_own_default_branchs_rule(world, app, web, build):
    world.installation.accept_permissions(world.installation.permissions | {"workflows": "write"})
    workflow = {".github/workflows/ci.yml": "on: push"}
    assert build.git_token().json()["permissions"] == {"contents": "write", "workflows": "write"}
    build.push(app, workflow)
    build.push(web, ALLOW)
    narrow = build.git_token(web).json()
    assert narrow["permissions"] == {"contents": "write"}
    with pytest.raises(PermissionError, match="workflows"):
        web.commit(build.branch, workflow, token=narrow["token"])
    with pytest.raises(PermissionError, match="does not reach"):
        app.commit(build.branch, {"a": "a"}, token=narrow["token"])


def test_a_git_token_that_cannot_be_had_says_why(world, web, build):
    assert build.git_token(world.repository("later")).json()["error"]["code"] == "repository_not_in_claim"
    world.installation.accept_permissions(world.installation.permissions | {"contents": "read"})
    assert build.git_token(web).json()["error"]["code"] == "app_permission_missing"
