"""Records in the shape of a Claude Code transcript."""

import json
from itertools import count
from pathlib import Path

FINISHED = {"stdout": "", "stderr": "", "interrupted": False, "isImage": False}
_ids = count()


def record(kind, content, at="10:00:00", session="s1", **extra):
    message = {"role": kind, "content": content} | ({"model": "claude-test"} if kind == "assistant" else {})
    place = {"sessionId": session, "cwd": "/src/app", "timestamp": f"2026-01-05T{at}.000Z"}
    return {"type": kind, **place, "message": message, **extra}


def tool(name, given, output="done", details=FINISHED, **result):
    """A call and its result."""
    call_id = f"toolu_{next(_ids)}"
    answer = {"type": "tool_result", "tool_use_id": call_id, "content": output, **result}
    return [
        record("assistant", [{"type": "tool_use", "id": call_id, "name": name, "input": given}]),
        record("user", [answer], **{"toolUseResult": details} if details else {}),
    ]


def bash(line, *arguments, **result):
    return tool("Bash", {"command": line}, *arguments, **result)


def write_transcript(records, path="s1.jsonl"):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(json.dumps(each) + "\n" for each in records)
    return path


def codex_thread(thread="t1"):
    return {"type": "thread.started", "thread_id": thread}


def codex_command(command, code=0, status="completed", name=None):
    """The events with which `codex exec --json` starts and completes a command."""
    item = {"id": name or f"item_{next(_ids)}", "type": "command_execution", "command": command}
    return [
        {"type": "item.started", "item": item | {"aggregated_output": "", "exit_code": None, "status": "in_progress"}},
        {"type": "item.completed", "item": item | {"aggregated_output": "done", "exit_code": code, "status": status}},
    ]
