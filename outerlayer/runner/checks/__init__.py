"""Host checks: the commands and judges that a policy has the runner run on a pushed commit."""

from collections.abc import Sequence

from outerlayer.policy.records import Criterion
from outerlayer.runner.attempt import Attempt
from outerlayer.runner.checks.command import run_command
from outerlayer.runner.checks.commit import Commit
from outerlayer.runner.checks.inputs import Inputs
from outerlayer.runner.checks.judge import run_judge
from outerlayer.runner.checks.result import record
from outerlayer.runner.environment import Environment
from outerlayer.runner.mirror import Mirror
from outerlayer.runner.sessions import Session

# As many as GitHub lists. The server takes a list of this length to be cut short.
_MAX_PATHS = 3000


def run_host_checks(attempt: Attempt, mirror: Mirror, sessions: Sequence[Session]) -> None:
    """`mirror` is the item's own repository. A check that goes wrong is a recorded fail, and the others still run."""
    checks = attempt.call("POST", "/claim/checks", {"paths": mirror.changed_paths()[:_MAX_PATHS]})["items"]
    if not checks:
        attempt.log("no host check applies")
        return
    item, commit = attempt.call("GET", ""), Commit(mirror)
    criteria = [Criterion.model_construct(**each) for each in item["criteria"]["items"]] if item["criteria"] else []
    inputs = Inputs(commit, item, sessions)
    for check in checks:
        attempt.check()
        judge, root = check["judge"], attempt.folder / "checks" / check["name"]
        with Environment(attempt.config, root, sandboxed=attempt.sandboxed, may_write=not judge) as environment:
            if judge:
                result = run_judge(attempt, environment, commit, judge, criteria)
            else:
                result = run_command(attempt, environment, inputs, check["command"])
        record(attempt, check["name"], commit.head, result)
