"""Adds OuterLayer's hooks to Claude Code's project settings."""

import json
from pathlib import Path

from outerlayer.refusal import Refusal

SETTINGS_FILE = ".claude/settings.json"
EVENTS = ("SessionStart", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd")
# The file is shared, so this starts nothing in an ordinary session and passes where `outerlayer` is not installed.
HOOK_COMMAND = '[ -z "$OUTERLAYER_WORK" ] || outerlayer hook || true'
_TIMEOUT_SECONDS = 30


def settings_with_hooks(path: Path) -> str | None:
    """The file's new text, or None when every event has the hook already, however it was edited since."""
    try:
        settings = json.loads((path.read_bytes().strip() if path.exists() else b"") or b"{}")
    except ValueError as error:
        raise _unusable(f"is not valid JSON ({error})") from None
    hooks = settings.setdefault("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(hooks.setdefault(event, []), list) for event in EVENTS):
        raise _unusable("must be an object whose `hooks` holds a list for each event")
    missing = [event for event in EVENTS if "outerlayer hook" not in json.dumps(hooks[event])]
    for event in missing:
        hooks[event].append({"hooks": [{"type": "command", "command": HOOK_COMMAND, "timeout": _TIMEOUT_SECONDS}]})
    return json.dumps(settings, indent=2, ensure_ascii=False) + "\n" if missing else None


def _unusable(fault: str) -> Refusal:
    return Refusal("invalid_settings", f"{SETTINGS_FILE} {fault}. Nothing was written. Fix it, and run this again.")
