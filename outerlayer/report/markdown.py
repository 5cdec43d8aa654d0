"""Keeps other people's text inert in GitHub's Markdown."""

import re
from urllib.parse import quote

_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$]")
_BLOCK_START = re.compile(r"^(?:[-+=#]|\d+[.)])")
# GitHub finds mentions, references, addresses, emoji and commits after it has undone the escapes, so only a
# character in between stops them.
_COMES_ALIVE = re.compile(
    r"(?<=[@#])(?=\S)|(?<=:)(?=[\w/+-])|(?<=www)(?=\.)|(?<=\bgh)(?=-\d)|(?<=\b[0-9a-f]{6})(?=[0-9a-f]{1,58}\b)",
    re.IGNORECASE,
)
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
ZERO_WIDTH_SPACE = "\u200b"


def text(value: str, limit: int = 300) -> str:
    """Text on one line, shown as typed."""
    escaped = _escape(one_line(value, limit))
    return _BLOCK_START.sub(lambda start: f"{start[0][:-1]}\\{start[0][-1]}", escaped)


def code(value: str, limit: int = 200) -> str:
    line = one_line(value, limit) or " "
    fence = fence_for(line, 1)
    return f"{fence} {line} {fence}" if "`" in line else f"{fence}{line}{fence}"


def prose(sentence: str) -> str:
    """A sentence of ours, in which backticks mark the names that it quotes."""
    parts = one_line(sentence, 1000).split("`")
    if len(parts) % 2 == 0 or not all(parts[1:-1]):
        return text(sentence, 1000)
    return "".join(f"`{part}`" if index % 2 else _escape(part) for index, part in enumerate(parts))


def command_block(command: str) -> list[str]:
    line = _INVISIBLE.sub(" ", command)
    return [f"{fence_for(line, 3)}sh", line, fence_for(line, 3)]


def block_quote(value: str) -> str:
    """Text of any length, as typed. It cannot end its block, and so cannot pose as a part of the document."""
    fence = fence_for(value, 3)
    return f"{fence}text\n{value.strip()}\n{fence}"


def link(label: str, url: str) -> str:
    """`label` is Markdown already."""
    target = quote(url, safe="%/:?#@!$&'*+,;=", errors="replace")
    return f"[{label}]({target.replace('&', '&amp;')})"


def _escape(line: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _COMES_ALIVE.sub(ZERO_WIDTH_SPACE, line))


def one_line(value: str, limit: int) -> str:
    line = " ".join(_INVISIBLE.sub(" ", _TERMINAL_COLOUR.sub("", value)).split())
    return line if len(line) <= limit else f"{line[: limit - 1].rstrip()}…"


def fence_for(line: str, shortest: int) -> str:
    """More backticks than any run of them in `line`."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", line))])
