"""A verdict and its rows. The check, the comment, the item page and the command line all read this one value."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Literal

from outerlayer.policy.problems import Problem
from outerlayer.verdict.facts import CI_WAIT, Change, Facts, Result


class RowState(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    WAITING = "waiting"
    NOT_PROVEN = "not proven"
    NOT_CHECKABLE = "not checkable"


class VerdictState(StrEnum):
    PASS = "pass"
    WAITING = "waiting"
    FLAGGED = "flagged"


@dataclass(frozen=True)
class Fix:
    advice: str
    command: str | None = None


@dataclass(frozen=True)
class Finding:
    """What a requirement looked at, and what it made of it."""

    state: RowState
    seen: str
    """Our own words, with names from the policy between backticks."""
    fixes: tuple[Fix, ...] = ()
    link: str | None = None
    result: Result | None = None
    shell_line: str | None = None
    """From a transcript, so for the item page only."""
    waits_on_session: bool = False
    from_ci: bool = False
    """CI could supply what it lacks."""
    remark: str | None = None
    """What a reader should know even of a pass."""


@dataclass(frozen=True)
class Row:
    id: str
    sentence: str
    finding: Finding
    why: str
    """Why the row applies."""
    level: Literal["warn", "info"] | None = None
    """None for the rows that always count."""
    subject: str | None = None
    """The words of the issue or the criterion that the row is about."""
    problems: tuple[Problem, ...] = ()

    @property
    def state(self) -> RowState:
        return self.finding.state

    @property
    def flags(self) -> bool:
        return self.level != "info" and self.state in (RowState.FAIL, RowState.NOT_PROVEN)

    @property
    def waits(self) -> bool:
        return self.level != "info" and self.state is RowState.WAITING

    @property
    def urgency(self) -> int:
        """Lowest for what most needs a reader."""
        return [self.flags, self.waits, self.state is not RowState.PASS, True].index(True)


@dataclass(frozen=True)
class Skipped:
    id: str
    why: str


@dataclass(frozen=True)
class Verdict:
    facts: Facts
    changes: tuple[Change, ...]
    rows: tuple[Row, ...]
    """What needs attention first."""
    skipped: tuple[Skipped, ...] = ()

    @property
    def state(self) -> VerdictState:
        if any(row.flags for row in self.rows):
            return VerdictState.FLAGGED
        return VerdictState.WAITING if any(row.waits for row in self.rows) else VerdictState.PASS

    @property
    def urgency(self) -> int:
        return min((row.urgency for row in self.rows), default=3)

    @property
    def changes_at(self) -> datetime | None:
        """When time alone may next change it."""
        waits = any(row.state is RowState.WAITING for row in self.rows)
        new = [each.head_seen_at for each in self.changes if waits and each.is_new(self.facts.now)]
        return min(filter(None, [self.facts.changes_at, *(at + CI_WAIT for at in new if at)]), default=None)

    @property
    def changes_requested(self) -> bool:
        return self.facts.review is not None and not self.facts.review.passed

    @property
    def approved(self) -> bool:
        review = self.facts.review
        return review is not None and review.passed and all(each.head_sha in review.heads for each in self.changes)
