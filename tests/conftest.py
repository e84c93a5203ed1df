import os
from pathlib import Path

import pytest
from hypothesis import settings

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
