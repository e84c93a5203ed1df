import pytest
from typer.testing import CliRunner

from flarerf.cli import app
from flarerf.solar import remote
from flarerf.solar.catalogues import sources as catalogue_sources
from tests.solar.jsoc_server import JsocServer


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback stand-in for both JSOC and NOAA, with an empty cache and no pause between retries."""
    monkeypatch.setenv("FLARERF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(remote, "FIRST_PAUSE_SECONDS", 0)
    with JsocServer() as running:
        for source in catalogue_sources.FOLDERS:
            monkeypatch.setitem(catalogue_sources.FOLDERS, source, f"{running.url}/{source}/")
        yield running


@pytest.fixture
def saved(tmp_path):
    def save(text, name="catalogue.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


@pytest.fixture
def run_build(server, tmp_path):
    """Run `flarerf build` against the loopback server, writing built.csv. Returns what it printed."""

    def run(*options):
        arguments = ["build", "-o", tmp_path / "built.csv", "--jsoc-url", server.url, *options]
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run
