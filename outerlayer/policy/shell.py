"""Finds the simple commands in a shell line, and what the line's exit status proves about each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

Words: TypeAlias = tuple[str, ...]

_BASH = Language(tree_sitter_bash.language())
_MAX_DEPTH = 100
_QUOTED = {"string", "raw_string", "ansi_c_string"}
_INERT = _QUOTED | {"comment", "heredoc_body", "function_definition"}
_SEQUENCES = {"program", "subshell", "compound_statement"}

_LAUNCHERS: tuple[Words, ...] = (
    ("uv", "run"),
    ("poetry", "run"),
    ("python", "-m"),
    *((tool, verb) for tool in ("yarn", "pnpm") for verb in ("run", "exec", "dlx")),
    ("npx",),
    ("yarn",),
    ("pnpm",),
    ("env",),
    ("time",),
)
# An option that is in neither set might take a value, so nothing after it can be called the command.
_LAUNCHER_SWITCHES = {"--", "-y", "--yes", "-q", "--quiet", "-s", "--silent", "-i", "--frozen", "--locked", "--no-sync"}
_LAUNCHER_OPTIONS = {"--with", "--extra", "--group", "--python", "--project", "--directory", "--package", "-u"}
_SETTING = re.compile(r"(?:[A-Za-z_]\w*|--[\w-]+)=")
_PYTHON = re.compile(r"(?:.*/)?python[\d.]*")


@dataclass(frozen=True)
class Command:
    words: Words
    proves_ok: bool
    """A line that ended well means that this command ran and ended well."""
    proves_error: bool
    """A line that failed means that this command failed."""

    def starts_with(self, wanted: Words) -> bool:
        return any(words[: len(wanted)] == wanted for words in _without_launchers(self.words))


@dataclass(frozen=True)
class _Place:
    """What holds at a point in the line."""

    ok: bool = True
    error: bool = True
    pipefail: bool = False
    depth: int = 0

    def hidden(self) -> "_Place":
        return replace(self, ok=False, error=False)


def commands(line: str) -> list[Command]:
    root = Parser(_BASH).parse(line.encode(errors="replace")).root_node
    # What a shell would make of a line that does not parse is anyone's guess.
    return list(_walk(root, _Place().hidden() if root.has_error else _Place()))


@lru_cache(maxsize=512)
def wanted_commands(line: str) -> tuple[Words, ...]:
    """The commands that a requirement names, with `cd`, assignments and launchers set aside."""
    return tuple(_without_launchers(found.words)[-1] for found in commands(line) if found.words[0] != "cd")


def _without_launchers(words: Words) -> list[Words]:
    """The words as they stand, and again after each launcher in front of them is set aside."""
    stages = [words]
    while words and len(stages) < _MAX_DEPTH:
        head = ("python" if _PYTHON.fullmatch(words[0]) else words[0], *words[1:2])
        launcher = next((launcher for launcher in _LAUNCHERS if head[: len(launcher)] == launcher), None)
        if launcher is None:
            break
        start = len(launcher)
        while start < len(words):
            if words[start] in _LAUNCHER_OPTIONS:
                start += 2
            elif words[start] in _LAUNCHER_SWITCHES or _SETTING.match(words[start]):
                start += 1
            else:
                break
        words = words[start:]
        if words and not words[0].startswith("-"):
            stages.append(words)
    return stages


def _walk(node: Node, place: _Place) -> Iterator[Command]:
    if node.type in _INERT or place.depth > _MAX_DEPTH:
        return
    place = replace(place, depth=place.depth + 1)
    if node.type == "command":
        if words := _words(node):
            yield Command(words, place.ok, place.error)
        places = [(child, place.hidden()) for child in node.named_children]
    elif node.type in _SEQUENCES:
        places = list(_sequence(node, place))
    elif node.type == "list":
        places = _and_or(node, place)
    elif node.type == "pipeline":
        *earlier, last = _statements(node)
        places = [(child, replace(place, ok=place.ok and place.pipefail, error=False)) for child in earlier]
        places.append((last, replace(place, error=place.error and not place.pipefail)))
    elif node.type == "redirected_statement":
        # The grammar hangs whatever follows `<<EOF` on its line, such as `| tail`, below the redirect.
        continues = any(_continues_line(child) for child in node.children_by_field_name("redirect"))
        body = node.child_by_field_name("body")
        places = [(child, place if child == body and not continues else place.hidden()) for child in node.children]
    else:
        places = [(child, place.hidden()) for child in node.named_children]
    for child, child_place in places:
        yield from _walk(child, child_place)


def _sequence(node: Node, place: _Place) -> Iterator[tuple[Node, _Place]]:
    statements = _statements(node)
    stops_on_error = False
    for statement in statements:
        if statement.next_sibling and statement.next_sibling.type == "&":
            yield statement, place.hidden()
        elif statement == statements[-1]:
            yield statement, replace(place, error=place.error and not stops_on_error)
        else:
            # `set -e` overlooks a failure on the left of `&&`.
            covered = stops_on_error and not any(part.type == "list" for part in (statement, *statement.children))
            yield statement, replace(place, ok=place.ok and covered, error=False)

        words = _words(statement)
        if words[:1] == ("set",):
            turned_on = not any(word.startswith("+") for word in words)
            if "errexit" in words or any(re.fullmatch(r"[-+][a-z]*e[a-z]*", word) for word in words):
                # Below the top of the line, the shell may be in a context that ignores it.
                stops_on_error = turned_on and node.type == "program"
            if "pipefail" in words:
                place = replace(place, pipefail=turned_on)
        place = _after(statement, place)


def _and_or(node: Node, place: _Place) -> list[tuple[Node, _Place]]:
    left, *_, right = _statements(node)
    if any(child.type == "&&" for child in node.children):
        only_set_up = all(found.words[0] in ("cd", "export") for found in _walk(left, place))
        later = _after(left, replace(place, error=place.error and only_set_up))
        return [(left, replace(place, ok=later.ok, error=False)), (right, later)]
    fails_too = _words(right) == ("false",) or _exits_with_failure(_words(right))
    return [(left, replace(place, ok=place.ok and fails_too)), (right, replace(place, ok=False))]


def _after(statement: Node, place: _Place) -> _Place:
    """A statement that can end the shell, or set a trap, decides the status in place of those after it."""
    for found in _walk(statement, place) if re.search(rb"\b(exit|exec|trap)\b", statement.text or b"") else ():
        if found.words[0] in ("exit", "exec", "trap"):
            place = replace(place, ok=place.ok and _exits_with_failure(found.words), error=False)
    return place


def _exits_with_failure(words: Words) -> bool:
    return len(words) == 2 and words[0] == "exit" and re.fullmatch(r"[1-9]\d?", words[1]) is not None


def _continues_line(redirect: Node) -> bool:
    return redirect.type == "heredoc_redirect" and any(
        child.type in ("pipeline", "||", "&&", ";", "&") for child in redirect.children
    )


def _statements(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _words(node: Node) -> Words:
    """A command's words. Quotes stay on, so that quoted text never equals a bare word."""
    name = node.child_by_field_name("name") if node.type == "command" else None
    if name is None:
        return ()
    return tuple(_word(part) for part in (name, *node.children_by_field_name("argument")))


def _word(node: Node) -> str:
    text = (node.text or b"").decode(errors="replace")
    return f'"{text[1:-1]}"' if node.type == "raw_string" else text
