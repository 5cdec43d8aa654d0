"""Where an item stands: its stage, its group, and what a runner may do with it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, TypeAlias

from outerlayer import clock
from outerlayer.store.database import Transaction
from outerlayer.store.marks import JobKind, Mark
from outerlayer.store.tables import Claim, Item
from outerlayer.work.threads import threads_of, unanswered_fail

Stage: TypeAlias = Literal["spec", "build", "review"]
Section: TypeAlias = Literal["attention", "waiting", "flowing"]
Group: TypeAlias = Literal["with you", "stuck", "blocked", "moving", "on hold"]

SILENCE = timedelta(minutes=10)
SECTIONS: dict[Group, Section] = {
    "with you": "attention",
    "stuck": "attention",
    "blocked": "waiting",
    "moving": "flowing",
    "on hold": "waiting",
}


@dataclass(frozen=True)
class Standing:
    stage: Stage
    group: Group
    reason: str
    listed: bool
    """Neither removed nor finished."""
    claim: Claim | None
    claim_kind: Literal["implement", "amend"] | None
    """What a runner could claim it for now."""
    needs_amend: bool
    stale_at: datetime | None
    """When time alone may change this."""

    @property
    def section(self) -> Section:
        return SECTIONS[self.group]

    @property
    def claimed(self) -> bool:
        return self.claim is not None

    @property
    def claimable(self) -> bool:
        return self.claim_kind is not None

    @property
    def startable(self) -> bool:
        return self.claim_kind == "implement"


def standing_of(item: Item, now: datetime) -> Standing:
    claim, request, in_review = item.live_claim(now), item.unused_request, item.in_review
    attempts = [each for each in item.claims if each.by_runner]
    fail = unanswered_fail(item) if in_review and not claim else None
    amend_due = fail is not None and not any(
        each.started_at >= fail.posted_at and each.outcome != "interrupted" for each in attempts
    )
    wanted = not claim and not item.removed_at and item.tracker != "pull" and bool(request or amend_due)
    done = not item.issue_open or any(pull.state == "merged" for pull in item.pulls)
    group, reason = _group(item, claim, attempts, wanted, now)
    moments = [claim.heard_at + SILENCE, claim.expires_at] if claim else []
    return Standing(
        stage="review" if in_review and not claim else "build" if claim or request or attempts else "spec",
        group=group,
        reason=reason,
        listed=not item.removed_at and bool(not done or in_review or claim or request),
        claim=claim,
        claim_kind=("amend" if in_review else "implement") if wanted else None,
        needs_amend=fail is not None,
        stale_at=min((moment for moment in moments if moment > now), default=None),
    )


def _group(item: Item, claim: Claim | None, attempts: list[Claim], wanted: bool, now: datetime) -> tuple[Group, str]:
    if claim and now - claim.heard_at >= SILENCE:
        return "stuck", "Its worker has been silent for over ten minutes"
    idle = not claim and not wanted
    if any(thread.waits_on == "person" for thread in threads_of(item)):
        return "with you", "A thread waits on a person"
    if idle and attempts and attempts[-1].outcome != "ok":
        ending = attempts[-1].outcome or ("with no outcome" if attempts[-1].released_at else "lease_lost")
        return "with you", f"The last attempt ended {ending}"
    if idle and item.in_review:
        return "with you", "Ready for review"
    if claim:
        return "moving", "Building now" if claim.by_runner else "A session is working on it"
    return ("moving", "Waiting for a runner") if wanted else ("on hold", "No build is requested")


def copy_standing(item: Item) -> Standing:
    """Copies the standing to the columns that lists filter on."""
    standing = standing_of(item, clock.now())
    if item.tracker != "github" and standing.listed and not item.listed:
        # A tracker's issue is polled only while its item is listed.
        Transaction.of(item).mark(Mark(JobKind.ISSUE.key(item.id)))
    for name in ("listed", "stage", "section", "claimed", "claimable", "startable", "needs_amend", "stale_at"):
        setattr(item, name, getattr(standing, name))
    return standing


def refresh(item: Item) -> None:
    """Call when the standing may have changed, and no verdict has."""
    if stale_at := copy_standing(item).stale_at:
        Transaction.of(item).mark(Mark(JobKind.ITEM.key(item.id), at=stale_at.timestamp()))


def touch(item: Item, *, except_key: str | None = None) -> None:
    """Call whenever a fact about the item changes: its pull requests are marked in the same transaction."""
    refresh(item)
    for link in item.links:
        key = JobKind.PULL.key(link.repository_id, link.number)
        if key != except_key and not link.withdrawn_at:
            Transaction.of(item).mark(Mark(key))
