import os
from contextlib import ExitStack

import pytest

from tests.support.world import World

KEPT_VARIABLES = ("PATH", "PYTHONPATH", "CI", "LANG", "TMPDIR")


@pytest.fixture(autouse=True)
def clean_environment(tmp_path_factory, monkeypatch):
    """No test sees this machine's home, settings or checkout."""
    for name in list(os.environ):
        if name not in KEPT_VARIABLES and not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


@pytest.fixture
def make_world(tmp_path, monkeypatch):
    """Takes settings, as in `make_world(DATABASE_URL=...)`."""
    with ExitStack() as stack:
        yield lambda **settings: World(tmp_path, monkeypatch, stack, **settings)


@pytest.fixture
def world(make_world):
    return make_world()
