"""Atlassian Document Format as Markdown: https://developer.atlassian.com/cloud/jira/platform/apis/document/structure/

A node of an unknown type gives its content, so that no words are lost.
"""

import re
from datetime import UTC, datetime, timedelta
from itertools import groupby
from textwrap import indent
from typing import Any
from urllib.parse import quote

from markdown_it import MarkdownIt
from pydantic import BaseModel, Field

from outerlayer.report.markdown import fence_for


class Node(BaseModel):
    type: str
    text: str = ""
    attrs: dict[str, Any] = Field(default_factory=dict)
    content: tuple["Node", ...] = ()
    marks: tuple["Node", ...] = ()


_INLINE = {"text", "hardBreak", "mention", "emoji", "date", "status", "inlineCard", "mediaInline", "inlineExtension"}
_EMPHASIS = {"em": "*", "strong": "**", "strike": "~~"}
_MARKUP = re.compile(r"[\\`*\[\]<~|]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|(?<!\S)#|!$")
_BLOCK_START = re.compile(r"^[ \t]*(\d+(?=[.)](?:\s|$))|(?=[-+=>#]))", re.MULTILINE)
_PARSER = MarkdownIt("commonmark").enable("strikethrough")


def to_markdown(node: Node) -> str:
    match node.type:
        case "heading":
            return f"{'#' * node.attrs.get('level', 1)} {_one_line(_inline(node.content))}"
        case "bulletList" | "orderedList" | "taskList" | "decisionList":
            return _list(node)
        case "codeBlock":
            code = "".join(child.text for child in node.content)
            fence, language = fence_for(code, 3), re.sub(r"[^\w+#-]", "", node.attrs.get("language") or "")
            return f"{fence}{language}\n{code}\n{fence}"
        case "blockquote" | "panel":
            return "\n".join(f"> {line}".rstrip() for line in _blocks(node.content).split("\n"))
        case "expand" | "nestedExpand":
            title = Node(type="text", text=node.attrs.get("title") or "", marks=(Node(type="strong"),))
            return _blocks((title, *node.content))
        case "table":
            return _table(node)
        case "rule":
            return "---"
        case "blockCard" | "embedCard" | "media":
            return _inline((node,))
    return _blocks(node.content) or _inline((node,))


def _blocks(nodes: tuple[Node, ...]) -> str:
    blocks: list[str] = []
    for inline, run in groupby(nodes, lambda node: node.type in _INLINE):
        group = tuple(run)
        blocks.extend([_inline(group)] if inline else map(to_markdown, group))
    return "\n\n".join(filter(None, blocks))


def _list(node: Node) -> str:
    entries: list[str] = []
    for number, child in enumerate(node.content, node.attrs.get("order", 1)):
        if child.type == "taskList":
            # A nested task list is its parent entry's sibling.
            entries.append(indent(_list(child), "  " if entries else ""))
            continue
        marker = f"{number}. " if node.type == "orderedList" else "- "
        box = {"TODO": "[ ] ", "DONE": "[x] "}.get(child.attrs.get("state", ""), "")
        # Jira's editor leaves an empty entry behind easily, and it would ask for something with no name.
        if text := _blocks(child.content):
            entries.append(marker + box + indent(text, " " * len(marker)).lstrip())
    return "\n".join(entries)


def _table(node: Node) -> str:
    rows = [[_one_line(_blocks(cell.content)) for cell in row.content] for row in node.content]
    width = max(map(len, rows), default=0)
    rows.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in rows)


def _inline(nodes: tuple[Node, ...]) -> str:
    plain, styled = _spans(nodes, {}), _spans(nodes, _EMPHASIS)
    # Markdown cannot start or end emphasis everywhere. Where it cannot, the words matter more.
    text = styled if styled == plain or _words(styled) == _words(plain) else plain
    lines = filter(None, map(str.strip, _BLOCK_START.sub(r"\1\\", text).split("\n")))
    return "  \n".join(lines)


def _spans(nodes: tuple[Node, ...], emphasis: dict[str, str]) -> str:
    def style(node: Node) -> tuple[bool, list[str], str | None]:
        marks = {mark.type: mark.attrs for mark in node.marks}
        link = marks.get("link", {}).get("href") or node.attrs.get("url")
        return "code" in marks, [signs for name, signs in emphasis.items() if name in marks], link

    spans = []
    for (code, signs, link), run in groupby(nodes, style):
        whole = re.sub(r"\r\n?", "\n", "".join(map(_text, run)))
        before, words, after = whole.partition(whole.strip()) if whole.strip() else (whole, "", "")
        if words:
            words = _code(_one_line(words)) if code else _MARKUP.sub(r"\\\g<0>", words)
            words = "".join([*signs, words, *reversed(signs)])
            if link and _PARSER.validateLink(link):
                words = f"[{words}]({quote(link, safe='%/:?#@!$&+,;=')})"
        spans.append(before + words + after)
    return "".join(spans)


def _text(node: Node) -> str:
    match node.type:
        case "hardBreak":
            return "\n"
        case "date":
            moment = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=int(node.attrs["timestamp"]))
            return moment.date().isoformat()
        case "media" | "mediaInline":
            return f"(attachment: {node.attrs['alt']})" if node.attrs.get("alt") else "(attachment)"
    return node.text or node.attrs.get("text") or node.attrs.get("shortName") or node.attrs.get("url") or ""


def _code(text: str) -> str:
    fence, space = fence_for(text, 1), " " if "`" in text else ""
    return f"{fence}{space}{text}{space}{fence}"


def _words(markdown: str) -> str:
    return "".join(token.content for token in _PARSER.parseInline(markdown)[0].children or ())


def _one_line(text: str) -> str:
    return " ".join(map(str.strip, filter(None, text.split("\n"))))
