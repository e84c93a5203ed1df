import json
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import flarerf as fr
from flarerf.solar import remote
from flarerf.solar.built import Built, write_built
from flarerf.solar.forecast import forecast, load_model, read_records, train_model
from flarerf.solar.forecast.chances import CHANCE_COLUMNS
from flarerf.solar.forecast.features import KEYWORDS
from flarerf.solar.forecast.history import with_history
from flarerf.solar.samples.daily import HISTORY_COLUMNS
from scripts.train_forecast_model import train
from tests.solar.catalogue_files import swpc_day, swpc_line

MODEL = load_model()
STORED = Path(__file__).parent / "stored" / "forecast_v1.frm"
SMALL = dict(zip(KEYWORDS, [100, 2e22, 2e12, 10, 5e11, 2e21, 100, 3000, 2, 10], strict=True))
LARGE = dict(zip(KEYWORDS, [5000, 2e24, 9e13, 1200, 4e13, 5e22, 2000, 15000, 5, 50], strict=True))
NO_FLARES = {name: "N" if "class" in name else 0 for name in HISTORY_COLUMNS}


def daily_table(regions=150):
    """Made-up regions of four days each, of which the large ones flare."""
    random = np.random.default_rng(1)
    size = (random.random(regions).repeat(4) + random.normal(0, 0.05, 4 * regions)).clip(0, 1)
    table = pd.DataFrame({name: SMALL[name] * (LARGE[name] / SMALL[name]) ** size for name in KEYWORDS})
    steps = np.searchsorted([0.4, 0.6, 0.8, 1.05], size + random.normal(0, 0.1, len(size)))
    label, patch = pd.Series(np.array(list("NBCMX"))[steps]), np.arange(len(size)) // 4
    return table.assign(
        **NO_FLARES | {"past_class_24h": label.groupby(patch).shift(fill_value="N")},
        label=label,
        HARPNUM=patch,
        NOAA_ARS=(11000 + patch).astype(str),
        T_REC=pd.date_range("2012-01-01 00:12", periods=len(size)),
    )


@pytest.fixture(scope="module")
def trained():
    return train_model(daily_table(), test_from="2013-03-03")


def answers(output):
    return {row["HARPNUM"]: row for row in json.loads(output)["forecasts"]}


@given(
    st.lists(st.lists(st.floats(-0.3, 1.3), min_size=11, max_size=11), min_size=1, max_size=40), st.randoms()
)
def test_chances_are_ordered_and_depend_on_no_other_row(sizes, random):
    sizes, small, large = np.array(sizes), pd.Series(SMALL), pd.Series(LARGE)
    records = pd.DataFrame(small.values * (large / small).values ** sizes[:, :10], columns=small.index)
    records = records.assign(
        **NO_FLARES | {"past_index_7d": np.where(sizes[:, 10] > 0.5, sizes[:, 10], np.nan)}
    )
    whole = forecast(records, MODEL)
    c, m, x = whole[CHANCE_COLUMNS].to_numpy().T
    assert ((x >= 0) & (x <= m) & (m <= c) & (c <= 1)).all()
    some = random.sample(range(len(records)), random.randint(1, len(records)))
    pd.testing.assert_frame_equal(forecast(records.iloc[some], MODEL), whole.iloc[some], check_exact=True)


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
    assert list(pd.read_csv("out/forecast.csv")["chance_M"][:2]) == pytest.approx(
        [quiet["chance_M"], busy["chance_M"]]
    )


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        ({"USFLUX": "much"}, "", "'much' is not a number"),
        ({"AR": "=1+1"}, "", "is not a NOAA region's number"),
        ({"past_class_7d": "big"}, "", "is not a class"),
        ({"past_count_7d": -1}, "", "is not a count"),
        ({"QUALITY": "good"}, "", "is not a QUALITY"),
        ({}, "--date 2015-01-01", "needs a column of times"),
        ({"date": "2015-01-02"}, "--date 2015-01-01", "no record of 2015-01-01"),
        ({}, "--date 03/04/2015", "could be"),
        ({}, "--date 2015", "is not a date"),
        ({}, "--catalogue in.csv", "a time and a NOAA region"),
        ({}, "--model in.csv", "not a flarerf model file"),
    ],
)
def test_bad_input_is_named(flarerf, change, flags, message):
    pd.DataFrame([SMALL | change]).to_csv("in.csv", index=False)
    assert message in flarerf.refuses(f"forecast in.csv {flags}")


def test_regions_are_read_however_they_are_spelled(tmp_path):
    spellings = ["11158", "AR 11158", "1158", "11158.0", "11158, 11160", "0", "MISSING"]
    pd.DataFrame([SMALL | {"Region": text} for text in spellings]).to_csv(tmp_path / "in.csv", index=False)
    assert list(read_records(tmp_path / "in.csv")["NOAA_ARS"]) == [*["11158"] * 4, "11158,11160", "", ""]


def test_a_file_name_stays_text_on_the_page(flarerf):
    pd.DataFrame([SMALL]).to_csv("<b>.csv", index=False)
    assert "age is unknown" in flarerf.succeeds("forecast <b>.csv -o out")
    assert "&lt;b&gt;.csv" in Path("out/forecast.html").read_text("utf-8")


@pytest.fixture
def live(server, monkeypatch):
    """The options that aim a forecast at the loopback server, at 12:05 on 2026-02-19."""
    monkeypatch.setattr(remote, "utc_now", lambda: datetime(2026, 2, 19, 12, 5))
    monkeypatch.delenv("FLARERF_OFFLINE")
    monkeypatch.delenv("FLARERF_DATA", raising=False)
    return f"--jsoc-url {server.url}"


def serve_week_of_lists(server, made):
    """Region 14001 had an M2 on the 19th at 08:00. That day's list was made at `made`."""
    flare = swpc_line("1000", "0755", "0800", "0810", "G18", "XRA", "1-8A", "M2.0", "4001")
    for day in pd.date_range("2026-02-12", "2026-02-19"):
        text = swpc_day(f"{day:%F}")
        if day.day == 19:
            text = swpc_day("2026-02-19", flare, created_after=0).replace("0357", made)
        server.files[f"/cgi-bin/ajax/swpc-events/{day:%Y/%m/%Y%m%d}events.txt"] = text.encode()


@pytest.mark.parametrize(("made", "basis"), [("1200", "keywords and earlier flares"), ("0900", "keywords")])
def test_the_newest_records_are_forecast_with_their_age(flarerf, server, live, made, basis):
    serve_week_of_lists(server, made)
    for clock in ("10:36", "10:48"):
        server.add(1, f"2026-02-19 {clock}", "14001", nrt=True, **LARGE)
    server.add(1, "2026-02-19 11:00", "14001", nrt=True, QUALITY="0x00010000", **SMALL)
    server.add(2, "2026-02-19 11:00", None, nrt=True, **SMALL)
    server.add(3, "2026-02-19 11:00", "14003", nrt=True, **SMALL | {"SHRGT45": "MISSING"})
    server.add(4, "2026-02-19 05:00", "14004", nrt=True, **LARGE)  # gone round the limb
    rows = answers(flarerf.succeeds(f"forecast {live} --json"))
    assert list(rows) == [1, 2, 3]
    assert (rows[1]["T_REC"], rows[1]["age_hours"], rows[1]["based_on"]) == (
        "2026-02-19T10:48:00",
        1.3,
        basis,
    )
    assert (rows[2]["based_on"], rows[3]["not_forecast"]) == ("keywords", "SHRGT45 is missing")
    history = dict(zip(HISTORY_COLUMNS, ["M", 14, 1, "M", 2, 1], strict=True)) if made == "1200" else {}
    assert rows[1]["chance_M"] == pytest.approx(forecast(pd.DataFrame([LARGE | history]))["chance_M"][0])

    server.add(2, "2026-02-19 11:12", None, nrt=True, **SMALL)
    assert "11:12 TAI, 0.9 hours ago." in flarerf.succeeds(f"forecast {live}")


def test_old_records_are_called_old_and_none_is_an_error(flarerf, server, live):
    assert "no near-real-time SHARP record" in flarerf.refuses(f"forecast {live}")
    server.add(1, "2026-02-15 12:00", "14001", nrt=True, **LARGE)
    assert "4 days ago, so its 24 hours are over" in flarerf.succeeds(f"forecast {live}")


def test_a_date_takes_the_first_good_record_of_the_best_series(flarerf, server, live):
    server.add(7, "2026-02-10 00:12", "14001", nrt=True, **SMALL)
    assert list(answers(flarerf.succeeds(f"forecast {live} --date 2026-02-10 --json"))) == [7]
    server.add(5, "2026-02-10 00:12", "14001", QUALITY="0x80000000", **LARGE)
    for clock in ("00:24", "00:36"):
        server.add(5, f"2026-02-10 {clock}", "14001", **LARGE)
    rows = answers(flarerf.succeeds(f"forecast {live} --date 10-Feb-2026 --json"))
    assert {patch: row["T_REC"] for patch, row in rows.items()} == {5: "2026-02-10T00:24:00"}
    assert "no SHARP record for 2026-02-11" in flarerf.refuses(f"forecast {live} --date 2026-02-11")


def test_the_cards_scores_are_those_of_the_later_records(trained):
    table = daily_table()
    later, earlier = (
        table[table["T_REC"] >= "2013-03-03"],
        table[table["HARPNUM"] < 106],
    )  # 106 is on both sides
    assert (trained.card.training.rows, trained.card.test.rows) == (len(earlier), len(later))
    events, rate = later["label"].isin(["M", "X"]), earlier["label"].isin(["M", "X"]).mean()
    methods = {
        "this model": forecast(later, trained)["chance_M"],
        "persistence": later["past_class_24h"].isin(["M", "X"]) * 1.0,
    }
    for method, chances in methods.items():
        (skill,) = (s for s in trained.card.skills if (s.event, s.method) == ("M", method))
        expected = [
            metrics.balanced_accuracy_score(events, chances > rate, adjusted=True),
            metrics.cohen_kappa_score(events, chances > rate),
            fr.brier_skill(events, chances, rate),
            metrics.roc_auc_score(events, chances),
        ]
        scores = [skill.tss, skill.hss, skill.brier_skill, skill.roc_area]
        assert [score.value for score in scores] == pytest.approx(expected, abs=1e-4)
        assert all(score.low < score.value < score.high for score in scores)


def test_training_sees_neither_the_test_period_nor_the_tables_order(flarerf, trained):
    table = daily_table()
    write_built(Built(table[table["HARPNUM"] < 106][::-1], {"class_scale": "science"}), "daily.csv")
    assert "skill is unknown" in flarerf.succeeds("train-forecast daily.csv -o own.frm")
    own = load_model("own.frm")
    pd.testing.assert_frame_equal(
        forecast(table, own)[CHANCE_COLUMNS], forecast(table, trained)[CHANCE_COLUMNS]
    )
    assert (
        json.loads(flarerf.succeeds("forecast daily.csv --model own.frm --json"))["class_scale"] == "science"
    )
    assert "--scale operational" in flarerf.refuses("forecast daily.csv")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("label > 'B' and label != 'N'", "below class C"),
        ("HARPNUM < 15", "10 regions"),
        ("label != 'X'", "one X"),
    ],
)
def test_a_table_that_cannot_calibrate_is_refused(rows, message):
    with pytest.raises(fr.InputError, match=message):
        train_model(daily_table().query(rows))


def test_a_version_1_model_still_gives_its_chances():
    records = pd.DataFrame([SMALL, LARGE, LARGE | NO_FLARES])
    expected = json.loads(STORED.with_suffix(".json").read_text())
    np.testing.assert_allclose(forecast(records, load_model(STORED))[CHANCE_COLUMNS], expected, rtol=1e-12)


def test_a_model_is_checked_before_it_is_walked(tmp_path):
    voice, path = MODEL.keywords.voices[0], tmp_path / "model"
    nodes = voice.nodes.copy()
    nodes["column"][0] = len(KEYWORDS)
    for broken, message in [
        (replace(voice, nodes=nodes), "column"),
        (replace(voice, weights=(1.0,)), "coeff"),
    ]:
        replace(MODEL, keywords=replace(MODEL.keywords, voices=(broken, voice))).save(path)
        with pytest.raises(fr.InputError, match=message):
            load_model(path)
    with pytest.raises(fr.InputError, match="for flarerf forecast"):
        fr.load(path)


def test_the_shipped_model_is_the_scripts(outside_data):
    again = train(outside_data)
    records = read_records(outside_data / "sharp_daily_2010-2019.csv")[-2000:]
    records = with_history(
        records, "operational", [outside_data / "swpc-events/swpc_xra_parsed_2010-2025.csv"]
    )
    for table in (records, records[list(KEYWORDS)]):
        np.testing.assert_allclose(
            *(forecast(table, model)[CHANCE_COLUMNS] for model in (again, MODEL)), rtol=1e-6
        )
    assert asdict(again.card) == asdict(MODEL.card)
