"""Whether a check run or commit status of GitHub's own has succeeded at the head commit."""

from outerlayer.policy.problems import shown
from outerlayer.verdict.facts import Change, Facts
from outerlayer.verdict.model import Finding, Fix, RowState

_FAILURES = {"failure", "timed_out", "cancelled", "action_required", "startup_failure", "stale"}


def find_check(name: str, change: Change, facts: Facts) -> Finding:
    quoted, rerun = shown(name), (Fix("Re-run it on GitHub, or push a fix."),)
    reported = [each for each in change.checks if each.name == name]
    if not reported:
        state = RowState.WAITING if facts.claim_live or change.is_new(facts.now) else RowState.NOT_PROVEN
        fix = Fix("Make sure that a job of exactly that name runs for this pull request.")
        return Finding(state, f"No check named {quoted} has reported on this commit.", (fix,))
    # Two workflows can each have a job of that name, and then both must succeed.
    worst = min(
        reported, key=lambda each: (each.state not in _FAILURES, each.state != "pending", each.state == "success")
    )
    if worst.state == "success":
        return Finding(RowState.PASS, f"{quoted} succeeded on this commit.", link=worst.url)
    if worst.state == "pending":
        return Finding(RowState.WAITING, f"{quoted} is still running.", link=worst.url)
    state = RowState.FAIL if worst.state in _FAILURES else RowState.NOT_PROVEN
    return Finding(state, f"{quoted} ended as {shown(worst.state)} on this commit.", rerun, worst.url)
