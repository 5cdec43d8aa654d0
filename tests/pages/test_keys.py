import re

import pytest

from tests.support.browser import FACTORY, Browser

KEYS = f"{FACTORY}/keys"


@pytest.fixture
def colleague(world):
    world.repository().grant("colleague", "write")
    return Browser.signed_in(world, "colleague")


def secret_in(page):
    return re.search(r"ol_[a-z]+_[0-9a-f]+", page.text)[0]


def revoke_paths(page):
    return re.findall(r'action="([^"]+/revoke)"', page.text)


def test_a_key_is_shown_once_and_works_until_its_owner_revokes_it(world, colleague):
    secret = secret_in(colleague.submit(KEYS, name="<laptop>"))
    assert world.api("GET", "/me", key=secret).status_code == 200
    page = colleague.open(KEYS)
    assert secret not in page.text
    assert "&lt;laptop&gt;" in page.text
    assert f"outerlayer connect --url {world.url}" in page.text
    assert revoke_paths(colleague.submit(*revoke_paths(page))) == []
    assert world.api("GET", "/me", key=secret).status_code == 401


def test_bad_requests_for_a_key_create_none(colleague):
    cases = [("ci", "x", 403), ("runner", "x", 403), ("agent", "x", 400), ("member", " ", 400), ("member", "a\0", 400)]
    for kind, name, status in cases:
        page = colleague.submit(KEYS, kind=kind, name=name)
        assert (page.status_code, revoke_paths(page)) == (status, []), (kind, name)


def test_only_admins_see_and_revoke_the_keys_of_others(world, colleague):
    admin = Browser.operator(world)
    created = admin.submit(KEYS, kind="ci", name="pipeline")
    assert secret_in(created).startswith("ol_ci_")
    assert "pipeline" not in colleague.open(KEYS).text
    assert colleague.submit(*revoke_paths(created)).status_code == 404

    theirs = colleague.submit(KEYS, name="laptop")
    world.api("GET", "/me", key=secret_in(theirs))
    page = admin.open(KEYS).text
    assert "Belongs to colleague" in page
    assert page.count("Last used") == page.count("Never used") == 1
    admin.submit(*revoke_paths(theirs))
    assert world.api("GET", "/me", key=secret_in(theirs)).status_code == 401


def test_the_keys_of_another_factory_are_out_of_reach(world, colleague):
    world.admin("factory create other --org acme")
    key = world.admin("key create --factory other --kind ci --name elsewhere")
    admin = Browser.operator(world)
    assert "elsewhere" not in admin.open(KEYS).text
    assert admin.submit(f"{KEYS}/{key['id']}/revoke").status_code == 404
