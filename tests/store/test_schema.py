import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from outerlayer.store.tables import Job


def test_the_migrations_build_what_the_models_describe(make_world, database_url):
    with make_world(DATABASE_URL=database_url).runtime.database.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, Job.metadata) == []


def test_a_database_from_a_newer_release_is_refused_and_left_alone(make_world, database_url):
    world = make_world(DATABASE_URL=database_url)
    with world.runtime.database.transaction() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    for command in ("admin migrate", "admin factory list"):
        ran = world.run(command, None)
        assert ran.code == 1
        assert "revision 9999, from a newer release" in ran.err


@pytest.mark.parametrize("setting", ["OUTERLAYER_SECRET_KEY", "OUTERLAYER_PUBLIC_URL"])
def test_postgresql_needs_the_settings_that_processes_must_share(world, postgres, setting):
    url = postgres.new_database()
    ran = world.run("admin migrate", None, DATABASE_URL=url, **{setting: ""})
    assert ran.code == 1
    assert f"Set {setting}" in ran.err
    assert world.run("admin migrate", None, DATABASE_URL=url).code == 0
