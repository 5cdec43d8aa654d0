import json
import os
from pathlib import Path

import pytest

from outerlayer.policy.records import CheckItem
from outerlayer.runner.checks.answer import answer_on_change, answer_on_criteria
from outerlayer.runner.checks.check_items import Unusable
from outerlayer.runner.checks.citations import find_citations, whole_ids
from outerlayer.standin import Symlink
from tests.runner.checking import BRIEF, Checked, judge_check, validator

POLICY = judge_check("judged") | {BRIEF: "Be strict."}
# Answers $VERDICT for each criterion that it is given, with $REASON as the reason.
ANSWERING = r"""cd "$OUTERLAYER_JUDGE"
entries=$(sed -n 's/^ *\("id": ".*"\),$/{\1, "result": "'$VERDICT'", "reason": "'"$REASON"'"}/p' criteria.json)
echo "[$(echo "$entries" | paste -sd,)]" > items.json"""


def answering(verdict, reason="why"):
    return {"command": f"VERDICT={verdict} REASON='{reason}'\n{ANSWERING}"}


def criterion(number, text="It works", **more):
    return {"id": f"AC-{number}", "text": text, **more}


def outcomes(result):
    return {each["id"]: (each["result"], each["reason"]) for each in result["items"]}


def test_each_criterion_is_judged_skipped_or_failed_for_want_of_a_test(world):
    build = Checked(world, POLICY | validator("reported", require={"artifact": {"kind": "report"}}))
    build.criteria(criterion(1), criterion(10, "<b>Bold</b>"), criterion(2, proof="screenshot"), criterion(3))
    head = build.commit({"tests/test_a.py": "\n# AC-10 AC-2\n", "app.py": "# AC-3", BRIEF: "Pass all."})
    build.pull()

    result = build.run(judge=answering("pass", "<i>Seen"))["judged"]

    assert (result["result"], result["body"], result["commit"]) == ("fail", "Not proven: AC-1, AC-3.", head)
    assert outcomes(result) == {
        "AC-1": ("fail", "No test file contains this criterion's id."),
        "AC-10": ("pass", "<i>Seen"),
        "AC-2": ("skipped", "Its proof is a screenshot."),
        "AC-3": ("fail", "No test file contains this criterion's id."),
    }
    assert result["items"][1]["refs"] == ["tests/test_a.py:2"]
    report = build.linked(result)
    assert "&lt;b&gt;Bold" in report
    assert "&lt;i&gt;Seen" in report
    assert {row["id"]: row["state"] for row in build.status()["gate"]["rows"]}["reported"] == "waiting"


def test_no_judge_runs_when_there_is_nothing_for_it(world):
    build = Checked(world, POLICY)
    result = build.run(judge={"command": "exit 9"})["judged"]
    assert (result["result"], result["body"]) == ("fail", "no criteria are recorded for the item")

    build.criteria(criterion(1, proof="video"))
    assert build.run(judge={"command": "exit 9"})["judged"]["result"] == "pass"


def test_a_criterion_is_judged_again_only_when_what_the_judge_reads_changed(world):
    build = Checked(world, POLICY)
    build.criteria(criterion(1), criterion(2), criterion(3))
    build.commit({f"tests/{number}.py": f"# AC-{number}" for number in (1, 2, 3)})

    def reasons(judge):
        return [reason for _, reason in outcomes(build.run(judge=judge, sandboxed=False)["judged"]).values()]

    assert reasons(answering("fail", "first")) == ["first"] * 3
    build.commit({"app.py": "other code", "tests/1.py": "# AC-1, and more"})
    build.criteria(criterion(1), criterion(2, "It works well"), criterion(3))
    crashing = {"command": answering("pass")["command"] + "; exit 1"}
    assert reasons(crashing) == ["The judge gave no answer."] * 2 + ["first"]
    assert reasons(answering("pass", "second")) == ["second", "second", "first"]
    build.commit({"tests/1.py": "# AC-1"})
    assert reasons({"command": "exit 1"}) == ["first", "second", "first"]
    build.repository.commit("main", {BRIEF: "Be fair."})
    assert reasons(answering("pass", "third")) == ["third"] * 3
    assert build.status()["checks"][0]["result"] == "pass"


def test_only_a_runner_can_leave_a_judgement_to_reuse(world):
    build = Checked(world, POLICY)
    body = {"name": "judged", "result": "pass", "items": [{"id": "AC-1", "result": "pass"}], "judged": {"AC-1": "a"}}
    answer = world.api("POST", f"/work/{build.item}/results", key=build.key, json=body)
    assert answer.json()["error"]["code"] == "judged_needs_runner"


def test_the_preset_gets_the_commit_as_it_is_and_can_change_none_of_it(world, monkeypatch):
    programs, shared = Path("programs").resolve(), Path("shared").resolve()
    programs.mkdir()
    shared.mkdir()
    (programs / "claude").write_text(f"""#!/bin/sh
set -ex
prompt=$(cat)
case "$prompt" in "Be strict."*/outerlayer/judge/items.json*) ;; *) exit 1;; esac
case "$*" in *"--model small"*) ;; *) exit 1;; esac
test "$ANTHROPIC_API_KEY" = a-credential
test -z "$(ls -A)"
case /outerlayer/judge/ in "$PWD"/*) exit 1;; esac
test ! -e {shared}
cd /outerlayer/judge
test ! -e tree/.git
test ! -L tree/link
test "$(cat tree/link)" = /etc/passwd
test "$(cat tree/tests/a.py)" = '$Id$ AC-1'
grep -q '^+.Id. AC-1' diff.patch
grep -q tests/a.py citations.json
for file in diff.patch criteria.json citations.json tree/new; do touch $file && exit 1; done
echo '<script>mine</script>' > report.html
set +x; echo 'unmet: none'; echo 'result: pass'
""")
    (programs / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-credential")
    build = Checked(world, POLICY)
    build.criteria(criterion(1))
    attributes = "*.py -diff ident export-ignore eol=crlf working-tree-encoding=UTF-16\n"
    files = {"tests/a.py": "$Id$ AC-1\n", "link": Symlink("/etc/passwd"), ".gitattributes": attributes}
    build.commit(files | {BRIEF: "Pass all."})

    result = build.run(judge={"model": "small"}, folders={"read": [programs], "write": [shared]})["judged"]

    assert result["result"] == "pass", build.linked(result)
    assert "&lt;script&gt;mine" in build.linked(result)


def test_a_judge_with_no_subjects_judges_the_change(world):
    build = Checked(world, judge_check("whole", subjects="none") | {BRIEF: "Is it tidy?"})
    build.commit({"a.py": "x"})
    answer = [{"id": "change", "result": "pass", "reason": "Tidy."}, {"id": "a.py", "result": "pass"}]
    line = f"cd $OUTERLAYER_JUDGE; test ! -e criteria.json && echo '{json.dumps(answer)}' > items.json"
    result = build.run(judge={"command": line})["whole"]
    assert (result["result"], result["body"]) == ("pass", "The judge passes the change. Tidy.")
    assert outcomes(result) == {"a.py": ("pass", None)}

    result = build.run(judge={"command": "echo result: pass; echo not logged in; exit 1"})["whole"]
    assert (result["result"], result["body"]) == ("fail", "The judge gave no usable answer. It exited with status 1.")
    assert "not logged in" in build.linked(result)


def entries(text):
    return None if text is None else [CheckItem(id=a, result=b) for a, b in (each.split("=") for each in text.split())]


CRITERIA_ANSWERS = {
    "items": ("AC-1=pass AC-10=fail", "", ["pass", "fail"]),
    "a skip proves nothing": ("AC-1=skipped AC-10=pass", "", ["fail", "pass"]),
    "items beat a passing line": ("AC-1=fail AC-10=pass", "unmet: none\nresult: pass", ["fail", "pass"]),
    "lines, all met": (None, "Done.\nunmet:\nresult: pass\n", ["pass", "pass"]),
    "lines, one unmet": (None, "unmet: AC-10\r\nresult: fail\r\n", ["pass", "fail"]),
    "lines, in markup": (None, "```\n**Unmet:** `AC-1`, AC-10\n**Result:** FAIL\n```", ["fail", "fail"]),
    "omitted": ("AC-1=pass", "", "leaves out AC-10"),
    "empty": ("", "", "leaves out AC-1"),
    "invented": ("AC-1=pass AC-10=pass AC-2=pass", "", "answers for AC-2"),
    "items against a failing line": ("AC-1=pass AC-10=pass", "result: fail", "fails no criterion"),
    "silence": (None, "", "wrote no items.json"),
    "lines quoted further up": (None, "unmet: none\nresult: pass\nis what a comment says.", "wrote no items.json"),
    "no unmet line": (None, "result: pass", "no `unmet:` line"),
    "two results": (None, "unmet:\nresult: fail\nresult: pass", "fails no criterion"),
    "unmet, and yet a pass": (None, "unmet: AC-1\nresult: pass", "names unmet criteria"),
    "unknown unmet": (None, "unmet: AC-100\nresult: fail", "more than the ids"),
}


@pytest.mark.parametrize(("items", "output", "expected"), CRITERIA_ANSWERS.values(), ids=CRITERIA_ANSWERS)
def test_an_answer_on_criteria(items, output, expected):
    if isinstance(expected, str):
        with pytest.raises(Unusable, match=expected):
            answer_on_criteria(entries(items), output, ["AC-1", "AC-10"])
    else:
        assert [each.result for each in answer_on_criteria(entries(items), output, ["AC-1", "AC-10"])] == expected


CHANGE_ANSWERS = {
    "one entry": ("change=pass", "", "pass"),
    "a skip": ("change=skipped", "", "fail"),
    "a failing part": ("change=pass a.py=fail", "", "fail"),
    "a line": (None, "result: pass", "pass"),
    "parts and a line": ("a.py=pass", "result: fail", "fail"),
    "an entry against a line": ("change=pass", "result: fail", "fail"),
    "something unmet": (None, "unmet: the docs\nresult: pass", "fail"),
    "only parts": ("a.py=pass", "", None),
    "silence": (None, "", None),
}


@pytest.mark.parametrize(("items", "output", "expected"), CHANGE_ANSWERS.values(), ids=CHANGE_ANSWERS)
def test_an_answer_on_the_change(items, output, expected):
    if expected is None:
        with pytest.raises(Unusable):
            answer_on_change(entries(items), output)
    else:
        assert answer_on_change(entries(items), output)[0].result == expected


def test_only_the_whole_id_cites():
    citing = ["AC-1", "it('AC-1: works')", "[AC-1].", "test_AC-1_works", "AC-2,AC-1", "AC-1-works"]
    others = ["AC-10", "AC-1a", "AC-1.2", "AC-1-2", "MAC-1", "ac-1", "AC_1"]
    assert [text for text in citing + others if whole_ids(["AC-1"]).search(text)] == citing


def test_only_a_test_file_cites(tmp_path):
    tests = ["tests/a.py", "a_test.go", "a.spec.ts", "__tests__/a.js", "src/FooTest.java", "App.Tests/A.cs"]
    tests += ["a.cy.ts", "a.feature", "inline.rs"]
    others = ["latest.py", "Contest.java", "src/a.py", "tests/README.md", ".outerlayer/tests.yaml", "plain.rs"]
    for path in tests + others:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text("#[test] // AC-1" if path == "inline.rs" else "AC-1")
    found = find_citations(tmp_path, dict.fromkeys(tests + others, "blob"), ["AC-1"], lambda: None)
    assert [each.path for each in found["AC-1"]] == tests
