import psycopg
from sqlalchemy import func, select


def test_the_first_delivery_after_a_quiet_restart_of_postgresql_is_accepted(make_world, postgres):
    world = make_world(DATABASE_URL=postgres.new_database())
    repository = world.repository()
    postgres.restart()
    repository.open_pull({"app.py": "one"})
    assert [each.status_code for each in world.hub.deliveries if each.event == "pull_request"] == [202]
    assert {each.status_code for each in world.hub.deliveries} <= {200, 202}


def test_a_connection_that_the_server_ended_a_moment_ago_is_replaced(make_world, postgres):
    url = postgres.new_database()
    database = make_world(DATABASE_URL=url).runtime.database
    with psycopg.connect(url) as operator:
        with database.read() as session:
            ended = session.scalar(select(func.pg_backend_pid()))
        operator.execute("SELECT pg_terminate_backend(%s, 5000)", [ended])
    with database.read() as session:
        assert session.scalar(select(func.pg_backend_pid())) != ended
