import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from outerlayer.cli.main import main
from tests.support.git import make_checkout


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def write(name, content):
    path = Path(".outerlayer", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)


def test_the_starter_policy_loads():
    make_checkout()
    assert run("init", "--template", "default").exit_code == 0

    answer = json.loads(run("policy", "check", "--json").stdout)

    assert answer["errors"] == []
    assert answer["validators"] == [
        {"id": "acceptance-criteria", "level": "warn"},
        {"id": "code-review", "level": "warn"},
    ]
    assert answer["policy"]["criteria"] == {"missing": "warn", "replace": "person"}


def test_init_keeps_a_file_that_exists():
    make_checkout()
    write("policy.yaml", "merge_gate: on-flag\n")
    run("init")
    assert Path(".outerlayer/policy.yaml").read_text() == "merge_gate: on-flag\n"
    assert Path(".outerlayer/validators/code-review.yaml").exists()


def test_init_writes_nothing_outside_a_repository():
    ran = run("init", "--json")
    assert (ran.exit_code, json.loads(ran.stdout)["error"]["code"]) == (1, "not_a_repository")
    assert list(Path().iterdir()) == []


def test_an_error_names_its_file_line_and_fix():
    write("policy.yaml", "review: optional\nmerge_gate: onflag\n")
    ran = run("policy", "check", ".")
    assert ran.exit_code == 1
    assert ".outerlayer/policy.yaml:2: " in ran.stdout
    assert "Did you mean `on-flag`?" in ran.stdout


def test_a_folder_with_no_policy_says_so():
    ran = run("policy", "check")
    assert ran.exit_code == 0
    assert "There is no .outerlayer/" in ran.stdout


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda path: path.symlink_to("elsewhere.yaml"), "symbolic link"),
        (lambda path: path.write_text("#" * (256 * 1024 + 1)), "256 KB"),
    ],
)
def test_it_refuses_what_the_server_would(spoil, reason):
    write("validators/notes.txt", "")
    spoil(Path(".outerlayer/validators/a.yaml"))
    [error] = json.loads(run("policy", "check", "--json").stdout)["errors"]
    assert error["file"] == ".outerlayer/validators/a.yaml"
    assert reason in error["message"]
