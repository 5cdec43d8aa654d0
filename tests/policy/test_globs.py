from hypothesis import given
from hypothesis import strategies as st

from outerlayer.policy.globs import Paths
from tests.support.engine import cases, seeded


@cases(
    "glob, path, expected",
    {
        "whole path only": ("app.py", "src/app.py", False),
        "star in a segment": ("src/*.py", "src/app.py", True),
        "star stops at a slash": ("*.py", "src/app.py", False),
        "one character": ("caf?.md", "café.md", True),
        "question mark is no slash": ("a?b", "a/b", False),
        "two stars cross slashes": ("db/**", "db/a/b.sql", True),
        "two stars are no empty folder": ("apps/**/x", "apps/x", False),
        "two stars miss the top level": ("**/foo.ts", "foo.ts", False),
        "braces are literal": ("*.{ts,tsx}", "a.ts", False),
        "brackets are literal": ("app/[id].ts", "app/[id].ts", True),
        "case counts": ("readme", "README", False),
        "no backtracking": ("**a" * 60 + "b", "a" * 4000, False),
    },
)
def test_a_glob_matches_a_whole_path(glob, path, expected):
    assert Paths([path]).first_match([glob]) == (path if expected else None)


def naive(glob, path):
    if not glob:
        return not path
    if glob.startswith("**"):
        return any(naive(glob[2:], path[at:]) for at in range(len(path) + 1))
    if glob[0] == "*":
        return any(naive(glob[1:], path[at:]) for at in range(len(path.split("/")[0]) + 1))
    return bool(path) and (path[0] != "/" if glob[0] == "?" else path[0] == glob[0]) and naive(glob[1:], path[1:])


@seeded(300)
@given(
    st.lists(st.text("**?/aé.\\[", min_size=1, max_size=5), min_size=1, max_size=3),
    st.lists(st.text("/aé.\\[\n", min_size=1, max_size=5), max_size=4),
)
def test_matching_agrees_with_a_naive_matcher(globs, paths):
    expected = next((path for path in paths if any(naive(glob, path) for glob in globs)), None)
    assert Paths(paths).first_match(globs) == expected
