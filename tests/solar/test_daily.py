from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flarerf.solar.built import read_built
from flarerf.solar.catalogues.catalogue import merge_catalogues
from flarerf.solar.catalogues.formats import read_catalogue_file
from flarerf.solar.forecast import forecast_disc, read_records, train_model
from flarerf.solar.parameters import NAMES, SHARP_NAMES
from flarerf.solar.samples.daily import DISC_COLUMNS, HISTORY_COLUMNS, LABELS, disc_flares, label_records
from tests.solar.catalogue_files import xrs_year

RECORD = pd.DataFrame({"T_REC": [pd.Timestamp("2014-03-15 00:12")], "NOAA_ARS": ["12001,12002"]})


def catalogue_of(path, flares):
    path.write_text(xrs_year(2014, *flares))
    return merge_catalogues([read_catalogue_file(path)])


def test_labels_and_history_follow_the_record_not_the_calendar(tmp_path):
    flares = [
        ("2014-03-07 12:00", "X9.0", 12001),  # over a week before
        ("2014-03-10 12:00", "M6.5", 12001),
        ("2014-03-15 00:00", "C5.0", 12002),
        ("2014-03-15 00:10", "X2.0", 12001),  # under way: neither history nor label
        ("2014-03-15 00:12", "B5.0", 12001),
        ("2014-03-15 12:00", "X3.0", 12003),
        ("2014-03-16 00:01", "C7.0", ""),
        ("2014-03-16 00:11", "M1.2", 12002),
        ("2014-03-16 00:12", "X4.0", 12001),
    ]
    row = label_records(RECORD, catalogue_of(tmp_path / "c.txt", flares)).iloc[0]
    assert row[list(LABELS)].tolist() == ["M1.2", "M", 12.5, "C7.0"]
    assert row[list(HISTORY_COLUMNS)].tolist() == ["C5.0", 5, 1, "M6.5", 10, 2]


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(-3000, 3000), st.sampled_from(["B2.0", "C3.0", "X1.0"])), max_size=8))
def test_features_use_nothing_from_after_the_record(tmp_path_factory, drawn):
    time = RECORD["T_REC"][0]
    flares = [(str(time + pd.Timedelta(minutes=minutes)), size, 12001) for minutes, size in drawn]
    whole = catalogue_of(tmp_path_factory.getbasetemp() / "c.txt", flares)
    known_then = replace(whole, flares=whole.flares[whole.flares["peak"] < time])
    history = [label_records(RECORD, source)[list(HISTORY_COLUMNS)] for source in (whole, known_then)]
    assert history[0].to_dict() == history[1].to_dict()


@settings(max_examples=20)
@given(
    st.sets(st.integers(-60, 30), max_size=8),
    st.lists(st.integers(-8, 8), min_size=1, max_size=4),
    st.integers(12, 72),
)
def test_the_whole_suns_flares_are_those_of_each_window(tmp_path_factory, flare_steps, record_steps, hours):
    def at(steps):
        return pd.Series([RECORD["T_REC"][0] + pd.Timedelta(hours=4 * step) for step in steps])

    flares = [(str(start), "C7.0", "") for start in at(flare_steps)]
    catalogue = catalogue_of(tmp_path_factory.getbasetemp() / "c.txt", flares)
    found = disc_flares(at(record_steps), catalogue, pd.Timedelta(hours=hours))
    for step, row in zip(record_steps, found.to_numpy().tolist(), strict=True):
        ahead = [4 * (flare - step) for flare in flare_steps]
        day, week = (sum(-length <= wait < 0 for wait in ahead) for length in (24, 168))
        assert row == ["C7.0" if any(0 <= wait < hours for wait in ahead) else "N", 7 * day, week]


def test_quiet_patches_are_included_and_uncovered_days_are_unknown(run_build, server, saved, tmp_path):
    # goes-xrs-report is silent from 2016-05-03 to 05-16.
    for day in ["05-01", "05-02", "05-03", "05-17", "05-18"]:
        server.add(1, f"2016-{day} 00:12", 11440, lorentz=False)
    server.add(2, "2016-05-01 00:12", None, lorentz=False, QUALITY="0x00010000")
    server.add(2, "2016-05-01 13:00", None, lorentz=False)
    server.add(3, "2016-05-01 00:12", 11441, lorentz=False, USFLUX="MISSING")
    catalogue = saved(xrs_year(2016, ("2016-05-01 10:00", "M1.0", 11440)))
    output = run_build(
        "--daily", "--no-lorentz", "--catalogue", catalogue, "--from", "2016-05", "--to", "2016-05"
    )
    assert "Rows: 3 N, 1 M, 2 unknown" in output
    assert "No catalogue covers 2016-05-03 to 2016-05-16" in output
    table = read_built(tmp_path / "built.csv").table
    assert table[["HARPNUM", "label", "flare_index", "past_class_24h"]].astype(object).fillna(
        "?"
    ).values.tolist() == [
        [1, "M", 10, "N"],
        [2, "N", 0, "N"],
        [1, "?", "?", "M1.0"],
        [1, "?", "?", "?"],
        [1, "N", 0, "?"],
        [1, "N", 0, "N"],
    ]
    assert set(table) & set(NAMES) == set(SHARP_NAMES)
    assert not any("lorentz" in request["ds"] for request in server.requests)


@pytest.mark.parametrize(
    ("hours", "label", "anywhere"), [(12, "N", "N"), (24, "C", "M5.0"), (72, "X", "X1.0")]
)
def test_the_window_decides_the_labels(run_build, server, saved, tmp_path, hours, label, anywhere):
    server.add(1, "2014-03-15 00:12", "12001,12002")
    server.add(2, "2014-03-15 00:12", 12003)
    flares = [
        ("2014-03-14 12:12", "C7.0", 12009),
        ("2014-03-15 12:12", "C1.0", 12001),
        ("2014-03-15 20:00", "M5.0", ""),
        ("2014-03-18 00:11", "X1.0", 12002),
    ]
    options = ["--catalogue", saved(xrs_year(2014, *flares)), "--from", "2014-03-15", "--to", "2014-03-15"]
    assert "several regions: 50% of the rows" in run_build("--daily", "--window", hours, *options)
    row = read_built(tmp_path / "built.csv").table.iloc[0]
    assert row[["label", "window_hours", *DISC_COLUMNS]].tolist() == [label, hours, anywhere, 7, 1]


def test_a_catalogue_that_lacks_most_regions_calls_no_patch_quiet(run_build, server, outside_data, tmp_path):
    server.add(1449, "2012-03-09 00:12", "11429,11430")
    day = ["--daily", "--from", "2012-03-09", "--to", "2012-03-09"]
    output = run_build(*day)
    assert "Flares from goes-xrs-report (1 day)" in output and "labels are left empty" in output
    assert read_built(tmp_path / "built.csv").table[[*LABELS, *HISTORY_COLUMNS]].isna().all(axis=None)

    lists = ["goes-xrs-report/goes-xrs-report_2012.txt", "swpc-events/swpc_xra_parsed_2010-2025.csv"]
    run_build(*day, *(f"--catalogue={outside_data / name}" for name in lists))
    row = read_built(tmp_path / "built.csv").table.iloc[0]
    assert row[["flare_class", "catalogue"]].tolist() == ["M6.3", "flare-list"]


def test_real_values_come_back_with_the_labels_of_a_public_table(run_build, server, outside_data, tmp_path):
    year = "2011"
    real = pd.read_csv(outside_data / "sharp_daily_2010-2019.csv", dtype=str, keep_default_na=False)
    real = real[real["T_REC"].str.startswith(year) & (real[list(SHARP_NAMES)] != "MISSING").all(axis=1)]
    for row in real.to_dict("records"):
        server.add(row["HARPNUM"], row["T_REC"], row["NOAA_ARS"], **{name: row[name] for name in SHARP_NAMES})
    swpc = outside_data / "swpc-events" / "swpc_xra_parsed_2010-2025.csv"
    run_build(
        "--daily", "--no-lorentz", "--no-paper-corrections", "--catalogue", swpc, "--from", year, "--to", year
    )
    table = read_built(tmp_path / "built.csv").table
    real = real.astype({"HARPNUM": int}).sort_values(["T_REC", "HARPNUM"], ignore_index=True)
    assert table[list(SHARP_NAMES)].equals(real[list(SHARP_NAMES)].map(float))
    # That table labels the calendar day, which starts and ends 12 minutes earlier.
    assert (table["label"] == real["max_class_day"]).mean() > 0.99

    # The table alone is enough to train on, for the whole disc too.
    records = read_records(tmp_path / "built.csv", labelled=True)
    model = train_model(records, test_periods=())
    assert set(forecast_disc(records, model)["based_on"]) == {"patches and earlier flares"}
