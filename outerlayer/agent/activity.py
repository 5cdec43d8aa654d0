"""All that leaves the machine about a session, and its limits, which the server holds too."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Status: TypeAlias = Literal["ok", "error", "unknown"]

MAX_CALLS = 10_000
MAX_LINE_LENGTH = 4_000
MAX_PATH_LENGTH = 500
MAX_MODELS = 20
MAX_NAME_LENGTH = 200
MAX_SECONDS = 2**31 - 1
MAX_UPLOAD_BYTES = 4 << 20


@dataclass(frozen=True)
class Command:
    line: str
    status: Status


@dataclass(frozen=True)
class Activity:
    agent: str
    models: list[str]
    seconds: int
    commands: list[Command]
    edits: list[str]
    """A path for each edit."""
