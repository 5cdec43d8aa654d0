"""A bare copy of a repository in a temporary folder, where git itself makes and reads packs."""

import os
import re
import subprocess
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from .git import SUBMODULE, TREE, Entry, ObjectStore, encode_tree, parents_of, with_header

CONFIG = "[core]\nbare = true\nfsync = none\n[uploadpack]\nallowAnySHA1InWant = true\nallowFilter = true\n"
TREE_ROW = re.compile(rb"(\d+) ([^\0]+)\0(.{20})", re.DOTALL)


class DiskCopy:
    """Every object is kept loose, so that it can be written and read here without starting git."""

    def __init__(self, store: ObjectStore) -> None:
        self._store = store
        self._folder = TemporaryDirectory(prefix="standin-git-")
        self._path = Path(self._folder.name)
        self._written: set[str] = set()
        (self._path / "objects").mkdir()
        (self._path / "refs").mkdir()
        (self._path / "config").write_text(CONFIG)

    def remove(self) -> None:
        self._folder.cleanup()

    def update(self, refs: Mapping[str, str], head: str) -> None:
        """Call it under the hub's lock, so that older refs never replace newer ones."""
        self._write_commits(sha for sha in refs.values() if sha in self._store.commits)
        self._replace(self._path / "packed-refs", "".join(f"{sha} {ref}\n" for ref, sha in refs.items()).encode())
        self._replace(self._path / "HEAD", f"ref: {head}\n".encode())

    def git(self, *arguments: str, given: bytes, protocol: str = "") -> subprocess.CompletedProcess[bytes]:
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": ".", "GIT_PROTOCOL": protocol}
        command = ["git", *arguments]
        return subprocess.run(command, input=given, cwd=self._path, env=environment, capture_output=True, check=False)

    def holds(self, sha: str) -> bool:
        return self._file(sha).exists()

    def load(self, tip: str) -> None:
        """Bring a pushed commit and its history into memory, or raise ValueError with the reason."""
        pending = [tip]
        while pending:
            if pending[-1] in self._store.commits:
                pending.pop()
                continue
            encoded = self._read("commit", pending[-1])
            if not (parents := parents_of(encoded)):
                raise ValueError("the stand-in holds no unrelated histories")
            if missing := [parent for parent in parents if parent not in self._store.commits]:
                pending += missing
            else:
                self._load_tree(encoded.split(maxsplit=2)[1].decode())
                self._store.add_commit(encoded)

    def _load_tree(self, tree: str) -> None:
        if tree in self._store.trees:
            return
        rows = TREE_ROW.findall(self._read("tree", tree))
        entries = {os.fsdecode(name): Entry(mode.decode().zfill(6), sha.hex()) for mode, name, sha in rows}
        for mode, sha in entries.values():
            if mode == TREE:
                self._load_tree(sha)
            elif mode != SUBMODULE and sha not in self._store.blobs:
                self._store.blobs[sha] = self._read("blob", sha)
        self._store.trees[tree] = entries

    def _read(self, kind: str, sha: str) -> bytes:
        header, _, content = zlib.decompress(self._file(sha).read_bytes()).partition(b"\0")
        if not header.startswith(kind.encode()):
            raise ValueError(f"{sha} is not a {kind}")
        return content

    def _write_commits(self, tips: Iterable[str]) -> None:
        pending = list(tips)
        while pending:
            commit = self._store.commits[pending.pop()]
            if commit.sha not in self._written:
                self._write_tree(commit.tree)
                self._write("commit", commit.sha, commit.encoded)
                pending += commit.parents

    def _write_tree(self, tree: str) -> None:
        if tree in self._written:
            return
        for mode, sha in self._store.trees[tree].values():
            if mode == TREE:
                self._write_tree(sha)
            elif mode != SUBMODULE and sha not in self._written:
                self._write("blob", sha, self._store.blobs[sha])
        self._write("tree", tree, encode_tree(self._store.trees[tree]))

    def _write(self, kind: str, sha: str, content: bytes) -> None:
        self._file(sha).parent.mkdir(exist_ok=True)
        self._replace(self._file(sha), zlib.compress(with_header(kind, content), 1))
        self._written.add(sha)

    def _file(self, sha: str) -> Path:
        return self._path / "objects" / sha[:2] / sha[2:]

    def _replace(self, path: Path, content: bytes) -> None:
        """In one step, because git may be reading for another request."""
        draft = self._path / "draft"
        draft.write_bytes(content)
        draft.replace(path)
