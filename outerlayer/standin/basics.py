"""Ids, times and errors, as GitHub has them."""

import itertools
import time
from collections.abc import Mapping
from typing import Any

Json = dict[str, Any]

# Counted for the whole process, so that a cache which outlives one stand-in never matches the next one's objects.
small_id = itertools.count(10_001).__next__
# Comments, check runs and deliveries outgrew 32 bits on GitHub.
large_id = itertools.count(5_000_000_001).__next__


def now() -> int:
    """Whole seconds, so that two changes can share a timestamp."""
    return int(time.time())


def timestamp(seconds: float | None) -> str | None:
    return None if seconds is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


class Refusal(Exception):
    """An error reply."""

    def __init__(
        self, status: int, message: str, *, errors: list[Json] | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.headers = dict(headers or {})
        self.body: Json = {
            "message": message,
            "documentation_url": "https://docs.github.com/rest",
            "status": str(status),
        }
        if errors:
            self.body["errors"] = errors


def not_found() -> Refusal:
    return Refusal(404, "Not Found")


def invalid(resource: str, **error: str) -> Refusal:
    return Refusal(422, "Validation Failed", errors=[{"resource": resource, "code": "custom", **error}])
