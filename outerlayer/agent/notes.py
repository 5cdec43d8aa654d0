"""What the hooks remember of each session, kept outside the repository."""

import json
import os
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path

from platformdirs import user_state_path


@dataclass(frozen=True)
class Note:
    session_id: str
    item: int
    checkout: str
    transcript: str
    renewed_at: float = 0
    """When the lease was last asked for."""

    def save(self) -> None:
        path = _path(self.session_id)
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        # The hooks of parallel tool calls run at once.
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(asdict(self)))
        draft.replace(path)


def note_of(session_id: str) -> Note | None:
    return _read(_path(session_id))


def notes_for(checkout: Path) -> list[Note]:
    notes = filter(None, map(_read, _folder().glob("*.json")))
    return sorted((note for note in notes if note.checkout == str(checkout)), key=lambda note: note.session_id)


def _folder() -> Path:
    return user_state_path("outerlayer") / "sessions"


def _path(session_id: str) -> Path:
    return _folder() / f"{sha256(session_id.encode(errors='replace')).hexdigest()}.json"


def _read(path: Path) -> Note | None:
    try:
        return Note(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
