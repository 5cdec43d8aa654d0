import json
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from outerlayer.cli import init
from outerlayer.cli.main import main
from tests.support.git import make_checkout

SETTINGS = Path(".claude/settings.json")
SKILL = Path(".claude/skills/build/SKILL.md")
BRIEF = Path(".outerlayer/judge/acceptance-criteria.md")


@pytest.fixture(autouse=True)
def checkout(clean_environment):
    make_checkout()
    SETTINGS.parent.mkdir()


def run(*arguments):
    return CliRunner().invoke(main, ["init", *arguments], catch_exceptions=False)


def test_hooks_go_beside_those_that_exist_and_only_once():
    theirs = {"matcher": "Edit", "hooks": [{"type": "command", "command": "échec"}]}
    SETTINGS.write_text(json.dumps({"model": "m", "hooks": {"PostToolUse": [theirs], "PreToolUse": [theirs]}}))
    run()
    settings = json.loads(SETTINGS.read_bytes())
    assert (settings["model"], settings["hooks"]["PreToolUse"]) == ("m", [theirs])
    assert settings["hooks"]["PostToolUse"] == [theirs, *settings["hooks"]["SessionStart"]]
    assert set(json.loads(run("--update", "--json").stdout)["files"].values()) == {"kept"}


def test_the_hook_passes_where_outerlayer_is_not_installed(tmp_path):
    run()
    command = json.loads(SETTINGS.read_bytes())["hooks"]["Stop"][0]["hooks"][0]["command"]
    assert subprocess.run(command, shell=True, env={"PATH": str(tmp_path), "OUTERLAYER_WORK": "7"}).returncode == 0


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}'])
def test_settings_that_cannot_be_understood_are_left_alone(text):
    SETTINGS.write_text(text)
    assert json.loads(run("--json").stdout)["error"]["code"] == "invalid_settings"
    assert (SETTINGS.read_text(), SKILL.exists(), BRIEF.exists()) == (text, False, False)


def test_update_refreshes_unedited_files_and_keeps_edited_ones(monkeypatch):
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr(init, "_template", lambda name: "earlier text\n")
        run()
    SKILL.write_text(SKILL.read_text(), newline="\r\n")
    BRIEF.write_text(edited := f"Be strict.\n{BRIEF.read_text()}")
    run()
    assert SKILL.read_text().startswith("earlier text")

    ran = run("--update")

    assert SKILL.read_text() == run("--print", "skill").stdout
    assert "buildRequest.instructions" in SKILL.read_text()
    assert BRIEF.read_text() == edited
    assert f"outerlayer init --print brief | diff {BRIEF} -" in ran.stdout


@pytest.mark.parametrize(("source", "has_policy"), [("acme/rules", False), ("acme/app", True)])
def test_the_policy_is_written_only_where_it_is_read_from(world, source, has_policy):
    world.repository("app")
    world.repository("rules")
    world.admin(f"factory control-plane main {source}")
    world.ok("init")
    assert (Path(".outerlayer/policy.yaml").exists(), BRIEF.exists()) == (has_policy, has_policy)
    assert (SKILL.exists(), SETTINGS.exists()) == (True, True)
