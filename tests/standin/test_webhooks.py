import hmac
import json

from outerlayer.standin import StandIn


def events(deliveries):
    return [f"{each.event}.{each.action}" if each.action else each.event for each in deliveries]


def test_a_delivery_is_signed_and_arrives_before_the_method_returns(hub, repo, received):
    repo.commit("main", {"README.md": None, "new": "x", "src/app.py": "y"})
    [request] = received
    digest = hmac.new(hub.app.webhook_secret.encode(), request.get_data(), "sha256").hexdigest()
    assert request.headers["X-Hub-Signature-256"] == f"sha256={digest}"
    [commit] = request.json["commits"]
    assert (commit["added"], commit["modified"], commit["removed"]) == (["new"], ["src/app.py"], ["README.md"])


def test_a_delivery_can_be_a_form(hub, as_app, received):
    as_app.patch("/app/hook/config", json={"content_type": "form"})
    assert hub.send("ping", {"zen": "x"}) == 202
    assert json.loads(received[0].form["payload"]) == {"zen": "x"}


def test_a_dropped_delivery_can_be_found_and_resent(hub, repo, as_app, received):
    hub.delivery_mode = "drop"
    repo.open_issue("Title")
    hub.delivery_mode = "send"
    page = as_app.get("/app/hook/deliveries?per_page=1")
    [lost] = page.json()
    assert (lost["event"], lost["status_code"], received) == ("issues", 0, [])
    as_app.post(f"/app/hook/deliveries/{lost['id']}/attempts")
    hub.flush()
    assert received[0].headers["X-GitHub-Delivery"] == lost["guid"]
    assert hub.deliveries[-1].redelivery
    assert as_app.get(page.links["next"]["url"]).json()[0]["event"] == "installation_repositories"


def test_held_deliveries_go_in_any_order_any_number_of_times(hub, repo, received):
    hub.delivery_mode = "hold"
    repo.open_issue("Title").close()
    opened, closed = hub.held
    for delivery in (closed, opened, opened):
        hub.deliver(delivery)
    assert [request.json["issue"]["state"] for request in received] == ["closed", "open", "open"]


def test_the_app_hears_its_own_writes_unless_echo_is_off(hub, pull, api, received):
    for hub.echo in (True, False):
        api.post("/issues/1/comments", json={"body": "x"})
    hub.flush()
    assert [request.json["sender"]["login"] for request in received] == [f"{hub.app.slug}[bot]"]


def test_only_subscribed_events_are_sent():
    with StandIn(events=["pull_request"]) as hub:
        hub.install("acme").create_repository("app").open_pull({"a": "a"}).enqueue()
    assert events(hub.deliveries) == ["installation.created", "installation_repositories.added", "pull_request.opened"]


def test_a_pull_requests_life(hub, repo, pull):
    repo.commit("release/1", {})
    start = len(hub.deliveries)
    pull.push({"b": "b"})
    pull.retarget("release/1")
    group = pull.enqueue()
    group.destroy()
    pull.merge()
    assert group.head_ref == f"refs/heads/gh-readonly-queue/release/1/pr-1-{group.base_sha}"
    assert [name for name in events(hub.deliveries[start:]) if name != "push"] == [
        "pull_request.synchronize",
        "pull_request.edited",
        "merge_group.checks_requested",
        "merge_group.destroyed",
        "pull_request.closed",
    ]


def test_a_forks_rerun_lists_no_pull_requests(hub, repo, api):
    pull = repo.open_pull({"a": "a"}, fork=True, author=None)
    assert hub.deliveries[-1].payload["pull_request"]["user"] is None
    hub.echo = False
    api.post("/check-runs", json={"name": "OuterLayer evidence", "head_sha": pull.head_sha})
    pull.rerun()
    pull.rerun_suite()
    assert [each.payload[each.event]["pull_requests"] for each in hub.deliveries[-2:]] == [[], []]
    assert list(repo.branches) == ["main"]
