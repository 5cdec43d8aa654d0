"""What a load balancer asks."""

from flask import Blueprint
from sqlalchemy import select

from outerlayer.store.tables import Job
from webhook.context import runtime

health = Blueprint("health", __name__)


@health.get("/healthz")
def alive() -> dict[str, str]:
    return {"status": "ok"}


@health.get("/readyz")
def ready() -> dict[str, str]:
    """Only the database counts: without the broker a delivery is still safe, and is handled late."""
    with runtime().database.read() as session:
        session.execute(select(Job.key).limit(1))
    return {"status": "ok"}
