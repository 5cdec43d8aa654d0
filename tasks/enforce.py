"""What a policy's own keys add to observing a pull request: its own item, named checks, and proposed policy files."""

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import joinedload, undefer

from outerlayer.github.policy_files import read_proposed_files
from outerlayer.github.repository import RepositoryClient
from outerlayer.policy.model import Policy
from outerlayer.policy.vocabulary import is_policy_path
from outerlayer.runtime import Runtime
from outerlayer.store import snapshots
from outerlayer.store.leases import Lease
from outerlayer.store.tables import Link, PullRequest
from outerlayer.work.links import items_on
from outerlayer.work.named_checks import read_named_checks
from outerlayer.work.own_items import counts_own_item, settle_own_item

_OWN_LINK = select(Link.id).where(
    Link.repository_id == PullRequest.repository_id, Link.number == PullRequest.number, Link.via == "own"
)
_PULL = (
    select(PullRequest, _OWN_LINK.exists())
    .where(PullRequest.repository_id == bindparam("repository_id"), PullRequest.number == bindparam("number"))
    .options(joinedload(PullRequest.repository), undefer(PullRequest.paths))
)


def enforce(
    runtime: Runtime, lease: Lease, client: RepositoryClient, number: int, policy: Policy, *, proposes: bool
) -> None:
    """Call once the head is stored: from then on, an event about one of its checks finds the pull request."""
    with runtime.database.glance() as session:
        pull, has_own = session.execute(_PULL, {"repository_id": client.id, "number": number}).one()
        repository = pull.repository
        items = items_on(session, repository, number) if policy.enforced or has_own else []
        has_own = any(item.tracker == "pull" for item in items)
        unsettled = pull.state == "open" and has_own != counts_own_item(items, policy.enforced)
    changed = list(filter(is_policy_path, pull.paths or ()))

    checks = read_named_checks(client, pull.head_sha, policy)
    proposed = None
    if proposes and (changed or pull.coverage == "cut-short"):
        overlaid = changed if pull.coverage == "complete" else None
        proposed = read_proposed_files(client, client.branch(pull.base_ref).sha, pull.head_sha, overlaid)
    if unsettled or (checks, proposed and snapshots.digest_of(proposed)) != (pull.checks, pull.proposed_digest):
        with lease.transaction() as transaction:
            digest = snapshots.save(transaction, proposed) if proposed else None
            this = update(PullRequest).filter_by(repository_id=client.id, number=number)
            transaction.execute(this.values(checks=checks, proposed_digest=digest))
            if unsettled and repository.factory_id:
                settle_own_item(transaction, pull, repository.factory_id, policy.enforced, lease.key)
