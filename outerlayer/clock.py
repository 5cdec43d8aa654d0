"""The one place that asks for the time."""

import time
from datetime import UTC, datetime


def timestamp() -> float:
    return time.time()


def now() -> datetime:
    return datetime.fromtimestamp(timestamp(), UTC)
