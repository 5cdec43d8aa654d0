"""Reads the checklist under an issue's "Validation required" heading."""

import re
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

_HEADING = "validation required"
_TICK_BOX = re.compile(r"\[[ xX]?\]\s*")


@lru_cache(maxsize=256)
def asked_entries(body: str) -> tuple[str, ...]:
    if "validation" not in body.casefold():
        return ()
    tokens = MarkdownIt("commonmark").parse(body.removeprefix("\ufeff"))
    entries = []
    section: str | None = None
    depth = 0
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            if re.sub(r"\W+", " ", _text(tokens[index + 1])).strip().casefold() == _HEADING:
                section = token.tag
            elif section and token.tag <= section:
                section = None
        elif token.type in ("list_item_open", "list_item_close"):
            depth += token.nesting
            if section and token.nesting > 0 and tokens[index + 1].type == "paragraph_open":
                text = _text(tokens[index + 2])
                box = _TICK_BOX.match(text)
                # A nested bullet with no box is a remark on the entry above it.
                if box or depth == 1:
                    entries.append(text[box.end() if box else 0 :])
    return tuple(dict.fromkeys(entries))


def _text(inline: Token) -> str:
    """The first line's words, without their markup."""
    words = []
    for child in inline.children or ():
        if child.type in ("softbreak", "hardbreak"):
            break
        if child.type in ("text", "code_inline"):
            words.append(child.content)
    return " ".join("".join(words).split())
