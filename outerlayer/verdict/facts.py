"""Everything that a verdict depends on besides the policy, the time included."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal, TypeAlias

from outerlayer.policy.globs import Paths
from outerlayer.policy.model import Policy
from outerlayer.policy.records import CheckItem, Criterion
from outerlayer.policy.vocabulary import ArtifactKind

Source: TypeAlias = Literal["person", "agent", "ci", "runner"]
Coverage: TypeAlias = Literal["complete", "cut-short", "unreadable"]

SESSION_SYNC_WAIT = timedelta(minutes=30)
CI_WAIT = timedelta(hours=1)


@dataclass(frozen=True)
class GitHubCheck:
    name: str
    state: str
    """`pending`, or a conclusion."""
    url: str | None = None


@dataclass(frozen=True)
class Change:
    """A pull request."""

    repository: str
    number: int
    head_sha: str
    paths: tuple[str, ...] = ()
    """Changed files; a renamed one is here under both names."""
    coverage: Coverage = "complete"
    abandoned: bool = False
    """Closed without merging."""
    author: str | None = None
    head_seen_at: datetime | None = None
    checks: tuple[GitHubCheck, ...] = ()
    proposes: Policy | None = None
    """The policy as it would be after the merge, when the pull request changes policy files and nothing else."""

    def is_new(self, now: datetime) -> bool:
        """CI may still be on its way to the head commit."""
        return self.head_seen_at is not None and now < self.head_seen_at + CI_WAIT

    @cached_property
    def searchable_paths(self) -> Paths:
        return Paths(self.paths)


@dataclass(frozen=True)
class Issue:
    reference: str
    title: str
    url: str | None = None
    body: str = ""
    type: str | None = None
    labels: tuple[str, ...] = ()
    readable: bool = True
    """False when the last read was refused, and this is an earlier copy."""


@dataclass(frozen=True)
class Result:
    name: str
    passed: bool
    source: Source
    recorded_at: datetime
    recorded_by: str = ""
    link: str | None = None
    body: str | None = None
    commit: str | None = None
    items: tuple[CheckItem, ...] | None = None
    outdated: bool = False
    """A runner recorded it, and has built the item again since, or could not push what it checked."""


@dataclass(frozen=True)
class Artifact:
    kind: ArtifactKind
    link: str
    criterion: str | None = None


@dataclass(frozen=True)
class RanCommand:
    line: str
    status: Literal["ok", "error", "unknown"]


@dataclass(frozen=True)
class AgentSession:
    last_seen: datetime
    synced: bool = False
    commands: tuple[RanCommand, ...] | None = None
    edits: tuple[str, ...] | None = None
    """Like `commands`, None when the session was synced without that detail."""
    agent: str | None = None
    models: tuple[str, ...] = ()
    seconds: int = 0

    def has(self, details: frozenset[str]) -> bool:
        return all(getattr(self, detail) is not None for detail in details)


@dataclass(frozen=True)
class Review:
    """A person's latest verdict on the item."""

    passed: bool
    heads: frozenset[str] = frozenset()
    """The head commits that the reviewer saw."""
    body: str = ""
    answered: bool = False
    """An agent has handed the thread back since."""


@dataclass(frozen=True)
class Home:
    """The item's own repository, whose host checks are the only ones that a runner runs."""

    policy: Policy
    change: Change


@dataclass(frozen=True)
class Approval:
    """A batch."""

    number: int
    digest: str


@dataclass(frozen=True)
class Facts:
    """One work item."""

    number: int
    now: datetime
    url: str = ""
    private: bool = False
    """The item comes from a private repository or a tracker."""
    issue: Issue | None = None
    results: tuple[Result, ...] = ()
    """Oldest first."""
    criteria: tuple[Criterion, ...] | None = None
    criteria_drafted: bool = False
    artifacts: tuple[Artifact, ...] = ()
    """Current ones, oldest first."""
    sessions: tuple[AgentSession, ...] = ()
    review: Review | None = None
    claim_expires_at: datetime | None = None
    claimed_by_a_runner: bool = False
    """Now or at any time before."""
    home: Home | None = None
    batch: Approval | None = None
    """The latest under which it was built."""
    own: bool = False
    """The item is a pull request's own, and nobody set out to build it."""
    heads: frozenset[str] = frozenset()
    """Of all the item's pull requests, where they differ from the ones being judged."""

    @property
    def home_sha(self) -> str:
        return self.home.change.head_sha if self.home else ""

    @property
    def claim_live(self) -> bool:
        return self.claim_expires_at is not None and self.claim_expires_at > self.now

    @property
    def awaits_sync(self) -> bool:
        return any(deadline > self.now for deadline in self._sync_deadlines)

    @property
    def changes_at(self) -> datetime | None:
        """When time alone may next change the verdict."""
        moments = [self.claim_expires_at, *self._sync_deadlines]
        return min((moment for moment in moments if moment and moment > self.now), default=None)

    @property
    def _sync_deadlines(self) -> list[datetime]:
        return [session.last_seen + SESSION_SYNC_WAIT for session in self.sessions if not session.synced]

    def latest_artifact(self, kind: ArtifactKind, criterion: str | None) -> Artifact | None:
        fitting = (each for each in reversed(self.artifacts) if each.kind == kind)
        return next((each for each in fitting if criterion in (None, each.criterion)), None)
