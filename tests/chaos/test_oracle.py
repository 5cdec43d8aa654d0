"""The oracle must be able to say no."""

import pytest

from tests.chaos.oracle import History, Oracle, Policy, Pull, Result, Shown, Span, Written

PASS, FAIL = ("success", "Checks pass"), ("failure", "1 check needs attention")
PASSING, FAILING = "### ✅ Checks pass\n", "### ❌ 1 check needs attention\n"
POLICY = Policy(("unit",), for_db=("schema",))


def result(at, passed, name="unit", acknowledged=True):
    return Result(f"r{at}", name, passed, at, at + 1, acknowledged)


def oracle(*results, stored=None, policies=None):
    """One pull request, which pushed `db` at 50 and then `head` at 100."""
    pull = Pull(claimed=False, head="head", held_since={"db": 50, "head": 100}, results=list(results))
    history = History("acme/app", policies or [Span(POLICY, 0)], {1: pull}, {"db": True, "head": False})
    return Oracle(history, {each.id for each in results} if stored is None else stored)


def kinds(problems):
    return [each.partition(":")[0] for each in problems]


ENDINGS = {
    "all is right": (Shown(PASS, [PASSING]), []),
    "a wrong check": (Shown(FAIL, [PASSING]), ["wrong check"]),
    "no check": (Shown(None, [PASSING]), ["wrong check"]),
    "a duplicate comment": (Shown(PASS, [PASSING, PASSING]), ["not one comment"]),
    "no comment": (Shown(PASS, []), ["not one comment"]),
    "a stale comment": (Shown(PASS, [FAILING]), ["wrong comment"]),
}


@pytest.mark.parametrize(("shown", "found"), ENDINGS.values(), ids=ENDINGS)
def test_a_pull_request_must_end_with_the_right_check_and_one_comment(shown, found):
    assert kinds(oracle(result(10, False), result(20, True)).wrong_endings({1: shown})) == found


def test_a_shared_commit_must_show_the_worse_verdict():
    judge = oracle(result(10, True))
    judge.history.pulls[2] = Pull(claimed=False, head="head")
    assert kinds(judge.wrong_endings({1: Shown(FAIL, [PASSING]), 2: Shown(FAIL, [FAILING])})) == []
    assert kinds(judge.wrong_endings({1: Shown(PASS, [PASSING]), 2: Shown(PASS, [FAILING])})) == ["wrong check"] * 2


@pytest.mark.parametrize(("acknowledged", "found"), [(True, ["lost result"]), (False, [])])
def test_only_an_unanswered_result_may_be_missing(acknowledged, found):
    assert kinds(oracle(result(10, True, acknowledged=acknowledged), stored=set()).lost_results()) == found


@pytest.mark.parametrize(("stored", "found"), [({"r10"}, []), (set(), ["wrong check", "wrong comment"])])
def test_an_unanswered_result_counts_if_it_was_stored(stored, found):
    judge = oracle(result(10, True, acknowledged=False), stored=stored)
    assert kinds(judge.wrong_endings({1: Shown(PASS, [PASSING])})) == found


STRICTER = [Span(POLICY, 0, 101), Span(Policy(("unit", "e2e")), 100)]
PASSES = {
    "a pass that stands": (oracle(result(10, True)), "head", True),
    "a pass that stood after the push": (oracle(result(110, True), result(120, False)), "head", True),
    "no result": (oracle(), "head", False),
    "a pass withdrawn before the push": (oracle(result(10, True), result(20, False)), "head", False),
    "a pass recorded after the write": (oracle(result(210, True)), "head", False),
    "a scoped check left out": (oracle(result(10, True)), "db", False),
    "two passes that never stood together": (
        oracle(result(60, True), result(70, False), result(80, True, "schema")),
        "db",
        False,
    ),
    "a policy long replaced": (oracle(result(150, True), policies=STRICTER), "head", False),
    "a commit that no pull request had": (oracle(result(10, True)), "other", False),
}


@pytest.mark.parametrize("conclusion", ["success", "neutral"])
@pytest.mark.parametrize(("judge", "sha", "supported"), PASSES.values(), ids=PASSES)
def test_a_written_pass_needs_a_moment_at_which_the_facts_supported_it(judge, sha, supported, conclusion):
    writes = [Written(sha, "failure", 190), Written(sha, conclusion, 200)]
    assert kinds(judge.unsupported_passes(writes)) == ([] if supported else ["unsupported pass"])
