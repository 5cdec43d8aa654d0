"""Whether a validator's requirement is met."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from outerlayer.policy.model import Policy
from outerlayer.policy.validator import Alternative, Validator
from outerlayer.policy.vocabulary import ArtifactKind
from outerlayer.verdict.facts import Change, Facts
from outerlayer.verdict.github_checks import find_check
from outerlayer.verdict.model import Finding, Fix, RowState
from outerlayer.verdict.results import find_result, nothing_recorded
from outerlayer.verdict.sessions import find_command

MAX_FIXES = 3
# The state of an `any` is the first of these that one of its alternatives has.
_PRECEDENCE = [RowState.PASS, RowState.WAITING, RowState.FAIL, RowState.NOT_PROVEN, RowState.NOT_CHECKABLE]
_WORST_FIRST = [RowState.FAIL, RowState.NOT_PROVEN, RowState.WAITING, RowState.NOT_CHECKABLE, RowState.PASS]


class Requirements:
    """Works each validator out once, however many others name it."""

    def __init__(self, policy: Policy, facts: Facts, changes: Sequence[Change]) -> None:
        self._policy = policy
        self._facts = facts
        self._changes = changes
        self._found: dict[tuple[str, str], Finding] = {}

    def of(self, validator: Validator, changes: Sequence[Change] = ()) -> Finding:
        """The worst over the pull requests: a fresh result or a named check is each one's own."""
        findings = (self._at(validator, change) for change in changes or self._changes)
        return min(findings, key=lambda finding: _WORST_FIRST.index(finding.state))

    def _at(self, validator: Validator, change: Change) -> Finding:
        key = validator.id, change.head_sha
        if key not in self._found:
            self._found[key] = _best([self._find(each, validator, change) for each in validator.alternatives])
        return self._found[key]

    def _find(self, wanted: Alternative, validator: Validator, change: Change) -> Finding:
        if wanted.check:
            return replace(find_check(wanted.check, change, self._facts), from_ci=True)
        if wanted.session_ran:
            return find_command(wanted.session_ran, validator.details, self._facts)
        if wanted.artifact:
            return find_artifact(wanted.artifact.kind, wanted.artifact.criterion, self._facts)
        if wanted.validator:
            return self._at(self._policy.validators[wanted.validator], change)
        declared = self._policy.declaring(wanted.emitted or "")
        assert declared and declared.run, "the loader drops a file whose emit name nothing declares"
        finding = find_result(declared.run, self._facts, change, enforced=self._policy.enforced)
        return replace(finding, from_ci=declared.run.where == "ci")


def find_artifact(kind: ArtifactKind, criterion: str | None, facts: Facts) -> Finding:
    if artifact := facts.latest_artifact(kind, criterion):
        return Finding(RowState.PASS, f"A {kind} is attached.", link=artifact.link)
    command = f"outerlayer emit artifact FILE --item {facts.number}"
    if criterion:
        command += f" --for {shlex.quote(criterion)}"
    return nothing_recorded(facts, f"No {kind} is attached.", Fix(f"Attach a {kind}:", command))


def _best(findings: list[Finding]) -> Finding:
    ranked = sorted(findings, key=lambda finding: _PRECEDENCE.index(finding.state))
    best = ranked[0]
    if best.state is RowState.PASS or len(ranked) == 1:
        return best
    fixes = [*dict.fromkeys(fix for finding in ranked for fix in finding.fixes)][:MAX_FIXES]
    fixes[1:] = [replace(fix, advice=_as_alternative(fix.advice)) for fix in fixes[1:]]
    return replace(best, fixes=tuple(fixes), from_ci=any(finding.from_ci for finding in ranked))


def _as_alternative(advice: str) -> str:
    return advice if advice.startswith("Or ") else f"Or {advice[0].lower()}{advice[1:]}"
