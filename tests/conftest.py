import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from flarerf.cli import main

settings.register_profile("flarerf", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("flarerf")


@pytest.fixture(autouse=True)
def stay_offline(monkeypatch):
    """A test that needs a download unsets this and aims it at its own loopback server."""
    monkeypatch.setenv("FLARERF_OFFLINE", "1")


@pytest.fixture(scope="session")
def outside_data():
    """The folder of real data files, which are not part of the repository."""
    folder = os.environ.get("FLARERF_DATA")
    if folder and Path(folder).is_dir():
        return Path(folder)
    reason = "FLARERF_DATA does not name the folder of real data files"
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture
def flarerf(monkeypatch, capsys, tmp_path):
    """Runs a command in a scratch folder. Any exception but an exit fails the test."""
    monkeypatch.chdir(tmp_path)

    def attempt(line, *arguments):
        monkeypatch.setattr(sys, "argv", ["flarerf", *line.split(), *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        output, commands.stderr = capsys.readouterr()
        return ending.value.code, output

    def succeeds(*command):
        code, output = attempt(*command)
        assert not code, code
        return output

    def refuses(*command):
        message, output = attempt(*command)
        assert message.startswith("error: ") and not output
        assert "\n" not in message or " problems:\n" in message
        return message

    commands = SimpleNamespace(succeeds=succeeds, refuses=refuses, stderr="")
    return commands
