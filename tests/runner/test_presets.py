import re
import shlex
from pathlib import Path

import pytest

from outerlayer.runner.presets import CREDENTIALS, agent_command, judge_command

PAGE = (Path(__file__).parents[2] / "docs/agents.md").read_text()
COMMANDS = {
    "`claude`": lambda model, effort: agent_command("claude", model, effort, ["FOLDER"]),
    "`codex`": lambda model, effort: agent_command("codex", model, effort, ["FOLDER"]),
    "The judge": lambda model, effort: judge_command(model, effort, "FOLDER"),
}


def section(heading):
    return PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def documented(heading):
    return section(heading).split("```")[1].removeprefix("sh").replace("\\\n", "")


@pytest.mark.parametrize("heading", COMMANDS)
def test_the_command_line_is_the_documented_one(heading):
    assert COMMANDS[heading]("MODEL", "EFFORT") == shlex.split(documented(heading))


@pytest.mark.parametrize("heading", COMMANDS)
def test_an_unset_model_or_effort_takes_its_flag_along(heading):
    assert COMMANDS[heading](None, None) == shlex.split(re.sub(r"--\w+ \S*(MODEL|EFFORT)\S*", "", documented(heading)))


def test_each_folder_is_one_word_after_its_own_flag():
    command = agent_command("claude", None, None, ["/a b", "/c"])
    assert command[command.index("--add-dir") :][:4] == ["--add-dir", "/a b", "--add-dir", "/c"]


@pytest.mark.parametrize("preset", CREDENTIALS)
def test_the_credentials_are_the_documented_ones(preset):
    assert set(CREDENTIALS[preset]) == set(re.findall(r"`([A-Z_]+)`", section(f"`{preset}`")))
