from outerlayer.standin import StandIn
from tests.support.services import Deployment
from tests.support.world import GATING, POLICY, shown


def test_the_procfile_rides_out_the_loss_of_postgresql_and_of_redis(postgres, redis):
    redis.flush()
    settings = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url, "WEB_CONCURRENCY": 1}
    # A job that the outage cuts off keeps its lease until that runs out.
    settings |= {"OUTERLAYER_LEASE_SECONDS": 7, "OUTERLAYER_GITHUB_TIMEOUT": 3}
    with StandIn() as hub, Deployment(hub, workers=1, **settings) as app:
        hub.echo = False
        repository = hub.install("acme").create_repository("app", files={POLICY: f"{GATING}pull_requests: all\n"})
        app.admin("factory create main")
        app.admin("repo link acme/app --factory main")
        app.admin("repo summaries acme/app on")
        pull = repository.open_pull({"app.py": "one"})
        app.until(lambda: shown(pull), "the first check")

        def push(content):
            pull.push({"app.py": content})
            return [each for each in hub.deliveries if each.action == "synchronize"][-1]

        postgres.stop()
        try:
            refused = push("two")
            assert refused.status_code == 503
            assert [app.http.get(path).status_code for path in ("/readyz", "/healthz")] == [503, 200]
        finally:
            postgres.start()
        assert hub.deliver(refused) == 202
        app.until(lambda: shown(pull), "a check after PostgreSQL came back")

        redis.stop()
        try:
            assert push("three").status_code == 202
        finally:
            redis.start()
        app.until(lambda: shown(pull), "a check after Redis came back")

        assert set(app.stop().values()) == {0}, app.logs
        assert postgres.password not in app.logs
        assert redis.password not in app.logs
