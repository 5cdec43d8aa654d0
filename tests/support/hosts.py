"""A machine with a runner on it. Its agents and its judge are shell scripts."""

import fcntl
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

import yaml

from outerlayer.runner.state import State
from tests.support.services import Process, clean_environment, until
from tests.support.transcripts import bash

# What a script can call. `await NAME` waits for the test's `signal(NAME)`; `note NAME` keeps its input for the test;
# `linger NAME` leaves a process in a session of its own, which holds a lock for as long as it lives.
PRELUDE = r"""
set -e
await() { while [ ! -e "$STAGE/$1" ]; do echo waiting; sleep 0.05; done; }
note() { cat > "$STAGE/$1.part"; mv "$STAGE/$1.part" "$STAGE/$1"; }
commit() { mkdir -p "$(dirname "$1")"; echo "$2" >> "$1"; git add -A; git commit -qm "Change $1"; }
open_pr() { git push -q; echo Why | outerlayer work open-pr --title "Item $OUTERLAYER_WORK" --body-file - "$@"; }
linger() { setsid flock "$STAGE/$1" sh -c 'touch "$0-held"; sleep 600' "$STAGE/$1" >/dev/null 2>&1 & await "$1-held"; }
finish() { echo DONE >> "$OUTERLAYER_STATUS"; }
note "brief-$OUTERLAYER_WORK"
. "$STAGE/agent-$OUTERLAYER_WORK.sh"
"""
# It finds a criterion proven when a test that cites it asserts something.
JUDGE = """
import json, os, pathlib
folder = pathlib.Path(os.environ["OUTERLAYER_JUDGE"])
tests = [path.read_text() for path in (folder / "tree/tests").iterdir()]
ids = [each["id"] for each in json.loads((folder / "criteria.json").read_text())]
proven = {name for name in ids for text in tests if name in text and "assert" in text}
answer = [{"id": name, "result": "pass" if name in proven else "fail", "reason": "Read it."} for name in ids]
(folder / "items.json").write_text(json.dumps(answer))
"""


def ran_in_a_session(line):
    """Shell that leaves the transcript of a session which ran `line`."""
    records = "\n".join(map(json.dumps, bash(line)))
    folder = "~/.claude/projects/app"
    return f"mkdir -p {folder}; cat > {folder}/s$OUTERLAYER_WORK.jsonl <<'END'\n{records}\nEND\n"


class Host:
    """`tick` is called while it waits: a world's jobs run only on demand."""

    def __init__(self, folder, url, key, tick=lambda: None):
        self.folder, self.stage, self.state = folder, folder / "stage", folder / "state"
        self.stage.mkdir(parents=True)
        self.environment = clean_environment(folder) | {
            # Not this machine's own PATH, on which a real agent may be.
            "PATH": os.pathsep.join([str(self.stage), str(Path(sys.executable).parent), "/usr/bin", "/bin"]),
            "OUTERLAYER_URL": url,
            "OUTERLAYER_API_KEY": key,
            "OUTERLAYER_RUNNER_CONFIG": str(folder / "runner.yaml"),
            "STAGE": str(self.stage),
        }
        self._tick, self._started = tick, []
        (self.stage / "agent.sh").write_text(PRELUDE)
        (self.stage / "judge.py").write_text(JUDGE)
        self.configure()

    def configure(self, limits=None, **settings):
        defaults = {
            "command": 'sh "$STAGE/agent.sh"',
            "judge": {"command": 'python -IS "$STAGE/judge.py"'},
            "environment": ["STAGE"],
            "folders": {"write": [str(self.stage)], "read": [str(self.stage)]},
            "limits": {"ci": "0s", **(limits or {})},
            "state": str(self.state),
        }
        (self.folder / "runner.yaml").write_text(yaml.safe_dump(defaults | settings))

    def script(self, item, text):
        (self.stage / f"agent-{item}.sh").write_text(text)

    def signal(self, name):
        (self.stage / name).touch()

    def noted(self, name):
        self.until((self.stage / name).exists, f"the agent to note {name}")
        return (self.stage / name).read_text()

    def launch(self, command, prefix=()):
        words = [*prefix, sys.executable, "-m", "outerlayer", "runner", *command.split()]
        self._started.append(Process(f"runner-{len(self._started)}", words, self.folder, self.environment).start())
        return self._started[-1]

    def answer(self, process):
        """The JSON on the last line of a command that has ended."""
        self.until(lambda: not process.running, "the runner to exit")
        self._tick()
        return json.loads(process.log.splitlines()[-1])

    def run(self, command, prefix=()):
        return self.answer(self.launch(f"{command} --json", prefix))

    def build(self, flags=""):
        """Builds all that is requested, and returns each item's outcome and reason."""
        return self.outcomes(self.launch(f"start --once --json {flags}"))

    def outcomes(self, process):
        answer = self.answer(process)
        assert "ended" in answer, process.log
        assert self.leftovers() == []
        return {each["item"]: (each["outcome"], each["reason"]) for each in answer["ended"]}

    def until(self, condition, what):
        def logs():
            return "\n".join([what, *(each.log for each in self._started)])

        # Each tick queries the database, and takes CPU from the runner that it waits for.
        return until(lambda: self._tick() or condition(), logs, pause=0.1)

    def saved_status(self):
        return State(self.state).status()

    def leftovers(self):
        return list((self.state / "builds").glob("*"))

    def close(self):
        for process in self._started:
            process.kill()
        with suppress(FileNotFoundError):
            if (self.state / "lock").read_text():
                self.run("stop --now")


def is_held(path):
    """Whether any process still holds the lock that a script took with `linger`."""
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
