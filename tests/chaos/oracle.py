"""What GitHub must show, worked out from the events alone. It imports nothing of the product."""

import math
from dataclasses import dataclass, field

# To branch protection, all of these are a pass.
PASSING = ("success", "neutral", "skipped")
WORST_FIRST = ("failure", "in_progress", "success")
# GitHub and the database cannot be read at one instant, so a policy may meet results this much newer than its end.
POLICY_GRACE = 10


@dataclass(frozen=True)
class Policy:
    """The results required of every pull request, and of those that change `db/`."""

    always: tuple[str, ...]
    for_db: tuple[str, ...] = ()

    def required(self, changes_db):
        return self.always + self.for_db if changes_db else self.always


@dataclass(frozen=True)
class Span:
    """From just before a change was made until just after the next one was."""

    value: object
    start: float
    end: float = math.inf


@dataclass(frozen=True)
class Result:
    id: str
    name: str
    passed: bool
    sent: float
    ended: float
    acknowledged: bool


@dataclass
class Pull:
    claimed: bool
    """While a session holds its item, a missing result waits rather than fails."""
    head: str = ""
    held_since: dict[str, float] = field(default_factory=dict)
    results: list[Result] = field(default_factory=list)


@dataclass
class History:
    """One repository. Its events happen one after another, and end with every pull request open."""

    name: str
    policies: list[Span]
    pulls: dict[int, Pull] = field(default_factory=dict)
    changes_db: dict[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Shown:
    check: tuple[str, str] | None
    comments: list[str]


@dataclass(frozen=True)
class Written:
    sha: str
    conclusion: str | None
    at: float


@dataclass(frozen=True)
class Oracle:
    history: History
    stored: set[str]
    """The ids of the results in the database, which settle whether an unanswered call counts."""

    def lost_results(self):
        for number, pull in self.history.pulls.items():
            for result in pull.results:
                if result.acknowledged and result.id not in self.stored:
                    yield f"lost result: {self.history.name}#{number} was acknowledged {result.id}"

    def wrong_endings(self, shown):
        """`shown` maps a pull request's number to what GitHub shows on it."""
        verdicts = {number: self._verdict(pull) for number, pull in self.history.pulls.items()}
        for number, pull in self.history.pulls.items():
            place, seen = f"{self.history.name}#{number}", shown[number]
            sharing = sorted(other for other, each in self.history.pulls.items() if each.head == pull.head)
            right = min((verdicts[other] for other in sharing), key=lambda verdict: WORST_FIRST.index(verdict[0]))
            if seen.check != right:
                yield f"wrong check: {place} shows {seen.check} on {pull.head[:7]}, not {right}"
            title = verdicts[number][1]
            if len(seen.comments) != 1:
                yield f"not one comment: {place} has {len(seen.comments)}"
            elif f" {title}\n" not in seen.comments[0]:
                facts = f"{self.history.policies[-1].value}, db/ changed: {self.history.changes_db[pull.head]}"
                yield f"wrong comment: {place} does not say {title!r} ({facts}): {seen.comments[0]!r}"

    def unsupported_passes(self, writes):
        for write in writes:
            holders = (pull for pull in self.history.pulls.values() if write.sha in pull.held_since)
            if write.conclusion in PASSING and not any(self._supported(pull, write) for pull in holders):
                yield f"unsupported pass: {self.history.name} got {write.conclusion} on {write.sha[:7]}"

    def _counted(self, pull, name):
        return [each for each in pull.results if each.name == name and (each.acknowledged or each.id in self.stored)]

    def _verdict(self, pull):
        required = self.history.policies[-1].value.required(self.history.changes_db[pull.head])
        newest = [results[-1].passed if (results := self._counted(pull, name)) else None for name in required]
        if pull.claimed and None in newest and False not in newest:
            return "in_progress", "Waiting for a required result"
        flagged = newest.count(False) + (0 if pull.claimed else newest.count(None))
        if flagged:
            return "failure", "1 check needs attention" if flagged == 1 else f"{flagged} checks need attention"
        return "success", "Checks pass"

    def _supported(self, pull, write):
        """Whether all that a policy required stood as passed at one moment, between the push and the write."""
        for policy in self.history.policies:
            spans = [(max(policy.start, pull.held_since[write.sha]), min(policy.end + POLICY_GRACE, write.at))]
            for name in policy.value.required(self.history.changes_db[write.sha]):
                results = self._counted(pull, name)
                ends = [*(each.ended for each in results[1:]), math.inf]
                passes = [(each.sent, end) for each, end in zip(results, ends, strict=False) if each.passed]
                overlaps = ((max(a, c), min(b, d)) for a, b in spans for c, d in passes)
                spans = [(start, end) for start, end in overlaps if start <= end]
            if any(start <= end for start, end in spans):
                return True
        return False
