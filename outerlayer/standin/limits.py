"""An installation's primary and secondary rate limits."""

import math
import time
from collections import deque

from .basics import Refusal, now

HOURLY_QUOTA = 5000
HOUR = 3600
WRITE_POINTS = 5


class Window:
    """At most `allowed` points in any `seconds`."""

    def __init__(self, allowed: int, seconds: int) -> None:
        self.allowed = allowed
        self.seconds = seconds
        self._spent: deque[float] = deque()

    def wait_for(self, points: int) -> float:
        while self._spent and self._spent[0] <= time.time() - self.seconds:
            self._spent.popleft()
        excess = len(self._spent) + points - self.allowed
        return self._spent[excess - 1] + self.seconds - time.time() if excess > 0 else 0

    def spend(self, points: int) -> None:
        self._spent.extend([time.time()] * points)


class RateLimited:
    """`quota` is what remains until `quota_resets_at`; None counts nothing.

    The secondary limits are counted only once `secondary_limits` is set, because tests outrun them.
    """

    def __init__(self) -> None:
        self.quota: int | None = None
        self.quota_resets_at: float = now() + HOUR
        self.secondary_limits = False
        self._exhausted_until = 0.0
        self._secondary_until = 0.0
        self._retry_after = True
        self._points = Window(900, 60)
        self._content = (Window(80, 60), Window(500, HOUR))

    def limit(self, seconds: float, secondary: bool = False, retry_after: bool = True) -> None:
        """Refuse every call for a while. As on GitHub, only a secondary limit can say `retry-after`."""
        if secondary:
            self._secondary_until, self._retry_after = time.time() + seconds, retry_after
        else:
            self._exhausted_until = self.quota_resets_at = time.time() + seconds

    def admit(self, method: str) -> None:
        if time.time() >= self.quota_resets_at:
            self.quota_resets_at = now() + HOUR
            self.quota = None if self.quota is None else HOURLY_QUOTA
        if self._remaining() <= 0:
            raise Refusal(403, "API rate limit exceeded for this installation.")
        if (wait := self._secondary_until - time.time()) > 0:
            raise _secondary_refusal(wait if self._retry_after else None)
        if self.secondary_limits:
            self._count_secondary(method)

    def charge(self) -> None:
        if self.quota is not None:
            self.quota -= 1

    def rate_headers(self) -> dict[str, str]:
        return rate_headers(self._remaining(), self.quota_resets_at)

    def _remaining(self) -> int:
        if time.time() < self._exhausted_until:
            return 0
        return HOURLY_QUOTA if self.quota is None else self.quota

    def _count_secondary(self, method: str) -> None:
        costs = [(self._points, 1 if method == "GET" else WRITE_POINTS)]
        if method == "POST":
            costs += [(window, 1) for window in self._content]
        if (wait := max(window.wait_for(points) for window, points in costs)) > 0:
            raise _secondary_refusal(wait)
        for window, points in costs:
            window.spend(points)


def rate_headers(remaining: int = HOURLY_QUOTA, resets_at: float | None = None) -> dict[str, str]:
    limit = max(HOURLY_QUOTA, remaining)
    return {
        "x-ratelimit-limit": str(limit),
        "x-ratelimit-remaining": str(remaining),
        "x-ratelimit-used": str(limit - remaining),
        "x-ratelimit-reset": str(math.ceil(resets_at or now() + HOUR)),
        "x-ratelimit-resource": "core",
    }


def _secondary_refusal(wait: float | None) -> Refusal:
    message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
    return Refusal(403, message, headers={} if wait is None else {"retry-after": str(math.ceil(wait))})
