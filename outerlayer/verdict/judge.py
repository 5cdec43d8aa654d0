"""Judges an item's pull requests under a policy."""

from collections.abc import Sequence

from outerlayer.policy.model import Policy
from outerlayer.policy.validator import Validator
from outerlayer.verdict.facts import Change, Facts
from outerlayer.verdict.fixed_rows import ask_rows, criteria_rows, policy_rows, unless_repaired
from outerlayer.verdict.model import Row, Skipped, Verdict
from outerlayer.verdict.requirements import Requirements
from outerlayer.verdict.scope import Scope, scope


def judge(policy: Policy, changes: Sequence[Change], facts: Facts, *, from_control_plane: bool = False) -> Verdict:
    """One change gives that pull request's verdict; all of an item's give the item's own."""
    requirements = Requirements(policy, facts, changes)
    proposed = changes[0].proposes if policy.enforced and len(changes) == 1 else None
    rows = [unless_repaired(row, proposed) for row in policy_rows(policy, from_control_plane)]
    skipped = []
    for validator in policy.validators.values():
        level = policy.level(validator)
        found = _scope_over(changes, validator, policy, facts)
        if found.applies and validator.row and level != "off":
            within = [each for each in changes if len(changes) == 1 or scope(validator, each, facts).applies]
            rows.append(Row(validator.id, validator.row, requirements.of(validator, within), found.why, level))
        else:
            skipped.append(Skipped(validator.id, found.why))

    rows += ask_rows(policy, facts, requirements, counted={row.id for row in rows if row.level == "warn"})
    if not all(change.abandoned for change in changes):
        rows += criteria_rows(policy, facts)
    return Verdict(facts, tuple(changes), tuple(sorted(rows, key=lambda row: row.urgency)), tuple(skipped))


def _scope_over(changes: Sequence[Change], validator: Validator, policy: Policy, facts: Facts) -> Scope:
    if validator.kind == "signal":
        return Scope(False, "it is a signal")
    if policy.level(validator) == "off":
        return Scope(False, "its level is `off`")
    scopes = [scope(validator, change, facts) for change in changes]
    return next((each for each in scopes if each.applies), scopes[0])
