"""One claim in the runner's hands: what every stage of a build shares."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from outerlayer import clock
from outerlayer.agent.secrets import scrub, secrets_in
from outerlayer.api_client import ApiClient
from outerlayer.refusal import Refusal
from outerlayer.runner.config import Config
from outerlayer.runner.process import Ran

_terminal = logging.getLogger(__name__)

MAX_LOG_BYTES = 64 << 10
STAGE_LINES = 200


class Ended(Exception):
    """The attempt is over, with this outcome."""

    def __init__(self, outcome: str, reason: str | None) -> None:
        super().__init__(reason)
        self.outcome = outcome
        self.reason = reason


class Attempt:
    def __init__(self, api: ApiClient, config: Config, claim: dict[str, Any], *, sandboxed: bool) -> None:
        self.api = api
        self.config = config
        self.claim = claim
        """As the server answered it."""
        self.sandboxed = sandboxed
        self.id: str = claim["id"]
        self.item: int = claim["item"]
        self.branch: str = claim["branch"]
        self.folder: Path = config.state / "builds" / self.id
        self.secrets = [api.key, claim["itemKey"], *secrets_in(os.environ)]
        self.stage = "starting"
        self.progress: str | None = None
        """The agent's latest status line."""
        self.silent_since: float | None = None
        """By the monotonic clock, and only while the agent runs."""
        self.last_comment = 0
        self.awaits_decision = False
        """Like `last_comment`, as of the latest heartbeat."""
        self._lines: deque[str] = deque(maxlen=2000)
        self._ending: Ended | None = None
        self._ended = threading.Event()

    @property
    def may_push(self) -> bool:
        return bool(self.claim["authority"] != "none")

    def end(self, outcome: str, reason: str) -> None:
        """For another thread. The build notices at its next `check`; the first reason stands."""
        self._ending = self._ending or Ended(outcome, reason)
        self._ended.set()

    def check(self, _output: bool = False) -> None:
        if self._ending:
            raise self._ending

    def pause(self, seconds: float) -> None:
        self._ended.wait(seconds)
        self.check()

    def call(
        self, method: str, path: str, body: Mapping[str, Any] | None = None, session_id: str | None = None, **more: Any
    ) -> Any:
        """`path` is below the item's. An outage is waited out for as long as a claim lasts."""
        deadline, pause = time.monotonic() + self.config.limits.claim, 0.25
        while True:
            try:
                return replace(self.api, session_id=session_id).call(method, f"/work/{self.item}{path}", body, **more)
            except Refusal as refusal:
                if not refusal.is_outage or time.monotonic() > deadline:
                    raise
            self.pause(pause := min(pause * 2, 10))

    def clean(self, text: str) -> str:
        return scrub(text, self.secrets)

    def enter(self, stage: str) -> None:
        self.check()
        self.stage = stage
        self.log(stage)

    def log(self, event: str) -> None:
        line = " ".join(self.clean(event).split())
        self._lines.append(f"{clock.now():%Y-%m-%dT%H:%M:%SZ} {line}")
        _terminal.info("item %s: %s", self.item, line)

    def failure(self, what: str, ran: Ran) -> Ended:
        """For a stage of the runner's own, whose output the log then ends with. The agent's never goes there."""
        lines = self.clean(ran.tail).splitlines()[-STAGE_LINES:]
        self._lines.extend(f"  | {line}" for line in lines)
        return Ended(
            "timed_out" if ran.ending == "timed_out" else "failed", f"{what} {ran.how}. Its output is in the log."
        )

    @property
    def log_text(self) -> str:
        text = "".join(f"{line}\n" for line in list(self._lines))
        return text.encode()[-MAX_LOG_BYTES:].decode(errors="ignore")
