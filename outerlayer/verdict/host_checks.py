"""Which host checks a verdict can depend on. One that is left out here would leave its row unproven for ever."""

from collections.abc import Sequence

from outerlayer.policy.model import Policy
from outerlayer.policy.validator import Run
from outerlayer.verdict.asks import asked_entries
from outerlayer.verdict.facts import Change, Issue
from outerlayer.verdict.scope import matches


def needed_runs(policy: Policy, home: Sequence[Change], elsewhere: Sequence[Change], issue: Issue | None) -> list[Run]:
    """`home` is in the item's own repository. `elsewhere`, a host check makes no row, but a row can need one."""
    asked = {entry.casefold() for entry in asked_entries(issue.body)} if issue else set()
    pending = [each for each in policy.validators.values() if each.id in asked and each.kind == "validation"]
    for check in policy.checks:
        changes = home if check.run else [*home, *elsewhere]
        if any(matches(check.when, change, issue).applies for change in changes):
            pending.append(check)
    needed = set()
    while pending:
        validator = pending.pop()
        needed.add(validator.id)
        for way in validator.alternatives:
            named = policy.validators[way.validator] if way.validator else policy.declaring(way.emitted or "")
            if named and named.id not in needed:
                pending.append(named)
    runs = (each.run for each in policy.validators.values() if each.id in needed)
    return [run for run in runs if run and run.where == "host"]
