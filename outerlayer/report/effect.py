"""What a policy would let merge, in one sentence."""

from outerlayer.policy.model import Policy
from outerlayer.report.sections import plural


def describe_effect(policy: Policy) -> str:
    if policy.settings.merge_gate == "none":
        cause = "the policy does not load, which sets merge_gate to none" if policy.broken else "merge_gate is none"
        return f"Any pull request can merge once its check has finished, because {cause}."
    if policy.enforced:
        if policy.problems or policy.unreadable:
            return "No pull request can merge until the errors are fixed, except one that only fixes them."
        return "A pull request can merge when it meets every check that applies and has no changes requested."
    if policy.problems:
        return "No pull request on a work item can merge until the errors are fixed; one on no item merges unchecked."
    counting = sum(policy.level(check) == "warn" for check in policy.checks)
    needs = [f"meets whichever of the {plural(counting, 'check')} apply"] if counting > 1 else []
    needs += ["meets the check where it applies"] if counting == 1 else []
    needs += ["has criteria"] if policy.settings.criteria.missing == "warn" else []
    condition = " and ".join(filter(None, [", ".join(needs), "has no changes requested"]))
    return f"A pull request on a work item can merge when it {condition}; one on no item merges unchecked."
