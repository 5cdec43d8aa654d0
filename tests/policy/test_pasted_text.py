import pytest

from outerlayer.policy.load import load_policy
from outerlayer.policy.source import PolicyFiles
from outerlayer.report.markdown import text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("```yaml\nreview: optional\n```\n", "code fence"),
        ("merge_gate:\u00a0none\nreview: optional\n", "no-break space"),
    ],
)
def test_a_policy_pasted_from_a_page_gets_an_error_that_names_the_cause(content, cause):
    [problem] = load_policy(PolicyFiles(content.encode())).problems
    assert cause in problem.message


def test_a_tools_colour_codes_are_left_out_of_the_comment():
    assert text("\x1b[1;31m2 failed\x1b[0m") == "2 failed"
