"""Verdicts from the database alone, so that the check, the pages and the API cannot disagree."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy.orm import Session

from outerlayer.policy.model import Policy
from outerlayer.report.check import Check, render_check
from outerlayer.report.comment import Report
from outerlayer.store.snapshots import policy_at
from outerlayer.store.tables import Item, PullRequest
from outerlayer.verdict.facts import Change, Facts, Home
from outerlayer.verdict.gate import Gate
from outerlayer.verdict.judge import judge
from outerlayer.verdict.model import Verdict
from outerlayer.work.facts import change_of, gather_facts
from outerlayer.work.items import primary_repository
from outerlayer.work.links import items_on


class Assessor:
    def __init__(self, session: Session, public_url: str) -> None:
        self._session = session
        self._public_url = public_url
        self._facts: dict[str, Facts] = {}
        self.item_ids: dict[int, str] = {}
        """Of the items judged so far, by number."""

    def facts(self, item: Item) -> Facts:
        if item.id not in self._facts:
            self.item_ids[item.number] = item.id
            self._facts[item.id] = gather_facts(self._session, item, self._public_url)
        return self._facts[item.id]

    def report(self, pull: PullRequest) -> Report:
        policy = policy_at(self._session, pull.policy_digest)
        items = items_on(self._session, pull.repository, pull.number)
        verdicts = tuple(self._judge(item, [pull], policy, pull) for item in items if not item.removed_at)
        gate = Gate(policy, verdicts, removed=bool(items) and not verdicts)
        return Report(gate, pull.policy_url, public=not pull.repository.private)

    def check(self, pull: PullRequest, report: Report) -> Check | None:
        if not report.gate.posts_check:
            return None
        return render_check(report, pull.check_name, pull.number, fork=pull.fork, home_url=self._public_url)

    def item_gate(self, item: Item) -> Gate | None:
        """The item's one verdict, over all its pull requests. None until one has been evaluated."""
        linked = [pull for pull in item.pulls if pull.repository.factory_id == item.factory_id]
        pulls = [pull for pull in linked if pull.state != "closed"] or linked
        if not pulls:
            return None
        last = max(pulls, key=lambda pull: (pull.repository.folded_name, pull.state == "open", pull.number))
        policy = policy_at(self._session, last.policy_digest)
        return Gate(policy, (self._judge(item, pulls, policy, last),))

    def _judge(self, item: Item, pulls: Sequence[PullRequest], policy: Policy, source: PullRequest) -> Verdict:
        facts = self.facts(item)
        if facts.claimed_by_a_runner:
            facts = replace(facts, home=self._home(item, pulls))
        changes = [change_of(pull, with_paths=policy.reads_paths) for pull in pulls]
        return judge(policy, changes, facts, from_control_plane=source.from_control_plane)

    def _home(self, item: Item, judged: Sequence[PullRequest]) -> Home | None:
        repository = primary_repository(item)
        if repository is None:
            return None
        candidates = [*judged, *item.open_pulls, *item.pulls]
        if pull := next((each for each in candidates if each.repository_id == repository.id), None):
            policy = policy_at(self._session, pull.policy_digest)
            return Home(policy, change_of(pull, with_paths=policy.reads_paths))
        digest = judged[0].policy_digest if judged[0].from_control_plane else repository.policy_digest
        return Home(policy_at(self._session, digest), Change(repository.full_name, 0, "")) if digest else None
