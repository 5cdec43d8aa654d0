"""Path globs. RE2 matches in linear time, whatever the pattern."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import re2

_WILDCARD = re.compile(r"(\*\*+|\*|\?)")
_TRANSLATIONS = {"*": r"[^/\x00]*", "?": r"[^/\x00]"}


class Paths:
    """Paths joined by NUL, which none can hold, so that one scan tries every glob on all of them."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._joined = "\0".join(["", *paths, ""]).encode(errors="replace")

    def first_match(self, globs: Sequence[str]) -> str | None:
        found = _compile(tuple(globs)).search(self._joined)
        return str(found.group()[1:-1].decode()) if found else None


@lru_cache(maxsize=256)
def _compile(globs: tuple[str, ...]) -> Any:
    options = re2.Options()
    options.log_errors = False
    return re2.compile(rf"\x00(?:{'|'.join(map(_translate, globs))})\x00".encode(), options)


def _translate(glob: str) -> str:
    return "".join(
        r"[^\x00]*" if part.startswith("**") else _TRANSLATIONS.get(part) or re2.escape(part)
        for part in _WILDCARD.split(glob)
    )
