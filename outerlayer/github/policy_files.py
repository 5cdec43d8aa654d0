"""Reads `.outerlayer/` at one commit, through git objects, so that a merge in between cannot mix two versions."""

import base64

from outerlayer.github.errors import NotFound, Unavailable
from outerlayer.github.models import TreeEntry
from outerlayer.github.repository import RepositoryClient
from outerlayer.lru import LRU
from outerlayer.policy import source
from outerlayer.policy.source import PolicyFiles, Unreadable
from outerlayer.policy.vocabulary import FOLDER, MAX_FILE_BYTES, POLICY_PATH, VALIDATORS_PATH

# By repository and SHA, which never goes stale.
_by_sha: LRU[tuple[int, str], PolicyFiles] = LRU(1024)
_blobs: LRU[tuple[int, str], bytes] = LRU(256)


class _CannotRead(Exception):
    pass


def read_policy_files(repository: RepositoryClient, commit: str) -> PolicyFiles:
    try:
        return _by_sha.get_or_make((repository.id, commit), lambda: _at_commit(repository, commit))
    except NotFound:
        # GitHub named these objects a moment ago, so this is lag and no proof that there is no policy.
        raise Unavailable(f"GitHub does not show the files of commit {commit[:7]} yet") from None


def _at_commit(repository: RepositoryClient, commit: str) -> PolicyFiles:
    folder = next((entry for entry in repository.tree(commit) if entry.path == FOLDER), None)
    if folder is None:
        return PolicyFiles()
    try:
        return _by_sha.get_or_make((repository.id, folder.sha), lambda: _in_folder(repository, folder))
    except _CannotRead as error:
        return PolicyFiles(unreadable=Unreadable(*error.args))


def _in_folder(repository: RepositoryClient, folder: TreeEntry) -> PolicyFiles:
    def entries(entry: TreeEntry | None, path: str) -> dict[str, TreeEntry]:
        if entry and not entry.is_folder:
            raise _CannotRead(path, source.NOT_A_FOLDER)
        return {child.path: child for child in repository.tree(entry.sha)} if entry else {}

    def content(entry: TreeEntry, path: str) -> bytes:
        if not entry.is_file or entry.size > MAX_FILE_BYTES:
            raise _CannotRead(path, source.TOO_LARGE if entry.is_file else source.NOT_A_FILE)
        key = repository.id, entry.sha
        return _blobs.get_or_make(key, lambda: base64.b64decode(repository.blob(entry.sha).content))

    top = entries(folder, FOLDER)
    validators = entries(top.get("validators"), VALIDATORS_PATH)
    chosen, surplus = source.choose_validator_files(validators)
    return PolicyFiles(
        content(top["policy.yaml"], POLICY_PATH) if "policy.yaml" in top else None,
        tuple((name, content(validators[name], f"{VALIDATORS_PATH}/{name}")) for name in chosen),
        surplus,
    )
