"""The files of a `.outerlayer/` folder, as read from GitHub or from a checkout."""

from collections.abc import Iterable
from dataclasses import dataclass

from outerlayer.policy.settings import MergeGate
from outerlayer.policy.vocabulary import MAX_FILE_BYTES, MAX_VALIDATORS

TOO_LARGE = f"is over the limit of {MAX_FILE_BYTES // 1024} KB. Make it smaller."
NOT_A_FILE = "is a symbolic link, a submodule or a folder. Replace it with a plain file."
NOT_A_FOLDER = "is a symbolic link, a submodule or a file. Replace it with a plain folder."


@dataclass(frozen=True)
class Unreadable:
    """A definite no. A timeout or an outage is never one."""

    path: str
    reason: str


@dataclass(frozen=True)
class PolicyFiles:
    policy: bytes | None = None
    validators: tuple[tuple[str, bytes], ...] = ()
    """File names and contents, in order of name."""
    surplus: tuple[str, ...] = ()
    """The names of validator files past the limit, which are not read."""
    unreadable: Unreadable | None = None
    enforced_gate: MergeGate | None = None
    """For files that do not load: the `merge_gate` of the last valid ones, if those said `pull_requests: all`."""


def choose_validator_files(names: Iterable[str]) -> tuple[list[str], tuple[str, ...]]:
    """Splits a folder's names into those to read and those past the limit."""
    candidates = sorted(name for name in names if name.endswith((".yaml", ".yml")))
    return candidates[:MAX_VALIDATORS], tuple(candidates[MAX_VALIDATORS:])
