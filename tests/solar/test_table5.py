"""From the real catalogues to the paper's table."""

import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from flarerf.cli import app
from flarerf.paper.printed import table5
from flarerf.paper.samples import read_samples
from flarerf.solar.built import read_built
from flarerf.solar.catalogues.formats import read_catalogue_file
from flarerf.solar.parameters import NAMES
from flarerf.solar.samples.rules import paper_corrections
from flarerf.tables import read_table

KEY = ["date", "region", "label"]


@pytest.fixture
def authors(server, outside_data):
    """The authors' rows, which the server then serves in the patches that JSOC's map gives their regions."""
    text = pd.read_csv(outside_data / "flaringar_original_data.csv", dtype=str)
    patches = {}
    for line in (outside_data / "jsoc" / "all_harps_with_noaa_ars.txt").read_text().splitlines()[1:]:
        harp, regions = line.split()
        patches |= dict.fromkeys(regions.split(","), (harp, regions))
    times = pd.to_datetime(text["Flare Date"]).dt.round("12min")
    for time, row in zip(times, text.to_dict("records"), strict=True):
        harp, regions = patches.get(row["AR"], (row["AR"], row["AR"]))
        server.add(harp, str(time), regions, **{name: row[name] for name in NAMES})
    printed = table5()
    keys = {"date": printed["start"].dt.normalize(), "region": printed["region"]}
    return text[list(NAMES)].map(float).assign(**keys, label=printed["goes_class"].str[0])


def test_the_rules_recover_table_5(run_build, outside_data, tmp_path):
    output = run_build("--preset", "paper", "--no-parameters", "--compare", tmp_path / "differences.csv")
    assert "840 of 845 rows (827 without corrections)" in output
    differences = read_table(tmp_path / "differences.csv")
    misses = differences[differences["kind"] == "miss"]
    assert sorted(misses["region"]) == [11223, 11223, 11346, 11346, 11346]
    assert misses["reason"].str.startswith("the catalogue also gives this region").all()
    assert len(read_built(tmp_path / "built.csv").table) == 840 + sum(differences["kind"] == "extra")


def test_the_errata_are_the_edits_that_swpc_contradicts(outside_data):
    swpc = read_catalogue_file(outside_data / "swpc-events" / "swpc_xra_parsed_2010-2025.csv").flares
    edits = paper_corrections(errata=True).merge(swpc, on="start", suffixes=("", "_swpc"))
    assert (len(edits), edits["erratum"].sum()) == (15, 9)
    assert edits["erratum"].equals(edits["region"] != edits["region_swpc"])


def test_only_the_papers_preset_repeats_its_errata(run_build, outside_data, tmp_path):
    def regions(preset):
        run_build("--no-parameters", "--preset", preset, "--from", "2011-03-07", "--to", "2011-04-29")
        return read_built(tmp_path / "built.csv").table.set_index("start")["region"]

    by_default, as_printed = regions("default"), regions("paper")
    assert (by_default["2011-03-07 19:43"], as_printed["2011-04-29 20:40"]) == (11164, 11199)
    assert "2011-03-07 19:43" not in as_printed  # moved to region 11165, which flared again that day


def test_the_authors_values_come_back_and_reproduce_runs_on_them(run_build, authors, tmp_path):
    run_build("--preset", "paper")
    built = read_built(tmp_path / "built.csv").table
    recovered = built.merge(authors[KEY])
    assert len(recovered) == 840
    assert recovered[list(NAMES)].equals(recovered[KEY].merge(authors)[list(NAMES)])

    samples = read_samples(tmp_path / "built.csv")
    assert samples.x.equals(built[list(NAMES)].abs())
    assert samples.flares["region"].equals(built["region"])
    options = [
        "--data",
        tmp_path / "built.csv",
        "--out",
        tmp_path / "report",
        "--data-sets",
        2,
        "--repeats",
        1,
    ]
    result = CliRunner().invoke(
        app, ["reproduce", *map(str, options), "--ntree", "50"], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    results = json.loads((tmp_path / "report" / "results.json").read_text())
    assert results["data"] == "user"
    assert results["binary"]["tss"]["MX"] == pytest.approx(0.53, abs=0.1)

    late = recovered[recovered["start"] < recovered["T_REC"]]
    # Four began before the authors' stated 00:10, and one in that very minute.
    assert sorted(late["start"].dt.minute) == [0, 2, 2, 8, 10]
    run_build()
    by_default = read_built(tmp_path / "built.csv").table.merge(authors[KEY])
    assert (by_default["T_REC"] <= by_default["start"]).all()
    # On one of the five days a later flare, at 69 degrees, is within the default limit.
    # Seven other rows exist only through the errata.
    assert len(by_default) == 829
