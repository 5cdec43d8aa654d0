"""What was last read from GitHub about a pull request, and what was last written there."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from outerlayer.policy.settings import MergeGate
from outerlayer.store.columns import AnyText, CreatedAt, Serial, Table
from outerlayer.store.tables.factories import Repository
from outerlayer.verdict.facts import Coverage


class PolicySnapshot(Table):
    """A policy's files, so that a verdict can be worked out from the database alone."""

    __tablename__ = "policy_snapshots"

    digest: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[str]


class PullRequest(Table):
    __tablename__ = "pull_requests"
    # Neither starts as the primary key does. Until it has statistics, PostgreSQL would take one for the other, and
    # read all of a repository's pull requests to find one.
    __table_args__ = (Index(None, "head_sha", "repository_id"), Index(None, "state", "repository_id"))

    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    state: Mapped[Literal["open", "closed", "merged"]] = mapped_column(AnyText)
    title: Mapped[str]
    url: Mapped[str]
    author: Mapped[str | None]
    fork: Mapped[bool]
    head_sha: Mapped[str]
    head_ref: Mapped[str]
    base_ref: Mapped[str]
    """In a stack, the trunk."""
    updated_at: Mapped[datetime]
    merged_at: Mapped[datetime | None]
    """None too for a merge from before there were batches."""

    paths: Mapped[list[str] | None] = mapped_column(deferred=True)
    paths_read_for: Mapped[str | None]
    coverage: Mapped[Coverage] = mapped_column(AnyText, default="cut-short")

    policy_digest: Mapped[str]
    policy_url: Mapped[str]
    from_control_plane: Mapped[bool]
    check_name: Mapped[str]

    head_seen_at: Mapped[CreatedAt]
    checks: Mapped[list[dict[str, Any]] | None]
    """Those of GitHub's own checks at the head commit that the policy names."""
    proposed_digest: Mapped[str | None]
    """The policy as it would be after the merge, when this pull request changes it."""

    check_digest: Mapped[str | None]
    comment_id: Mapped[int | None]
    comment_digest: Mapped[str | None]
    preview: Mapped[dict[str, Any] | None]
    """The `OuterLayer policy` check, and the head commit that it was worked out for."""

    repository: Mapped[Repository] = relationship()
    override: Mapped["Override | None"] = relationship(
        primaryjoin="and_(foreign(PullRequest.repository_id) == Override.repository_id, "
        "foreign(PullRequest.number) == Override.number)",
        viewonly=True,
        lazy="joined",
    )


class Override(Table):
    """A pull request's latest. It holds only for that head commit and that base."""

    __tablename__ = "overrides"

    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    head_sha: Mapped[str]
    base_ref: Mapped[str]
    reason: Mapped[str]
    overridden_by: Mapped[str]


class LastValidPolicy(Table):
    __tablename__ = "last_valid_policies"

    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"), primary_key=True)
    branch: Mapped[str] = mapped_column(primary_key=True)
    """Empty for the default branch, whose name can change."""
    enforced_gate: Mapped[MergeGate | None] = mapped_column(AnyText)
    """Its `merge_gate`, if it said `pull_requests: all`."""


class MergeGroup(Table):
    __tablename__ = "merge_groups"

    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"), primary_key=True)
    head_sha: Mapped[str] = mapped_column(primary_key=True)
    pull_number: Mapped[int | None]
    """None when it cannot be matched to a pull request."""
    seen_at: Mapped[datetime]
    evaluated: Mapped[bool] = mapped_column(default=False)
    """Its pull request and the target's policy have been read since the group appeared."""


class PublishedCheck(Table):
    __tablename__ = "published_checks"

    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"), primary_key=True)
    head_sha: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    run_id: Mapped[int]
    pending: Mapped[bool]
    digest: Mapped[str]
    written_at: Mapped[datetime] = mapped_column(index=True)


class Evaluation(Table):
    """A verdict that differed from the one before it."""

    __tablename__ = "evaluations"

    id: Mapped[Serial]
    item_id: Mapped[str] = mapped_column(ForeignKey("items.id"), index=True)
    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"))
    number: Mapped[int]
    head_sha: Mapped[str]
    state: Mapped[str]
    title: Mapped[str]
    rows: Mapped[list[dict[str, Any]]]
    at: Mapped[CreatedAt] = mapped_column(index=True)
