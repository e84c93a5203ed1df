"""Forecasts from tables, and the model's file."""

import json
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flarerf as fr
from flarerf.solar.forecast import forecast, forecast_disc, load_flares, load_model, read_records, with_flares
from flarerf.solar.forecast.disc_map import Marker, place_labels
from flarerf.solar.forecast.drivers import EARLIER_FLARES, drivers_of
from flarerf.solar.forecast.features import FEATURES, KEYWORDS
from flarerf.solar.forecast.probabilities import PROBABILITY_COLUMNS
from tests.solar.made_up_regions import LARGE, NO_FLARES, SMALL, answers

MODEL = load_model()
STORED = Path(__file__).parent / "stored"


@given(
    st.lists(st.lists(st.floats(-0.3, 1.3), min_size=11, max_size=11), min_size=1, max_size=40), st.randoms()
)
def test_probabilities_are_ordered_and_depend_on_no_other_row(sizes, random):
    sizes, small, large = np.array(sizes), pd.Series(SMALL), pd.Series(LARGE)
    records = pd.DataFrame(small.values * (large / small).values ** sizes[:, :10], columns=small.index)
    records = records.assign(
        **NO_FLARES | {"past_index_7d": np.where(sizes[:, 10] > 0.5, sizes[:, 10], np.nan)},
        LON_FWT=180 * sizes[:, 0] - 90,
    )
    whole = forecast(records, MODEL)
    c, m, x = whole[PROBABILITY_COLUMNS].to_numpy().T
    assert ((x >= 0) & (x <= m) & (m <= c) & (c <= 1)).all()
    some = random.sample(range(len(records)), random.randint(1, len(records)))
    pd.testing.assert_frame_equal(forecast(records.iloc[some], MODEL), whole.iloc[some], check_exact=True)

    (disc,) = forecast_disc(records.assign(T_REC=pd.Timestamp("2026-01-01")), MODEL)[
        PROBABILITY_COLUMNS
    ].to_numpy()
    assert (disc >= [c.max(), m.max(), x.max()]).all() and disc[2] <= disc[1] <= disc[0] <= 1


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"MEANPOT": "MISSING", "TOTPOT": 0}, "MEANPOT is missing"),
        ({"TOTUSJH": "inf"}, "TOTUSJH is inf"),
        ({"R_VALUE": -999}, "R_VALUE is -999"),
        ({"USFLUX": 27.4}, "USFLUX is 27.4, outside"),
        ({"QUALITY": "0x00010000"}, "QUALITY is 0x00010000"),
        ({"QUALITY": -(2**31)}, "QUALITY is 0x80000000"),
    ],
)
def test_a_bad_record_is_listed_with_its_reason(flarerf, change, reason):
    rows = [row | {"HARPNUM": at, "QUALITY": "0x00000400"} for at, row in enumerate([SMALL, LARGE, LARGE])]
    pd.DataFrame([*rows[:2], rows[2] | change]).to_csv("in.csv", index=False)
    assert f"not forecast: {reason}" in flarerf.succeeds("forecast in.csv -o out")
    assert reason in Path("out/forecast.html").read_text("utf-8")
    quiet, busy, bad = answers(Path("out/forecast.json").read_text()).values()
    assert (quiet["likely_class"], busy["likely_class"], bad["likely_class"]) == ("below C", "M", None)
    assert quiet["chance_C"] < 0.05 and busy["chance_M"] > 0.5 and bad["chance_C"] is None
    written = pd.read_csv("out/forecast.csv")
    assert list(written["chance_M"][:2]) == pytest.approx([quiet["chance_M"], busy["chance_M"]])
    assert set(written["class_scale"]) == {"science"}


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        ({"USFLUX": "much"}, "", "'much' is not a number"),
        ({"USFLUX": 27.4}, "", "no record in in.csv can be forecast (1 in all): USFLUX is 27.4"),
        ({"AR": "=1+1"}, "", "is not a NOAA region's number"),
        ({"past_class_7d": "big"}, "", "is not a class"),
        ({"past_count_7d": -1}, "", "is not a count"),
        ({"QUALITY": "good"}, "", "is not a QUALITY"),
        ({"longitude": 200}, "", "is not on the visible Sun"),
        ({"past_class_7d": "M", "class_scale": "operational"}, "", "cannot be converted"),
        ({}, "--date 2015-01-01", "needs a column of times"),
        ({"date": "2015-01-02"}, "--date 2015-01-01", "no record of 2015-01-01"),
        ({}, "--date 03/04/2015", "could be"),
        ({}, "--date 2015", "is not a date"),
        ({}, "--catalogue in.csv", "a time and a NOAA region"),
        ({}, "--model in.csv", "not a flarerf model file"),
        ({}, "--archive in.csv", "is not a folder"),
    ],
)
def test_bad_input_is_named(flarerf, change, flags, message):
    pd.DataFrame([SMALL | change]).to_csv("in.csv", index=False)
    assert message in flarerf.refuses(f"forecast in.csv {flags}")


def test_regions_are_read_however_they_are_spelled(tmp_path):
    spellings = ["11158", "AR 11158", "1158", "11158.0", "11.158", "11158, 11160", "0", "MISSING"]
    pd.DataFrame([SMALL | {"Region": text} for text in spellings]).to_csv(tmp_path / "in.csv", index=False)
    assert list(read_records(tmp_path / "in.csv")["NOAA_ARS"]) == [*["11158"] * 5, "11158,11160", "", ""]


@pytest.mark.parametrize("names", ["harp NOAA_num timestamp lon", "HARPNUM NOAA t_obs Longitude"])
def test_columns_are_known_by_their_common_names(tmp_path, names):
    row = dict(zip(names.split(), [377, 11158, "2011-02-15 00:12", 354], strict=True))
    pd.DataFrame([SMALL | row]).to_csv(tmp_path / "in.csv", index=False)
    record = read_records(tmp_path / "in.csv").loc[0, ["HARPNUM", "NOAA_ARS", "T_REC", "LON_FWT"]]
    assert record.tolist() == [377, "11158", pd.Timestamp("2011-02-15 00:12"), -6]


def test_a_data_frames_longitude_counts_under_any_name():
    places = [{"LON_FWT": -80}, {"Longitude": 280}, {"lon": 20}, {}]
    east, also_east, central, unknown = (
        forecast(pd.DataFrame([SMALL | place]))["chance_C"][0] for place in places
    )
    assert east == also_east > central == unknown


def test_jsocs_count_of_regions_is_no_region(tmp_path):
    pd.DataFrame([SMALL | {"NOAA_NUM": count} for count in (0, 2)]).to_csv(tmp_path / "in.csv", index=False)
    assert "NOAA_ARS" not in read_records(tmp_path / "in.csv")


def test_a_missing_quality_is_called_unknown(flarerf):
    rows = [SMALL | {"HARPNUM": at, "QUALITY": text} for at, text in enumerate(["0x00000400", "", "MISSING"])]
    pd.DataFrame(rows).to_csv("in.csv", index=False)
    assert flarerf.succeeds("forecast in.csv").count("keywords; quality unknown") == 2
    qualities = [row["quality"] for row in answers(flarerf.succeeds("forecast in.csv --json")).values()]
    assert qualities == ["good", "unknown", "unknown"]


def test_a_file_name_stays_text_on_the_page(flarerf):
    pd.DataFrame([SMALL]).to_csv("<b>.csv", index=False)
    assert "age is unknown" in flarerf.succeeds("forecast <b>.csv -o out")
    assert "&lt;b&gt;.csv" in Path("out/forecast.html").read_text("utf-8")


def test_a_day_of_the_training_period_is_marked(flarerf):
    days = ["2022-12-31 23:00", "2023-01-01 00:12"]
    pd.DataFrame([SMALL | {"HARPNUM": at, "T_REC": day} for at, day in enumerate(days)]).to_csv(
        "in.csv", index=False
    )
    rows = answers(flarerf.succeeds("forecast in.csv --json")).values()
    assert [row["in_training_period"] for row in rows] == [True, False]
    assert "says nothing of its skill" in flarerf.succeeds("forecast in.csv --date 2022-12-31")
    assert "says nothing of its skill" not in flarerf.succeeds("forecast in.csv --date 2023-01-01")


def test_history_on_the_other_scale_is_converted():
    def record(size, index, scale):
        history = {"past_class_7d": size, "past_index_7d": index, "past_count_7d": 1, "class_scale": scale}
        return forecast(pd.DataFrame([LARGE | NO_FLARES | history]))["chance_M"][0]

    assert (
        record("C8.4", 1.2, "operational")
        == record("M1.2", 1.2 / 0.7, "science")
        != record("C8.4", 1.2, "science")
    )


def test_the_whole_disc_counts_each_patch_once_and_none_from_within_its_window():
    rows = [(1, "00:12"), (2, "00:12"), (1, "00:24"), (3, "01:00"), (4, "15:00")]
    records = pd.DataFrame(
        [LARGE | {"HARPNUM": at, "T_REC": pd.Timestamp(f"2026-01-01 {clock}")} for at, clock in rows]
    )
    disc = forecast_disc(records, empty=[pd.Timestamp("2026-01-02 00:12")])
    assert disc["window_start"].dt.strftime("%d %R").tolist() == ["01 01:00", "02 00:12"]
    assert disc["patches"].tolist() == [3, 0]
    assert disc["chance_C"][0] > 0.9 > 0.3 > disc["chance_C"][1] > 0.01


def test_the_drivers_are_what_sets_a_record_apart():
    typical = {name: keyword.typical for name, keyword in KEYWORDS.items()} | NO_FLARES
    assert drivers_of(pd.DataFrame([typical]), MODEL) == []
    flaring = {"past_class_7d": "M", "past_index_7d": 30, "past_count_7d": 20}
    for change, name in [({"ABSNJZH": 900}, "ABSNJZH"), (flaring, EARLIER_FLARES)]:
        (driver,) = drivers_of(pd.DataFrame([typical | change]), MODEL)
        assert driver.name == name and driver.factor > 1


def test_neighbours_labels_on_the_map_do_not_overlap():
    labels = place_labels([Marker(at, [14000 + at], 15, 6 * at, 0.5, 0.1) for at in range(3)])
    assert [text for text, _, _ in labels] == ["14000", "14001", "14002"]
    for (_, x, y), (_, other_x, other_y) in combinations(labels, 2):
        assert abs(x - other_x) > 20 or abs(y - other_y) > 7


def test_a_version_1_model_keeps_its_probabilities_and_its_scale(flarerf):
    records = pd.DataFrame([SMALL, LARGE, LARGE | NO_FLARES]).assign(
        LON_FWT=80, T_REC=pd.Timestamp("2026-01-01")
    )
    expected = json.loads((STORED / "forecast_v1.json").read_text())
    model = load_model(STORED / "forecast_v1.frm")
    np.testing.assert_allclose(forecast(records, model)[PROBABILITY_COLUMNS], expected, rtol=1e-12)
    anywhere = 1 - np.prod(1 - np.array(expected), axis=0)
    np.testing.assert_allclose(
        forecast_disc(records, model).loc[0, PROBABILITY_COLUMNS].tolist(), anywhere, rtol=1e-6
    )
    records.to_csv("in.csv", index=False)
    assert "M1+ (operational)" in flarerf.succeeds(
        "forecast in.csv -o out --model", STORED / "forecast_v1.frm"
    )


def test_a_version_1_daily_table_is_forecast_with_its_history_and_outcomes():
    records = read_records(STORED / "daily_v1.csv").assign(**LARGE)
    assert set(records["class_scale"]) == {"operational"}
    forecasts = forecast(records)
    assert set(forecasts["based_on"]) == {"keywords and earlier flares"}
    assert forecasts["observed_class"].tolist() == ["M2.1", "C2.8", "X1.4", "N"]


def test_a_version_1_card_is_kept_whole_but_shows_no_score_from_a_few_flares(flarerf):
    card = load_model(STORED / "forecast_v1.frm").card
    rare = [skill for skill in card.skills if skill.events < 10]
    assert rare and not any(np.isnan(skill.roc_area.value) for skill in rare)
    shown = json.loads(flarerf.succeeds("forecast --card --json --model", STORED / "forecast_v1.frm"))
    assert [s["tss"]["value"] is None for s in shown["skills"]] == [skill in rare for skill in card.skills]


def test_a_version_2_model_keeps_its_probabilities():
    records = pd.DataFrame([SMALL, LARGE, LARGE | NO_FLARES]).assign(
        LON_FWT=80, T_REC=pd.Timestamp("2026-01-01")
    )
    later = records.assign(T_REC=pd.Timestamp("2026-01-02"), past_disc_index_24h=5, past_disc_index_7d=2)
    model = load_model(STORED / "forecast_v2.frm")
    found = pd.concat([forecast(records, model), forecast_disc(pd.concat([records[:1], later[:1]]), model)])
    expected = json.loads((STORED / "forecast_v2.json").read_text())
    np.testing.assert_allclose(found[PROBABILITY_COLUMNS], expected, rtol=1e-12)
    assert (model.card.scale, model.card.window_hours) == ("science", 48)


def test_a_model_is_checked_before_it_is_used(tmp_path):
    ensemble, path = MODEL.keywords.ensembles[0], tmp_path / "model"
    nodes = ensemble.nodes.copy()
    nodes["column"][0] = len(FEATURES)
    for broken, message in [
        (replace(ensemble, nodes=nodes), "column"),
        (replace(ensemble, weights=(1.0,)), "coefficients"),
    ]:
        replace(MODEL, keywords=replace(MODEL.keywords, ensembles=(broken, ensemble))).save(path)
        with pytest.raises(fr.InputError, match=message):
            load_model(path)
    replace(MODEL, disc=MODEL.disc_history).save(path)
    with pytest.raises(fr.InputError, match="coefficients"):
        load_model(path)
    with pytest.raises(fr.InputError, match="another kind of flarerf model"):
        fr.load(path)


def two_days(*dates, **columns):
    pd.DataFrame([LARGE, LARGE]).assign(T_REC=dates, **columns).to_csv("in.csv", index=False)


def test_longitudes_that_count_east_as_positive_are_refused(flarerf):
    two_days("2026-01-02", "2026-01-01", region=14001, longitude=[350, 337])
    assert read_records("in.csv")["LON_FWT"].tolist() == [-10, -23]
    two_days("2026-01-01 00:24", "2026-01-01 00:12", region=14001, longitude=[10, 11])
    assert read_records("in.csv")["LON_FWT"].tolist() == [10, 11]
    two_days("2026-01-02", "2026-01-01", longitude=[10, 23])
    assert read_records("in.csv")["LON_FWT"].tolist() == [10, 23]
    two_days("2026-01-02", "2026-01-01", region=14001, longitude=[10, 23])
    assert "counts east as positive" in flarerf.refuses("forecast in.csv")


@pytest.mark.parametrize(
    ("last", "regions"), [("2026-01-03", [14001, 14001]), ("2026-08-01", [14001, 14200])]
)
def test_a_hole_in_a_table_is_not_a_sun_without_regions(flarerf, last, regions):
    two_days("2026-01-01", last, region=regions)
    assert f"no record between 2026-01-01 and {last}" in flarerf.refuses("forecast in.csv --date 2026-01-02")


def test_jsocs_count_of_regions_does_not_hide_their_numbers(flarerf):
    two_days("2026-01-01", "2026-01-02", NOAA_NUM=1, NOAA=14001)
    assert read_records("in.csv")["NOAA_ARS"].tolist() == ["14001", "14001"]


def test_a_table_of_flares_covers_its_last_day_up_to_its_last_flare(flarerf):
    two_days("2026-01-09 06:00", "2026-01-09 13:00", region=14001)
    Path("flares.csv").write_text("start,class,region\n2026-01-01 05:00,C1,4001\n2026-01-09 12:00,C1,4001\n")
    records = read_records("in.csv")
    assert with_flares(records, load_flares(records, ["flares.csv"]))["past_count_7d"].tolist() == [0, pd.NA]


def test_a_frame_that_was_not_read_by_read_records_gets_no_wrong_answer():
    assert forecast(pd.DataFrame([LARGE | {"QUALITY": -(2**31)}]), MODEL)["quality"][0] == "poor"
    for change in ({"T_REC": "2026.01.01_00:12:00_TAI"}, {"QUALITY": "0x00000400"}):
        with pytest.raises(fr.InputError, match="read_records"):
            forecast(pd.DataFrame([LARGE | change]), MODEL)
