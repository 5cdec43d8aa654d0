import hashlib
from pathlib import Path

from outerlayer.store import schema, snapshots
from outerlayer.store.tables import PolicySnapshot

# Databases exist that these have made. To change a table, add a migration, and its digest here.
RELEASED = {
    "0001_first_tables.py": "e292e8941291223d10b5bdea3e11f9f19f1dd5e2143dcc76a9799f44798f5ca7",
    "0002_runner.py": "2ed422a68d2f5d3a908c64eeb80201325bef1f9651367cfb510dd69fcfc4e863",
}


def test_no_released_migration_is_edited():
    files = (Path(schema.__file__).parent / "migrations/versions").glob("*.py")
    assert {each.name: hashlib.sha256(each.read_text().encode()).hexdigest() for each in files} == RELEASED


def test_a_stored_policy_still_opens(world):
    stored = '[{"policy":"cmV2aWV3OiBvcHRpb25hbA==",'
    stored += '"validators":[],"surplus":[],"unreadable":null,"enforced_gate":null}]'
    with world.runtime.database.write() as transaction:
        transaction.add(PolicySnapshot(digest="released", content=stored))
        assert snapshots.policy_at(transaction, "released").settings.review == "optional"
