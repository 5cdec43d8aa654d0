from html import escape

import pytest
from markdown_it import MarkdownIt

from outerlayer.trackers.adf import Node, to_markdown
from outerlayer.verdict.asks import asked_entries
from tests.trackers.fakes import entry, node, paragraph, task, text

HEADING = node("heading", "Validation required", level=2)


def markdown(*blocks):
    return to_markdown(Node.model_validate(node("doc", *blocks)))


def row(*cells):
    return node("tableRow", *(node("tableCell", paragraph(cell)) for cell in cells))


DOCUMENTS = {
    "marks": (paragraph(text("a ", "strong"), text("b", "em"), " ", text("c", "strike")), "**a** *b* ~~c~~"),
    "one mark over two nodes": (paragraph(text("a", "strong"), text("b", "strong", "underline")), "**ab**"),
    "code with a backtick": (paragraph(text("a`b", "code")), "`` a`b ``"),
    "link": (
        paragraph(text("a", node("link", href="https://example.com/(x) y"))),
        "[a](https://example.com/%28x%29%20y)",
    ),
    "script link": (paragraph(text("a", node("link", href="javascript:x"))), "a"),
    "card": (node("blockCard", url="https://example.com"), "[https://example.com](https://example.com)"),
    "line break": (paragraph("a", node("hardBreak"), "b"), "a  \nb"),
    "inline nodes": (
        paragraph(node("mention", text="@Team"), " ", node("emoji", shortName=":tada:"), node("status", text=" NEW")),
        "@Team :tada: NEW",
    ),
    "date": (paragraph(node("date", timestamp="1772323200000")), "2026-03-01"),
    "names stay legible": (paragraph("user_id is 1.5 & a > b"), "user_id is 1.5 & a > b"),
    "numbered list": (node("orderedList", entry("a"), entry("b"), order=9), "9. a\n10. b"),
    "nested list": (
        node("bulletList", node("listItem", paragraph("a"), node("bulletList", entry("b")))),
        "- a\n\n  - b",
    ),
    "nested tasks": (node("taskList", task("a", state="DONE"), node("taskList", task("b"))), "- [x] a\n  - [ ] b"),
    "code block with a fence": (node("codeBlock", "```\n*a*", language="c++"), "````c++\n```\n*a*\n````"),
    "panel": (node("panel", paragraph("a"), paragraph("b")), "> a\n>\n> b"),
    "expand": (node("expand", paragraph("b"), title="a"), "**a**\n\nb"),
    "table": (node("table", row("a"), row("b|c", "d")), "| a |  |\n| --- | --- |\n| b\\|c | d |"),
    "attachment": (node("mediaSingle", node("media", alt="a.png")), "(attachment: a.png)"),
    "unknown node": (node("somethingNew", paragraph("a")), "a"),
    "empty paragraph": (paragraph(), ""),
}


@pytest.mark.parametrize(("block", "expected"), DOCUMENTS.values(), ids=DOCUMENTS)
def test_a_document_becomes_markdown(block, expected):
    assert markdown(block) == expected


@pytest.mark.parametrize(
    "words",
    ["# a", "- a", "+ a", "1. a", "2) a", "> a", "---", "===", "```", "~~~", "*a* _b_ __c__ ~~d~~ `e`", "<b>a</b>",
     "<!-- a", "![a](b)", "[a]: b", "&amp; &#35;", "a\\*b\\", "a | b", "a #"],
)  # fmt: skip
def test_text_stays_text(words):
    render, shown = MarkdownIt("commonmark").enable(["strikethrough", "table"]).render, escape(words)

    assert render(markdown(paragraph(f"    {words}"))) == f"<p>{shown}</p>\n"
    assert render(markdown(paragraph(f"x\r{words}"))) == f"<p>x<br />\n{shown}</p>\n"
    assert render(markdown(node("heading", words, level=1))) == f"<h1>{shown}</h1>\n"


ASKS = {
    "tasks": ([HEADING, node("taskList", task("e2e", state="DONE"), task("video: a*b"))], ("e2e", "video: a*b")),
    "bullets": ([HEADING, node("bulletList", entry(text("e2e", "code")), entry("[ ] unit_x"))], ("e2e", "unit_x")),
    "block tasks": ([HEADING, node("taskList", node("blockTaskItem", paragraph("e2e"), state="TODO"))], ("e2e",)),
    "nested tasks": ([HEADING, node("taskList", task("a"), node("taskList", task("b")))], ("a", "b")),
    "an empty task": ([HEADING, node("taskList", task("e2e"), task())], ("e2e",)),
    "bold that Markdown cannot end": ([HEADING, node("taskList", task(text("video:", "strong"), "a"))], ("video:a",)),
    "in a panel": ([node("panel", HEADING, node("bulletList", entry("e2e")))], ("e2e",)),
    "after an open fence in text": ([paragraph("```"), HEADING, node("bulletList", entry("e2e"))], ("e2e",)),
    "text that looks like a heading": ([paragraph("## Validation required"), node("bulletList", entry("e2e"))], ()),
}


@pytest.mark.parametrize(("blocks", "expected"), ASKS.values(), ids=ASKS)
def test_a_description_asks_for_validation(blocks, expected):
    assert asked_entries(markdown(*blocks)) == expected
