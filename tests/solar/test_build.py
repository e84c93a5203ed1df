import json
import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest

from flarerf.errors import InputError
from flarerf.solar import remote
from flarerf.solar.built import read_built
from flarerf.solar.parameters import NAMES, SHARP_NAMES
from flarerf.tables import read_table
from tests.solar.catalogue_files import xrs_year
from tests.solar.jsoc_server import HANG

FLARES = [
    ("2014-03-01 05:00", "C5.0", 12001),  # the region goes on to M
    ("2014-03-02 05:00", "M3.0", 12001),
    ("2014-03-02 09:00", "M1.0", 12001),  # the day's last that passes
    ("2014-03-02 11:00", "M2.0", 12001, "N10W71"),
    ("2014-03-03 05:00", "M1.5", 12001, "N10E70"),
    ("2014-03-03 06:00", "B2.0", 12002, ""),  # B needs no position
    ("2014-03-03 07:00", "C2.0", 12003, ""),
    ("2014-03-04 00:05", "X1.0", 12004),  # before the day's first record
    ("2014-03-05 05:00", "C3.0", 12005),  # in no patch
    ("2014-03-05 06:00", "C4.0", ""),
    ("2014-03-31 06:00", "C4.0", 12006),  # the region reaches M just after the span
    ("2014-04-01 06:00", "M4.0", 12006),
]


@pytest.fixture
def march(server, saved):
    for day in pd.date_range("2014-03-01 00:12", "2014-03-31 00:12"):
        for harp, regions in enumerate(["12001", "12002,12003", "12004", "12006"], 1):
            server.add(harp, str(day), regions, USFLUX=f"{harp}.{day.day:02}e21", TOTFZ="-3.5")
    return ["--catalogue", saved(xrs_year(2014, *FLARES)), "--from", "2014-03", "--to", "2014-03"]


@pytest.fixture
def classes(tmp_path):
    return lambda: read_built(tmp_path / "built.csv").table["flare_class"].tolist()


def test_the_five_rules_and_their_counts(run_build, march, tmp_path):
    output = run_build(*march)
    assert [int(line.split()[0]) for line in output.splitlines()[1:-4]] == [11, 10, 8, 6, 5, 4, 4, 4, 4, 3]
    table = read_built(tmp_path / "built.csv").table
    assert table[["flare_class", "region", "USFLUX", "TOTFZ", "shared_patch"]].to_numpy().tolist() == [
        ["M1.0", 12001, 1.02e21, -3.5, False],
        ["M1.5", 12001, 1.03e21, -3.5, False],
        ["B2.0", 12002, 2.03e21, -3.5, True],
    ]
    assert table["T_REC"].tolist() == (table["date"] + pd.Timedelta(minutes=12)).tolist()
    assert set(NAMES) < set(table)


def test_the_papers_preset_has_a_tighter_limit_and_takes_late_records(run_build, march, classes):
    run_build(*march, "--preset", "paper")
    assert classes() == ["M1.0", "B2.0", "X1.0"]


def test_a_flare_without_a_position_is_judged_by_its_patch(run_build, march, classes):
    run_build(*march, "--keep-unlocated", "--no-lorentz")
    assert "C2.0" in classes()


def test_a_patch_beyond_the_limit_drops_a_flare_without_a_position(run_build, march, server, classes):
    server.add(2, "2014-03-03 00:12", "12002,12003", LON_FWT="-75")
    run_build(*march, "--keep-unlocated")
    assert classes() == ["M1.0", "M1.5", "B2.0"]


def test_users_can_correct_regions(run_build, march, saved, classes):
    edits = saved("Start;Region\n03/13/2013 1:00;1\n2014-03-05 06:00;2003\n2014-03-02 09:00;0\n", "edits.csv")
    run_build(*march, "--corrections", edits)
    assert classes() == ["M3.0", "M1.5", "B2.0", "C4.0"]
    with pytest.raises(InputError, match="correction for 2014-03-05 06:01 fits no flare"):
        run_build(*march, "--corrections", saved("start,region\n2014-03-05 06:01,12003\n", "typo.csv"))


def test_without_lorentz_data_the_ten_keywords_still_build(run_build, march, server, tmp_path):
    server.records["cgem.lorentz"].clear()
    with pytest.raises(InputError, match="--no-lorentz"):
        run_build(*march)
    assert not (tmp_path / "built.csv").exists()
    run_build(*march, "--no-lorentz")
    assert set(read_table(tmp_path / "built.csv")) & set(NAMES) == set(SHARP_NAMES)


def test_the_catalogues_alone_need_no_jsoc(run_build, march, server, classes, tmp_path):
    run_build(*march, "--no-parameters", "--flares", tmp_path / "flares.csv")
    assert classes() == ["M1.0", "M1.5", "B2.0", "X1.0", "C3.0"]
    assert len(read_table(tmp_path / "flares.csv")) == 11
    assert server.requests == []
    with pytest.raises(InputError, match="hides its unknown days"):
        run_build("--catalogue", tmp_path / "flares.csv")


def test_a_table_carries_its_provenance_until_it_is_changed(run_build, march, server, tmp_path):
    run_build(*march, "--scale", "science")
    path = tmp_path / "built.csv"
    about = read_built(path).provenance
    assert (about["span"], about["class_scale"]) == (["2014-03-01", "2014-03-31"], "science")
    assert about["jsoc"]["url"].startswith(server.url)
    assert about["rules"]["longitude_limit"] == 70
    assert [(file["file"], file["flares"]) for file in about["catalogues"]] == [("catalogue.txt", 14)]
    assert {"flarerf", "pandas"} <= set(about["versions"])
    path.write_text(path.read_text().replace("M1.4", "M1.3"))
    assert read_built(path).provenance is None
    path.write_text(path.read_text().replace("build-1", "build-2"))
    with pytest.raises(InputError, match="flarerf-build-2"):
        read_built(path)


@pytest.mark.parametrize(("name", "rows"), [("samples", 3), ("daily", 4)])
def test_version_1_tables_still_open(name, rows):
    built = read_built(Path(__file__).parent / "stored" / f"{name}_v1.csv")
    assert (built.provenance["table"], len(built.table)) == (name, rows)
    assert {*built.provenance["features"], *built.provenance["labels"]} < set(built.table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--from", "03/04/2014"], "--from takes YYYY"),
        (["--to", "2014-02-30"], "--to takes YYYY"),
        (["--from", "2015"], "no day from 2015-01-01 to 2014-03-31"),
        (["--from", "2013", "--to", "2013"], "no flare catalogue covers"),
        (["--from", "2014-06", "--to", "2014-06"], "no flare in this span"),
        (["--longitude", "nan"], "longitude limit"),
        (["--daily", "--preset", "paper"], "--daily has no use"),
        (["--window", "48"], "--window needs --daily"),
        (["--daily", "--window", "73"], "from 12 to 72"),
        (["--jsoc-url", "cgi-bin/ajax"], "must start with http"),
    ],
)
def test_bad_options_are_refused_with_their_cause(run_build, march, options, message):
    with pytest.raises(InputError, match=message):
        run_build(*march, *options)


def test_a_table_stops_before_the_days_that_lack_patches(run_build, march, classes, monkeypatch):
    # The newest record is of 31 March, so patches that were on the disc after the 16th may be missing.
    monkeypatch.setattr(remote, "utc_now", lambda: datetime(2014, 5, 5))
    with pytest.warns(UserWarning, match="not yet complete from 2014-03-17 on"):
        assert "2014-03-01 to 2014-03-16" in run_build(*march, "--daily")
    assert len(classes()) == 4 * 16
    with pytest.raises(InputError, match="not yet complete from 2014-03-20 on"):
        run_build(*march, "--from", "2014-03-20")


def test_a_pipe_gets_the_table_and_no_provenance(run_build, march, tmp_path):
    os.mkfifo(tmp_path / "built.csv")
    with os.fdopen(os.open(tmp_path / "built.csv", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        run_build(*march)
        assert len(pipe.readlines()) == 4
    assert not list(tmp_path.glob("*.json"))


def test_an_input_is_never_overwritten(run_build, march):
    with pytest.raises(InputError, match="is an input"):
        run_build(*march, "--flares", march[1])


def test_a_killed_build_resumes_where_it_stopped(run_build, march, server, classes, tmp_path):
    server.faults = [None] * 4 + [HANG]
    options = ["build", "-o", tmp_path / "built.csv", "--jsoc-url", server.url, *march]
    with subprocess.Popen(
        [sys.executable, "-c", "from flarerf.cli import main; main()", *options]
    ) as process:
        assert server.hanging.wait(60)
        process.kill()
    assert not (tmp_path / "built.csv").exists()
    answered = {json.dumps(request) for request in server.requests[:4]}
    server.requests.clear()
    run_build(*march)
    assert classes() == ["M1.0", "M1.5", "B2.0"]
    assert not answered & set(map(json.dumps, server.requests))
