"""What a build leaves in git, noted and saved before its mirrors go."""

from collections.abc import Sequence

from outerlayer.runner.attempt import Attempt, Ended
from outerlayer.runner.mirror import Mirror


def secure_commits(attempt: Attempt, mirrors: Sequence[Mirror], ended: Ended) -> tuple[Ended, dict[str, str]]:
    """The ending, and the commits for the release. With no authority to push, the mirrors hold the only copy."""
    own, kept = mirrors[0], []
    try:
        commits = {"baselineCommit": own.baseline, "resultCommit": _result(attempt, own)} if own.baseline else {}
        for mirror in () if attempt.may_push else mirrors:
            if mirror.baseline and _result(attempt, mirror) != mirror.baseline:
                name = f"{attempt.item}-{attempt.id[:8]}-{mirror.name.replace('/', '-')}.bundle"
                mirror.bundle(attempt.config.state / "kept" / name)
                kept.append(f"Its commits are in kept/{name}, in the state folder of {attempt.config.name}.")
    except (Ended, OSError) as error:
        attempt.log(f"the build's commits could not be read: {error}")
        return ended if attempt.may_push else Ended("failed", "The build's commits could not be kept."), {}
    return Ended(ended.outcome, " ".join(filter(None, [ended.reason, *kept])) or None), commits


def _result(attempt: Attempt, mirror: Mirror) -> str:
    return mirror.tip(attempt.branch) or mirror.baseline or ""
