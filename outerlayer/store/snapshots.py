"""Policies' files, stored by the digest of their content."""

import hashlib
from functools import lru_cache

from pydantic import ConfigDict, TypeAdapter
from sqlalchemy.orm import Session

from outerlayer.lru import LRU
from outerlayer.policy.load import load_policy
from outerlayer.policy.model import Policy
from outerlayer.policy.source import PolicyFiles
from outerlayer.store.database import Transaction
from outerlayer.store.tables import PolicySnapshot

_STORED = TypeAdapter(tuple[PolicyFiles], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
_loaded: LRU[str, Policy] = LRU(128)


@lru_cache(maxsize=128)
def digest_of(files: PolicyFiles) -> str:
    return hashlib.sha256(_STORED.dump_json((files,))).hexdigest()


def save(transaction: Transaction, files: PolicyFiles) -> str:
    digest = digest_of(files)
    transaction.insert_if_absent(PolicySnapshot, digest=digest, content=_STORED.dump_json((files,)).decode())
    return digest


def policy_at(session: Session, digest: str) -> Policy:
    return _loaded.get_or_make(
        digest, lambda: load_policy(_STORED.validate_json(session.get_one(PolicySnapshot, digest).content)[0])
    )
