import re

import pytest

from tests.support.browser import FACTORY, Browser, words
from tests.support.builds import Build, requested_item

COMMITS = {"baselineCommit": "a" * 40, "resultCommit": "b" * 40}


@pytest.fixture
def app(world):
    repository = world.repository()
    repository.grant("writer", "write")
    repository.grant("reader", "read")
    return repository


def status(world, item):
    return world.ok(f"work status --item {item}")


def test_a_member_decides_a_query_and_messages_the_build(world, app):
    build, url = Build(world, requested_item(world, app)), status(world, 1)["url"]
    first, second = (
        world.api("POST", "/work/1/queries", key=build.key, json={"body": body}).json()["id"]
        for body in ("Red or <blue>?", "How large?")
    )
    browser = Browser.signed_in(world, "writer")
    page = browser.open(url).text
    assert page.index("Red or &lt;blue&gt;?") < page.index('aria-label="Verdict"')
    assert re.findall(r'name="query" value="(\d+)"', page) == [str(first), str(second)]
    assert "<button" not in Browser.signed_in(world, "reader").open(url).text.partition("<main")[2]

    assert browser.submit(f"{url}/decide", query=first, body=" ").status_code == 400
    browser.submit(f"{url}/decide", query=first, body="Blue")
    again = browser.submit(f"{url}/decide", query=first, body="Red")
    assert (again.status_code, [each["id"] for each in status(world, 1)["queries"]]) == (404, [second])

    page = words(browser.submit(f"{url}/send", body="Mind the docs").text)
    assert "a host build asked just now waits for a decision How large?" in page
    assert "writer decided just now Red or <blue>? Blue" in page
    assert "writer sent the build a message just now Mind the docs" in page


def test_an_interrupted_item_is_held_and_resumed(world, app):
    Build(world, requested_item(world, app)).release("interrupted")
    browser, url = Browser.signed_in(world, "writer"), status(world, 1)["url"]

    page = browser.submit(f"{url}/hold", note="After the release").text
    assert re.search(r'class="badge (\w+)"><svg[^\n]*</svg> interrupted', page)[1] == "idle"
    assert "writer put it on hold" in page
    assert status(world, 1)["reason"] == "A person put it on hold: After the release"

    browser.submit(f"{url}/resume")
    assert status(world, 1)["group"] == "moving"


def test_a_batch_shows_its_terms_and_ledger_and_a_rerun_says_what_it_leaves(world, app):
    first, second = (status(world, world.item(app, title))["url"] for title in ("Lay <it>", "Use it"))
    terms = "--wait-for 2:1 --authority push --expires 1h --instructions '<Briefly>'"
    digest = world.ok(f"batch prepare --item 1 --item 2 {terms}")["digest"]
    world.ok("batch run 1")
    browser, path = Browser.signed_in(world, "writer"), f"{FACTORY}/batches/1"

    page = browser.open(second).text
    assert "Authority push pushes its branch" in words(page)
    assert f'href="{first.removeprefix(world.url)}">Item 1: Lay &lt;it&gt;' in page
    assert all(f'href="{path}"' in each for each in (page, browser.open(f"{FACTORY}/work").text))
    assert browser.submit(f"{second}/build").status_code == 409
    assert status(world, 2)["buildRequest"]["batch"] == 1

    for item, outcome in (1, "ok"), (2, "failed"):
        Build(world, item, flags="--host box")
        world.api("POST", f"/work/{item}/claim/release", "runner", json={"outcome": outcome} | COMMITS)
    page = words(Browser.signed_in(world, "reader").open(path).text)
    for expected in "1 of 2 at the target", "Lay <it>", "after item 1", "ended failed", "<Briefly>", digest:
        assert expected in page
    assert all("baseline aaaaaaa · result bbbbbbb" in each for each in (page, words(browser.open(first).text)))

    for page in browser.open(second), browser.submit(f"{second}/build"):
        assert "This build is outside batch 1" in page.text
        assert "does not wait for item 1" in page.text
    assert status(world, 2)["buildRequest"]["authority"] == "push"

    world.skip(3600)
    assert "Batch 1 has expired" in browser.open(path).text
    world.ok("batch cancel 1")
    assert "member cancelled it" in browser.open(path).text
    assert path not in browser.open(f"{FACTORY}/work").text
    assert [browser.open(f"{FACTORY}/batches/{number}").status_code for number in (2, 10**30)] == [404, 404]
    assert Browser.signed_in(world, "stranger").open(path).status_code == 404
