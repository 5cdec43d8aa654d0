"""Whether a validator applies to a pull request, and why."""

from dataclasses import dataclass

from outerlayer.policy.problems import shown
from outerlayer.policy.validator import Validator, When
from outerlayer.verdict.facts import Change, Facts, Issue


@dataclass(frozen=True)
class Scope:
    applies: bool
    why: str


def scope(validator: Validator, change: Change, facts: Facts) -> Scope:
    found = matches(validator.when, change, facts.issue)
    if found.applies and validator.run and validator.run.where == "host":
        if not facts.claimed_by_a_runner:
            return Scope(False, "it runs on a host, and no runner has claimed this item")
        if not _runs_at_home(validator.run.emit, facts):
            return Scope(False, "it runs on a host, and a runner would not run it for the item's own repository")
    return found


def matches(when: When | None, change: Change, issue: Issue | None) -> Scope:
    if when is None:
        return Scope(True, "it applies to every pull request")
    conditions = [
        _repositories(when.repositories, change) if when.repositories else None,
        _issue(when, issue) if when.issue_type or when.issue_labels else None,
        _author(when.skip_authors, change) if when.skip_authors else None,
        _paths(when.paths, change) if when.paths else None,
    ]
    found = [condition for condition in conditions if condition]
    unmet = [condition for condition in found if not condition.applies]
    return Scope(not unmet, " and ".join(condition.why for condition in unmet or found))


def _runs_at_home(emit: str, facts: Facts) -> bool:
    home = facts.home
    declared = home.policy.declaring(emit) if home else None
    if not home or not declared or not declared.run or declared.run.where != "host":
        return False
    return declared in home.policy.checks and matches(declared.when, home.change, facts.issue).applies


def _repositories(names: list[str], change: Change) -> Scope:
    listed = change.repository.casefold() in map(str.casefold, names)
    return Scope(listed, f"`{change.repository}` is {'' if listed else 'not '}one of its repositories")


def _author(skipped: list[str], change: Change) -> Scope:
    listed = (change.author or "").casefold() in map(str.casefold, skipped)
    return Scope(not listed, f"the author is {'' if listed else 'not '}one that it skips")


def _issue(when: When, issue: Issue | None) -> Scope:
    if issue is None or not issue.readable:
        return Scope(False, "the issue cannot be read" if issue else "no issue is linked")
    reasons = []
    if when.issue_type:
        if when.issue_type.casefold() != (issue.type or "").casefold():
            return Scope(False, f"the issue's type is not {shown(when.issue_type)}")
        reasons.append(f"the issue's type is {shown(when.issue_type)}")
    if when.issue_labels:
        # GitHub itself allows no two labels that differ only in case.
        present = {label.casefold() for label in issue.labels}
        label = next((label for label in when.issue_labels if label.casefold() in present), None)
        if label is None:
            return Scope(False, "the issue has none of its labels")
        reasons.append(f"the issue is labelled {shown(label)}")
    return Scope(True, " and ".join(reasons))


def _paths(globs: list[str], change: Change) -> Scope:
    if change.coverage == "unreadable":
        return Scope(False, "the changed files cannot be read")
    if path := change.searchable_paths.first_match(globs):
        return Scope(True, f"{shown(path)} changed")
    if change.coverage == "cut-short":
        return Scope(True, "GitHub did not list every changed file")
    return Scope(False, "no changed file matches its paths")
