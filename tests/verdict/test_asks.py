from outerlayer.verdict.asks import asked_entries
from tests.support.engine import cases

HEADING = "## Validation required\n"


@cases(
    "body, entries",
    {
        "ticks are ignored": (HEADING + "- [x] a\n- [ ] b\n* c", ("a", "b", "c")),
        "no heading": ("Validation required\n\n- [ ] a", ()),
        "any heading style": ("\ufeff# ✅ **Validation Required:**\r\n- [ ] a\r\n", ("a",)),
        "only its own section": (f"- [ ] a\n{HEADING}- [ ] b\n### More\n- [ ] c\n## Notes\n- [ ] d", ("b", "c")),
        "markup is dropped": (HEADING + "- [ ] `a` <!-- why -->\n- [ ] **log**: The run", ("a", "log: The run")),
        "remarks": (HEADING + "- [ ] a\n  since it broke\n  - last week\n  - [ ] b", ("a", "b")),
        "repeats": (HEADING + "- [ ] a\n- [x] a", ("a",)),
        "in a code block": (f"```\n{HEADING}- [ ] a\n```", ()),
        "in a template's comment": (HEADING + "<!--\n- [ ] a\n-->", ()),
        "deep nesting": (HEADING + "- " * 5000, ()),
    },
)
def test_the_checklist_under_the_heading_is_read(body, entries):
    assert asked_entries(body) == entries
