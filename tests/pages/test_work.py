import re

from tests.support.browser import FACTORY, Browser
from webhook.pages import work


def titles(page):
    return re.findall(r'/work/\w+">([^<]+)</a>', page.text)


def test_items_are_listed_by_section_and_filtered(world):
    api, web = world.repository("api"), world.repository("web")
    browser = Browser.operator(world)
    assert "Nothing is on Work yet" in browser.open(f"{FACTORY}/work").text

    world.item(api, "Idle")
    world.pull_on_item(web, item=world.item(web, "In review"))
    world.ok(f"work build --item {world.item(api, 'Requested')}")

    assert titles(browser.open(FACTORY)) == ["In review", "Requested", "Idle"]
    assert titles(browser.open(f"{FACTORY}/work?repository=acme/api")) == ["Requested", "Idle"]
    assert titles(browser.open(f"{FACTORY}/work?repository=acme/api&stage=spec")) == ["Idle"]
    assert "No item fits" in browser.open(f"{FACTORY}/work?repository=acme/api&stage=review").text


def test_a_long_section_goes_on_to_older_items(world, monkeypatch):
    monkeypatch.setattr(work, "PAGE_LENGTH", 1)
    repository = world.repository()
    for title in ("First", "Second"):
        world.item(repository, title)
    browser = Browser.operator(world)

    page = browser.open(f"{FACTORY}/work")
    older = re.search(r'href="([^"]+)">Older items', page.text)[1].replace("&amp;", "&")

    assert (titles(page), titles(browser.open(older))) == (["Second"], ["First"])
