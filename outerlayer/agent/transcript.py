"""Reads a Claude Code transcript a line at a time, and keeps only its commands, edits and summary figures."""

import json
import os
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from outerlayer.agent import activity
from outerlayer.agent.activity import Activity, Command, Status
from outerlayer.agent.commands import shareable, status_of
from outerlayer.agent.secrets import scrub
from outerlayer.refusal import Refusal

MAX_RECORD_LENGTH = 4 << 20
# A longer silence is a session left open, or resumed later.
_MAX_PAUSE_SECONDS = 30 * 60
_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")


@dataclass(frozen=True)
class Transcript:
    session_id: str | None
    activity: Activity
    unreadable_lines: int
    omitted_calls: int
    """The earliest commands and edits, left out to keep within the limits."""


def find_transcript(session_id: str) -> Path | None:
    projects = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"
    found = (path for path in projects.glob("*/*.jsonl") if path.stem == session_id)
    return max(found, key=lambda path: path.stat().st_mtime, default=None)


def read_transcript(path: Path, known: Iterable[str] = ()) -> Transcript:
    """Reads its subagents' transcripts too. `known` are secrets to remove, as for `scrub`."""
    reader = _Reader(tuple(known))
    for record in reader.messages(path):
        reader.note_session(record)
        reader.note_calls(record)
    if not reader.has_messages:
        message = f"{path} holds no Claude Code message. Give a session's transcript: UTF-8, one JSON record a line."
        raise Refusal("invalid_transcript", message, 400)
    for subagent in sorted((path.parent / path.stem / "subagents").rglob("*.jsonl")):
        for record in reader.messages(subagent):
            reader.note_calls(record)
    return reader.transcript()


@dataclass
class _Call:
    text: str
    is_edit: bool
    can_prove: bool = True
    status: Status = "unknown"

    @property
    def size(self) -> int:
        return len(json.dumps(self.text))


class _Reader:
    def __init__(self, known: tuple[str, ...]) -> None:
        self.has_messages = False
        self._known = known
        self._calls: OrderedDict[str, _Call] = OrderedDict()
        self._models: set[str] = set()
        self._session_id: str | None = None
        self._folder: str | None = None
        self._latest: float | None = None
        self._seconds = 0.0
        self._size = self._unreadable = self._omitted = 0

    def messages(self, path: Path) -> Iterator[dict[str, Any]]:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            while line := file.readline(MAX_RECORD_LENGTH):
                if len(line) == MAX_RECORD_LENGTH and not line.endswith("\n"):
                    while line and not line.endswith("\n"):
                        line = file.readline(1 << 16)
                    self._unreadable += 1
                    continue
                try:
                    record = json.loads(line)
                except (ValueError, RecursionError):
                    self._unreadable += not line.isspace()
                    continue
                match record:
                    case {"type": "user" | "assistant", "message": dict()}:
                        self.has_messages = True
                        yield record

    def note_session(self, record: dict[str, Any]) -> None:
        # A forked session's file starts with the records of the one that it came from.
        self._session_id = _text(record, "sessionId", "session_id") or self._session_id
        self._folder = self._folder or _text(record, "cwd")
        try:
            time = datetime.fromisoformat(_text(record, "timestamp")).timestamp()
        except (ValueError, OverflowError):
            return
        if self._latest is not None and 0 < time - self._latest <= _MAX_PAUSE_SECONDS:
            self._seconds += time - self._latest
        self._latest = max(time, self._latest or time)

    def note_calls(self, record: dict[str, Any]) -> None:
        model, content = _text(record["message"], "model"), record["message"].get("content")
        if model not in ("", "<synthetic>") and model.isprintable() and len(self._models) < activity.MAX_MODELS:
            self._models.add(model)
        for block in content if isinstance(content, list) else ():
            match record["type"], block:
                case "assistant", {"type": "tool_use", "id": str(call_id), "name": str(tool), "input": dict(given)}:
                    if call_id not in self._calls and (call := self._call(tool, given)):
                        self._keep(call_id, call)
                case "user", {"type": "tool_result", "tool_use_id": str(call_id)} if call_id in self._calls:
                    call = self._calls[call_id]
                    if call.is_edit:
                        call.status = "error" if block.get("is_error") else "ok"
                    elif call.can_prove:
                        details = record.get("toolUseResult") or record.get("tool_use_result")
                        call.status = status_of(call.text, block, details)

    def transcript(self) -> Transcript:
        calls = self._calls.values()
        shared = Activity(
            agent="claude-code",
            models=sorted({scrub(model, self._known)[: activity.MAX_NAME_LENGTH] for model in self._models}),
            seconds=min(round(self._seconds), activity.MAX_SECONDS),
            commands=[Command(call.text, call.status) for call in calls if not call.is_edit],
            edits=[call.text for call in calls if call.is_edit and call.status == "ok"],
        )
        return Transcript(self._session_id, shared, self._unreadable, self._omitted)

    def _call(self, tool: str, given: dict[str, Any]) -> _Call | None:
        if tool == "Bash" and (line := _text(given, "command")):
            shared, can_prove = shareable(line, self._known)
            return _Call(shared, is_edit=False, can_prove=can_prove and not given.get("run_in_background"))
        if tool in _EDIT_TOOLS and (path := _text(given, "file_path", "notebook_path")):
            shared = scrub(_within(self._folder, path), self._known).replace("\0", "")
            return _Call(shared[-activity.MAX_PATH_LENGTH :], is_edit=True)
        return None

    def _keep(self, call_id: str, call: _Call) -> None:
        self._calls[call_id] = call
        self._size += call.size
        while len(self._calls) > activity.MAX_CALLS or self._size > activity.MAX_UPLOAD_BYTES:
            self._size -= self._calls.popitem(last=False)[1].size
            self._omitted += 1


def _text(fields: dict[str, Any], *names: str) -> str:
    return next((value for name in names if isinstance(value := fields.get(name), str)), "")


def _within(folder: str | None, file: str) -> str:
    """The path from the session's folder. A file elsewhere is known by its name alone."""
    path, root = (PurePosixPath(each.replace("\\", "/")) for each in (file, folder or ""))
    return str(path.relative_to(root)) if path.is_relative_to(root) else f"…/{path.name}"
