from outerlayer.report.check import Check, check_name, render_check, shared_check, withdrawn_check
from outerlayer.report.comment import Report, render_comment
from outerlayer.verdict.gate import Gate
from tests.support.engine import ITEM_URL, NO_CRITERIA_ROW, POLICY_URL, cases, ci, load, report, result, verdict

HOME = "https://evidence.example"
POLICY = load(NO_CRITERIA_ROW + "merge_gate: on-flag", a=ci("a"))


def check_of(shown, fork=False):
    return render_check(shown, "OuterLayer evidence", 12, fork=fork, home_url=HOME)


def test_only_a_trunk_gets_the_required_name():
    assert check_name("main", trunk=True) == "OuterLayer evidence"
    assert check_name("scratch", trunk=False) == "OuterLayer evidence (scratch)"


def test_the_check_says_what_the_comment_says():
    check = check_of(report(POLICY))
    assert (check.state, check.title, check.details_url) == ("failure", "1 check needs attention", ITEM_URL)
    assert render_comment(report(POLICY)).endswith(f"1 check needs attention\n\n{check.summary}\n")


def test_details_opens_the_item_that_needs_attention():
    verdicts = (verdict(POLICY, results=(result("a"),)), verdict(POLICY, url=f"{HOME}/work/8"))
    assert check_of(Report(Gate(POLICY, verdicts), POLICY_URL, False)).details_url == f"{HOME}/work/8"


def test_a_pull_request_on_no_item_is_told_that_nothing_was_checked():
    check = check_of(Report(Gate(POLICY, ()), POLICY_URL, False))
    assert (check.state, check.details_url, check.trusted) == ("neutral", HOME, False)
    assert "nothing was checked" in check.summary


def test_a_fork_is_not_trusted():
    assert [check_of(report(POLICY), fork).trusted for fork in (False, True)] == [True, False]


@cases(
    "own, strangers, state",
    {
        "failure first": (["in_progress", "failure"], [], "failure"),
        "then in progress": (["neutral", "in_progress"], [], "in_progress"),
        "then neutral": (["success", "neutral"], [], "neutral"),
        "a stranger cannot worsen it": (["success"], ["failure"], "success"),
        "nor improve it": (["failure"], ["success"], "failure"),
        "strangers alone": ([], ["neutral", "failure"], "failure"),
    },
)
def test_a_shared_commit_takes_the_worst_result(own, strangers, state):
    checks = [Check("n", each, "t", "s", HOME, n, n < len(own)) for n, each in enumerate(own + strangers)]
    assert shared_check(checks).state == state


def test_a_shared_check_names_the_same_pull_request_in_any_order():
    first, second = (Check("n", "failure", "t", "Body", HOME, number) for number in (4, 9))
    assert shared_check([first]) == first
    assert shared_check([first, second]) == shared_check([second, first])
    assert shared_check([first, second]).summary.endswith("This is the result of #4.\n\nBody")


def test_a_withdrawn_run_does_not_pass():
    assert withdrawn_check("n", HOME).state == "cancelled"
