"""Failures on demand."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Fault:
    """What happens to requests whose path matches the regular expression `path`.

    The request waits for `delay`, is carried out only if it `lands`, and is answered with `status`.
    With no `status` it is only delayed. With no `times` the fault never wears off.
    """

    method: str | None = None
    path: str = ""
    status: int | None = 502
    lands: bool = False
    times: int | None = 1
    delay: float = 0.0
    headers: Mapping[str, str] = field(default_factory=dict)
    message: str = "Server Error"


class ArmedFault:
    def __init__(self, fault: Fault) -> None:
        self.fault = fault
        self._left = math.inf if fault.times is None else fault.times

    def fires(self, method: str, path: str) -> bool:
        if self._left <= 0 or self.fault.method not in (None, method) or not re.search(self.fault.path, path):
            return False
        self._left -= 1
        return True
