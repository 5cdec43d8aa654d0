"""The people and the CI of one repository: they cause events, and write down what they did."""

import time
from collections import Counter
from dataclasses import replace

import httpx

from tests.chaos.oracle import History, Policy, Pull, Result, Shown, Span, Written
from tests.support.world import GATING, POLICY, ci_check, shown

RESULT_NAMES = ("unit", "e2e", "schema")
POLICIES = (
    Policy(("unit",), for_db=("schema",)),
    Policy(("unit", "e2e"), for_db=("schema",)),
    Policy(("unit",), for_db=("schema", "e2e")),
)
EVENTS_A_SECOND = 15
# Work moves on through the pull requests, so most fall quiet amid the faults and no later event hides a mistake.
BUSY_AT_ONCE = 3


def policy_files(policy):
    files = {POLICY: GATING}
    for name in RESULT_NAMES:
        validator = ci_check(name, "when: { paths: ['db/**'] }" if name in policy.for_db else "")
        files |= validator if name in policy.required(changes_db=True) else dict.fromkeys(validator)
    return files


class Team:
    def __init__(self, installation, name, app, random):
        files = {path: text for path, text in policy_files(POLICIES[0]).items() if text}
        self.repository = installation.create_repository(name, files=files)
        self.history = History(self.repository.full_name, [Span(POLICIES[0], 0)])
        self.counts = Counter()
        self._app, self._random = app, random
        self._items, self._pulls = [], {}

    def add_items(self, count, keys):
        """Before the faults start. A pull request from an item's branch is on that item from its first moment."""
        self._keys = keys
        for index in range(count):
            issue = self.repository.open_issue(f"Change {index}")
            body = {"issue": issue.number, "repository": self.repository.full_name, "local": True}
            item = self._app.api("POST", "/work", keys["member"], json=body).raise_for_status().json()
            if claimed := index % 3 == 0:
                session = {"X-OuterLayer-Session": f"session-{item['number']}"}
                path = f"/work/{item['number']}/session"
                self._app.api("POST", path, keys["member"], headers=session, json={}).raise_for_status()
            self._items.append((item["number"], item["branch"], claimed))

    def work(self, events):
        weights = {
            self._record_result: 40,
            self._push: 25,
            self._change_db: 12,
            self._rerun: 7,
            self._touch_comment: 6,
            self._close_or_reopen: 5,
            self._share_commit: 3,
            self._change_policy: 2,
        }
        while (done := self.counts.total()) < events:
            next_at = time.monotonic() + 1 / EVENTS_A_SECOND
            if len(self._pulls) < len(self._items) and done >= len(self._pulls) * events / (len(self._items) + 1):
                kind = self._open()
            else:
                [action] = self._random.choices(list(weights), list(weights.values()))
                kind = action(self._random.choice(self._busy()))
            if kind:
                self.counts[kind] += 1
                time.sleep(max(0, next_at - time.monotonic()))
        for pull in self._pulls:
            if pull.state == "closed":
                self.counts[self._close_or_reopen(pull)] += 1

    def shown(self):
        with self.repository.hub.lock:
            return {pull.number: Shown(shown(pull), [each.body for each in pull.comments]) for pull in self._pulls}

    def written(self):
        writes = (each for each in self.repository.hub.writes if each.repository_id == self.repository.id)
        return [Written(w.data["head_sha"], w.data["conclusion"], w.at) for w in writes if w.kind == "check"]

    def _busy(self):
        return list(self._pulls)[-BUSY_AT_ONCE:]

    def _open(self):
        item, branch, claimed = self._items[len(self._pulls)]
        started = time.time()
        pull = self.repository.open_pull({"src/app.py": branch}, head=branch)
        self._pulls[pull] = item
        self.history.pulls[pull.number] = Pull(claimed)
        self._moved(pull, started, changes_db=False)
        return "opened"

    def _moved(self, pull, started, changes_db):
        record = self.history.pulls[pull.number]
        record.head = pull.head_sha
        record.held_since.setdefault(pull.head_sha, started)
        self.history.changes_db[pull.head_sha] = changes_db

    # Each action returns the kind of event that it caused, or None where the pull request's state allows none.

    def _push(self, pull):
        if pull.state != "open":
            return None
        started, changes_db = time.time(), self.history.changes_db[pull.head_sha]
        pull.push({"src/app.py": f"version {self.counts.total()}"})
        self._moved(pull, started, changes_db)
        return "push"

    def _change_db(self, pull):
        if pull.state != "open":
            return None
        started, changes_db = time.time(), not self.history.changes_db[pull.head_sha]
        pull.push({"db/schema.sql": f"version {self.counts.total()}" if changes_db else None})
        self._moved(pull, started, changes_db)
        return "scoped push"

    def _share_commit(self, pull):
        started, sha = time.time(), self._random.choice(self._busy()).head_sha
        if pull.state != "open" or sha == pull.head_sha:
            return None
        self.repository.set_branch(pull.head_ref, sha)
        self._moved(pull, started, self.history.changes_db[sha])
        return "shared commit"

    def _record_result(self, pull):
        name, passed = self._random.choice(RESULT_NAMES), self._random.random() < 0.65
        link = f"https://ci.example.com/{self.repository.full_name}/{self.counts.total()}"
        body = {"name": name, "result": "pass" if passed else "fail", "link": link}
        sent, acknowledged = time.time(), False
        try:
            answer = self._app.api("POST", f"/work/{self._pulls[pull]}/results", self._keys["ci"], json=body)
        except httpx.TransportError:
            pass
        else:
            assert not answer.is_client_error, answer.text
            acknowledged = answer.is_success
        self.history.pulls[pull.number].results.append(Result(link, name, passed, sent, time.time(), acknowledged))
        if not acknowledged:
            time.sleep(0.3)  # or an outage would swallow most of the events
        return "result" if acknowledged else "unanswered result"

    def _change_policy(self, _pull):
        policies = self.history.policies
        started, policy = time.time(), self._random.choice([each for each in POLICIES if each != policies[-1].value])
        self.repository.commit(self.repository.default_branch, policy_files(policy))
        policies[-1:] = [replace(policies[-1], end=time.time()), Span(policy, started)]
        return "policy change"

    def _close_or_reopen(self, pull):
        (pull.close if pull.state == "open" else pull.reopen)()
        return "close or reopen"

    def _rerun(self, pull):
        (pull.rerun if pull.check() else pull.rerun_suite)()
        return "re-run"

    def _touch_comment(self, pull):
        delete = self._random.random() < 0.3
        with self.repository.hub.change():
            if not pull.comments:
                return None
            if delete:
                pull.delete_comment(pull.comments[0])
            else:
                pull.edit_comment(pull.comments[0], "Looks fine to me")
        return "comment edit"
