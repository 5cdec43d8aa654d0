import html
import json
import re

import httpx
import jwt
import pytest

HOME = "http://127.0.0.1:1"  # only ever named in redirects, which are not followed
MANIFEST = {"url": HOME, "redirect_url": f"{HOME}/created", "setup_url": f"{HOME}/installed"}


@pytest.fixture
def browser(hub, client):
    browser = client()
    browser.base_url = hub.url
    return browser


def press_button(browser, page):
    return browser.post(html.unescape(re.search(r'action="(.*?)"', page.text)[1]))


def query_of(redirect):
    return dict(httpx.URL(redirect.headers["location"]).params)


def test_an_app_is_created_from_a_manifest_and_installed(hub, browser, installation):
    manifest = json.dumps(MANIFEST | {"default_permissions": {"checks": "write"}})
    page = browser.post("/organizations/acme/settings/apps/new?state=s", data={"manifest": manifest})
    created = query_of(press_button(browser, page))
    assert (created["state"], hub.app.permissions) == ("s", {"checks": "write", "metadata": "read"})
    conversion = f"/api/v3/app-manifests/{created['code']}/conversions"
    assert browser.post(conversion).json()["pem"] == hub.app.private_key
    assert browser.post(conversion).status_code == 404

    installed = press_button(browser, browser.get(f"/apps/{hub.app.slug}/installations/new"))
    assert query_of(installed)["installation_id"] == str(installation.id)
    assert [delivery.action for delivery in hub.deliveries] == ["created", "created"]


@pytest.mark.parametrize("event", ["installation", "merge_group"])
def test_a_manifest_cannot_ask_for_events_it_may_not_have(browser, event):
    manifest = json.dumps(MANIFEST | {"hook_attributes": {"url": HOME}, "default_events": [event]})
    assert browser.post("/settings/apps/new", data={"manifest": manifest}).status_code == 422


def test_signing_in(hub, browser, client):
    hub.app.callback_urls, hub.signed_in = [f"{HOME}/callback"], "reviewer"
    identity = {"client_id": hub.app.client_id}
    assert browser.get("/login/oauth/authorize", params=identity | {"redirect_uri": HOME}).status_code == 400
    code = query_of(browser.get("/login/oauth/authorize", params=identity))["code"]

    def exchange(secret):
        fields = identity | {"client_secret": secret, "code": code}
        response = browser.post("/login/oauth/access_token", data=fields, headers={"Accept": "application/json"})
        return response.raise_for_status().json()

    assert exchange("wrong")["error"] == "incorrect_client_credentials"
    assert client(exchange(hub.app.client_secret)["access_token"]).get("/user").json()["login"] == "reviewer"
    assert exchange(hub.app.client_secret)["error"] == "bad_verification_code"


def test_an_actions_token_verifies_and_does_not_name_the_head_commit(hub, repo, pull, browser):
    configuration = browser.get("/_services/token/.well-known/openid-configuration").json()
    key = jwt.PyJWK(browser.get(configuration["jwks_uri"]).json()["keys"][0])
    claims = jwt.decode(hub.actions_token(repo, audience="ours"), key, audience="ours", issuer=configuration["issuer"])
    assert claims["repository_id"] == str(repo.id)
    assert pull.head_sha not in claims.values()
