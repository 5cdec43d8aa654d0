"""How a worker shows that it is alive. Only `doctor` reads this: no job depends on it."""

from sqlalchemy import delete, func, select

from outerlayer import clock
from outerlayer.store.database import Database
from outerlayer.store.tables import Heartbeat

BEAT_SECONDS = 20
_DEAD_AFTER = 3 * BEAT_SECONDS


def beat(database: Database, worker: str) -> None:
    now = clock.timestamp()
    with database.write() as transaction:
        transaction.execute(delete(Heartbeat).where(Heartbeat.seen_at < now - _DEAD_AFTER))
        transaction.merge(Heartbeat(worker=worker, seen_at=now))


def retire(database: Database, worker: str) -> None:
    with database.statement() as connection:
        connection.execute(delete(Heartbeat).filter_by(worker=worker))


def live_workers(database: Database) -> int:
    with database.read() as session:
        return session.scalar(select(func.count()).where(Heartbeat.seen_at >= clock.timestamp() - _DEAD_AFTER)) or 0
