"""A claimed item whose branch is pushed, and its host checks run as a runner runs them."""

import json
from pathlib import Path

from outerlayer.api_client import ApiClient
from outerlayer.runner.attempt import Attempt
from outerlayer.runner.checks import run_host_checks
from outerlayer.runner.config import Config
from outerlayer.runner.mirror import Mirror
from tests.support.builds import Build
from tests.support.world import GATING, POLICY

BRIEF = "judging/brief.md"


def validator(name, **keys):
    return {f".outerlayer/validators/{name}.yaml": json.dumps({"id": name, "row": f"The {name} row", **keys})}


def command_check(name, command="true", **keys):
    return validator(name, run={"where": "host", "emit": name, "command": command}, **keys)


def judge_check(name, brief=BRIEF, subjects="criteria"):
    return validator(name, run={"where": "host", "emit": name, "judge": {"brief": brief, "subjects": subjects}})


class Checked(Build):
    def __init__(self, world, files, *, repository=None, **issue):
        self.repository = repository or world.repository(files={POLICY: GATING, **files})
        number = self.repository.open_issue("Add a thing", **issue).number
        super().__init__(world, world.ok(f"work build --issue {number} --repo {self.repository.full_name}")["number"])
        self._runs = 0

    def commit(self, files):
        return self.repository.commit(self.branch, files, start="main")

    def pull(self, **options):
        pull = self.repository.open_pull(head=self.branch, **options)
        self.world.settle()
        return pull

    def criteria(self, *entries):
        answer = self.world.api("PUT", f"/work/{self.item}/criteria", json={"items": entries})
        assert answer.ok, answer.text

    def offered(self, *paths):
        answer = self.world.api("POST", f"/work/{self.item}/claim/checks", "runner", json={"paths": paths})
        assert answer.ok, answer.text
        return {each["name"]: each for each in answer.json()["items"]}

    def prepare(self, *, sandboxed=True, **settings):
        self._runs += 1
        config = Config.model_validate({"state": Path.cwd() / f"state-{self._runs}", **settings})
        api = ApiClient(self.world.url, self.world.key("runner"))
        self.attempt = Attempt(api, config, self.claim, sandboxed=sandboxed)
        self.mirror = Mirror(self.attempt, self.claim["repositories"][0])
        self.mirror.create()

    def run(self, sessions=(), **settings):
        """The newest result of each name."""
        self.prepare(**settings)
        run_host_checks(self.attempt, self.mirror, sessions)
        assert not list(self.attempt.folder.glob("checks/*"))
        return {each["name"]: each for each in self.status()["checks"]}

    def status(self):
        return self.world.api("GET", f"/work/{self.item}").json()

    def linked(self, result):
        return self.world.api("GET", f"/artifacts/{result['link'].rpartition('/')[2]}/content").text
