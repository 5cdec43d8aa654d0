"""Which recorded result stands, and what it shows."""

from collections.abc import Iterable

from outerlayer.policy.validator import Run
from outerlayer.verdict.facts import Facts, Result, Source
from outerlayer.verdict.model import Finding, Fix, RowState

RECORDERS: dict[Source, str] = {"person": "A person", "agent": "An agent session", "ci": "CI", "runner": "A runner"}


def standing_result(results: Iterable[Result], run: Run) -> Result | None:
    named = [result for result in results if result.name == run.emit]
    by_people = [result for result in named if result.source == "person"]
    if by_people and not _passes(by_people[-1]):
        return by_people[-1]
    trusted = [result for result in named if run.where == "ci" or result.source == "runner"]
    return trusted[-1] if trusted else None


def _passes(result: Result) -> bool:
    return result.passed and all(item.result != "fail" for item in result.items or ())


def nothing_recorded(facts: Facts, seen: str, *fixes: Fix) -> Finding:
    return Finding(RowState.WAITING if facts.claim_live else RowState.NOT_PROVEN, seen, fixes)


def find_result(run: Run, facts: Facts) -> Finding:
    record = f"outerlayer emit {run.emit} --item {facts.number} --result pass"
    if run.where == "host":
        fix = Fix("A runner records this after a host build:", f"outerlayer work build --item {facts.number}")
    else:
        fix = Fix("When it passes, record it:", record)

    result = standing_result(facts.results, run)
    if result is None:
        ignored = any(each.name == run.emit for each in facts.results)
        seen = f"Only a runner's `{run.emit}` result counts." if ignored else f"No `{run.emit}` result is recorded."
        return nothing_recorded(facts, seen, fix)

    passes = _passes(result)
    seen = f"{RECORDERS[result.source]} recorded a {'pass' if passes else 'fail'}."
    if passes:
        return Finding(RowState.PASS, seen, link=result.link, result=result)
    if result.source == "person":
        fix = Fix("It stands until a person records a pass:", record)
    return Finding(RowState.FAIL, seen, (fix,), result.link, result)
