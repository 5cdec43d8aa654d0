"""Brings a database to the schema that this release expects."""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import OperationalError

from outerlayer.refusal import misconfigured
from outerlayer.store.database import Database, unreachable

if TYPE_CHECKING:
    from alembic.config import Config

_MIGRATIONS = Path(__file__).with_name("migrations")
REVISIONS = sorted(path.name.partition("_")[0] for path in (_MIGRATIONS / "versions").glob("[0-9]*.py"))
_ADVISORY_LOCK = 0x6F75746572


def prepare(database: Database, *, migrate: bool) -> None:
    """A PostgreSQL database that holds data is migrated only on request: older processes may still be using it."""
    try:
        with database.engine.connect() as connection:
            revision = _revision(connection)
    except OperationalError as error:
        raise unreachable(error) from None
    if revision == REVISIONS[-1]:
        return
    if revision and revision not in REVISIONS:
        raise misconfigured(f"The database is at revision {revision}, from a newer release. Upgrade OuterLayer.")
    if revision and not migrate and not database.is_sqlite:
        raise misconfigured("The database is from an older release. Run `outerlayer admin migrate`.")

    from alembic import command  # a quarter of a second that most starts can do without

    with database.transaction() as connection:
        if not database.is_sqlite:
            connection.execute(text("SELECT pg_advisory_xact_lock(:id)"), {"id": _ADVISORY_LOCK})
        command.upgrade(alembic_config(connection), "head")


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    return config


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]
