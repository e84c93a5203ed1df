import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import flarerf as fr
from flarerf.cli import main


@pytest.fixture
def flarerf(monkeypatch, capsys, tmp_path):
    """Runs a command in a scratch folder. Any exception but an exit fails the test."""
    monkeypatch.chdir(tmp_path)

    def attempt(line, *arguments):
        monkeypatch.setattr(sys, "argv", ["flarerf", *line.split(), *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, capsys.readouterr().out

    def succeeds(*command):
        code, output = attempt(*command)
        assert not code, code
        return output

    def refuses(*command):
        message, output = attempt(*command)
        assert message.startswith("error: ") and "\n" not in message and not output
        return message

    return SimpleNamespace(succeeds=succeeds, refuses=refuses)


@pytest.fixture
def plants(tmp_path):
    """The table that plants.csv holds."""
    stream = fr.RRandom(3)
    height, width = stream.runif(60), stream.runif(60)
    soil = np.array(["clay", "loam", "sand"])[stream.sample(3, 60, True)]
    kind = np.where(height + 0.3 * (soil == "clay") > 0.6, "tree", "shrub")
    table = pd.DataFrame({"height": height, "width": width, "soil": soil, "kind": kind})
    table.to_csv(tmp_path / "plants.csv", index=False)
    return table
