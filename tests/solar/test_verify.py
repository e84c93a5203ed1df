import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from flarerf._util.json import json_value
from flarerf.solar.forecast import load_model
from flarerf.solar.forecast.card import ALL_RECORDS, MODEL
from flarerf.solar.forecast.skill import measure_skill
from tests.solar.made_up_regions import daily_table, flare_list

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def table(flarerf):
    table = daily_table()
    table.to_csv("daily.csv", index=False)
    flare_list(table).to_csv("flares.csv", index=False)
    return table


def test_an_archive_of_the_test_period_has_the_cards_scores(flarerf, table):
    flarerf.succeeds(
        "train-forecast daily.csv --catalogue flares.csv --window 36 --test-from 2013-03-08 -o own.frm"
    )
    for options in ("", "--date 2013-04-01"):
        flarerf.succeeds(
            f"forecast daily.csv --catalogue flares.csv --model own.frm --archive archive {options}"
        )
    assert "Regions, 36 hours ahead" in flarerf.succeeds("verify archive --catalogue flares.csv -o archive")
    assert "Reliability for M1+ (science)" in Path("archive/verification.html").read_text("utf-8")
    regions, disc = json.loads(flarerf.succeeds("verify archive --catalogue flares.csv --json"))["verified"]
    assert regions["left_out"] == {
        "that repeat a day's first forecast": 1,
        "within the model's training period": 432,
    }

    skills = [json_value(skill) for skill in load_model("own.frm").card.skills if skill.method == MODEL]
    assert [skill | {"subset": ALL_RECORDS} for skill in regions["skills"]] + disc["skills"] == skills


def test_each_model_is_verified_on_its_own_scale(flarerf, table):
    table.assign(T_REC=table["T_REC"].shift(-500))[:100].assign(
        NOAA_ARS=table["NOAA_ARS"].shift(-500)
    ).to_csv("late.csv", index=False)
    for name in ("forecast_v1.frm", "forecast_v2.frm"):
        flarerf.succeeds("forecast late.csv --archive archive --model", STORED / name)
    results = json.loads(flarerf.succeeds("verify archive --catalogue flares.csv --json"))["verified"]
    (operational,) = (r for r in results if (r["subject"], r["model"]["scale"]) == ("Regions", "operational"))
    assert operational["skills"][1]["events"] == table["label"][500:].isin(["M", "X"]).sum()
    assert {(r["model"]["scale"], r["model"]["window_hours"]) for r in results} == {
        ("operational", 24),
        ("science", 48),
    }


def test_a_version_1_archive_is_still_read(flarerf, table):
    results = json.loads(flarerf.succeeds("verify --catalogue flares.csv --json", STORED / "archive_v1.json"))
    assert [(result["subject"], result["scored"]) for result in results["verified"]] == [
        ("Regions", 1),
        ("Whole disc", 1),
    ]


@pytest.mark.parametrize("text", ["", "[]", '{"issued": 1}', '{"format": "flarerf-forecast-2"}'])
def test_a_file_that_is_no_forecast_is_named(flarerf, text):
    Path("archive").mkdir()
    assert "holds no forecast" in flarerf.refuses("verify archive")
    Path("archive/run.json").write_text(text)
    assert "run.json is not a forecast" in flarerf.refuses("verify archive")


def test_a_region_is_scored_once_a_day_whatever_patch_holds_it(flarerf, table):
    late = table[500:501].assign(T_REC=pd.Timestamp("2024-01-02 00:12"))
    merged = late.assign(NOAA_ARS="11125,11126", HARPNUM=9, T_REC=pd.Timestamp("2024-01-02 12:00"))
    pd.concat([late, late.assign(HARPNUM=8), merged]).to_csv("late.csv", index=False)
    flarerf.succeeds("forecast late.csv --archive archive")
    regions, _ = json.loads(flarerf.succeeds("verify archive --catalogue flares.csv --json"))["verified"]
    assert regions["left_out"]["that repeat a day's first forecast"] == 1


def test_skill_needs_ten_forecasts_without_the_event_too():
    events = np.arange(100)[:, None] < [95, 50, 5]
    c, m, x = measure_skill("", events, {MODEL: np.full((100, 3), 0.6)}, 0.5, np.arange(100), seed=1)
    assert (c.hits, c.false_alarms, str(c.brier_skill)) == (95, 5, "-")
    assert (m.brier_skill.value, x.hits) == (-0.04, None)
