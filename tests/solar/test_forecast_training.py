import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import flarerf as fr
from flarerf._util.json import json_value
from flarerf.solar.built import Built, write_built
from flarerf.solar.forecast import forecast, load_model, train_model
from flarerf.solar.forecast.card import ALL_RECORDS, CYCLE_25, LIMB, MODEL, WHOLE_DISC
from flarerf.solar.forecast.features import KEYWORDS
from flarerf.solar.forecast.probabilities import PROBABILITY_COLUMNS
from scripts.score_leka_benchmark import OURS, WITH_FORECASTERS, brier_skills
from scripts.train_forecast_model import labelled_records, train
from tests.solar.made_up_regions import daily_table, flare_list

pytestmark = pytest.mark.filterwarnings("ignore:left out")


@pytest.fixture(scope="module")
def trained():
    return train_model(daily_table(), test_from="2013-03-03")


def skill_of(card, event, method=MODEL, subset=ALL_RECORDS):
    (skill,) = (s for s in card.skills if (s.event, s.method, s.subset) == (event, method, subset))
    return skill


def test_the_cards_scores_are_those_of_the_later_records(trained):
    table = daily_table()
    # Patch 106 has records on both sides of the date.
    later, earlier = table[table["T_REC"] >= "2013-03-03"], table[table["HARPNUM"] < 106]
    assert (trained.card.training.rows, trained.card.test.rows) == (len(earlier), len(later))
    events, rate = later["label"].isin(["M", "X"]), earlier["label"].isin(["M", "X"]).mean()
    methods = {
        MODEL: forecast(later, trained)["chance_M"],
        "persistence": later["past_class_24h"].isin(["M", "X"]) * 1.0,
    }
    for method, probabilities in methods.items():
        skill, alarms = skill_of(trained.card, "M", method), probabilities > rate
        expected = [
            metrics.balanced_accuracy_score(events, alarms, adjusted=True),
            metrics.cohen_kappa_score(events, alarms),
            fr.brier_skill(events, probabilities, events.mean()),
            metrics.roc_auc_score(events, probabilities),
        ]
        scores = [skill.tss, skill.hss, skill.brier_skill, skill.roc_area]
        assert [score.value for score in scores] == pytest.approx(expected, abs=1e-4)
        assert all(score.low < score.value < score.high for score in scores)
        assert [skill.false_alarms, skill.hits] == metrics.confusion_matrix(events, alarms)[:, 1].tolist()
        assert skill.false_alarm_ratio == pytest.approx(1 - metrics.precision_score(events, alarms), abs=1e-4)
    rare = skill_of(trained.card, "X")
    assert 0 < rare.events < 10 and np.isnan(rare.tss.value) and "X" not in trained.card.reliability


def test_training_sees_neither_the_test_period_nor_the_tables_order(flarerf, trained):
    table = daily_table()
    write_built(Built(table[table["HARPNUM"] < 106][::-1], {"class_scale": "science"}), "daily.csv")
    assert "trained only on the records before them" in flarerf.succeeds(
        "train-forecast daily.csv -o own.frm"
    )
    own = load_model("own.frm")
    assert forecast(table, own)[PROBABILITY_COLUMNS].equals(forecast(table, trained)[PROBABILITY_COLUMNS])
    assert (
        json.loads(flarerf.succeeds("forecast daily.csv --model own.frm --json"))["class_scale"] == "science"
    )


def test_a_model_of_all_records_has_the_skill_of_models_that_saw_only_earlier_ones(trained):
    whole = train_model(daily_table(), test_periods=["2013-03-03"])
    assert whole.card.training.rows == 600
    assert json_value(whole.card.skills) == json_value(trained.card.skills)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, "--scale science", "on the operational scale, if they are NOAA's"),
        (
            {"class_scale": "science"},
            "--scale operational",
            "labels are on the science scale; make them again",
        ),
        ({"T_REC": pd.date_range("2019-06-01", periods=600)}, "", "not all on one known scale"),
        ({"flare_class": "N", "unassigned_class": "N"}, "", "not all on one known scale"),
        ({}, "--window 48", "labels look 24 hours ahead"),
        ({}, "--window 6", "from 12 to 72"),
        ({}, "--label next", "no column named 'next'"),
    ],
)
def test_labels_are_never_given_another_scale_or_window(flarerf, change, options, message):
    daily_table().assign(**change).to_csv("daily.csv", index=False)
    assert message in flarerf.refuses(f"train-forecast daily.csv -o own.frm {options}")


def test_a_catalogue_makes_the_labels_on_the_scale_and_window_asked_for(flarerf):
    table = daily_table()
    table.to_csv("daily.csv", index=False)
    flare_list(table).to_csv("flares.csv", index=False)

    def card(options):
        flarerf.succeeds(f"train-forecast daily.csv --catalogue flares.csv -o own.frm {options}")
        return load_model("own.frm").card

    def count(letters, labels=table["label"]):
        return labels.isin(list(letters)).sum()

    # An operational C8 is an M1.1 today.
    assert card("--scale operational").training.events == (count("CMX"), count("MX"), count("X"))
    by_default = card("")
    assert (by_default.scale, by_default.training.events) == (
        "science",
        (count("BCMX"), count("CMX"), count("MX")),
    )
    assert skill_of(by_default, "M", subset=WHOLE_DISC).brier_skill.low > 0
    tomorrow = table["label"].groupby(table["HARPNUM"]).shift(-1).where(table["label"] != "X")
    longer = card("--scale operational --window 48")
    assert (longer.window_hours, longer.training.events[2]) == (48, count("X") + count("X", tomorrow))


def test_a_users_own_label_has_the_window_that_they_state(flarerf):
    daily_table().rename(columns={"label": "Next 72h"}).to_csv("daily.csv", index=False)
    assert "name it with --label" in flarerf.refuses("train-forecast daily.csv -o own.frm")
    flarerf.succeeds("train-forecast daily.csv -o own.frm --label next_72h --window 72")
    assert "within 72 hours" in flarerf.succeeds("forecast daily.csv --model own.frm")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("label > 'B' and label != 'N'", "below class C"),
        ("HARPNUM < 15", "10 regions"),
        ("label != 'X'", "one X"),
    ],
)
def test_a_table_with_too_few_of_a_class_is_refused(rows, message):
    with pytest.raises(fr.InputError, match=message):
        train_model(daily_table().query(rows))


def test_the_shipped_model_is_the_scripts(outside_data):
    again, shipped = train(outside_data), load_model()
    records = labelled_records(outside_data, "science")[0][-2000:]
    for table in (records, records[list(KEYWORDS)]):
        found = (forecast(table, model)[PROBABILITY_COLUMNS] for model in (again, shipped))
        np.testing.assert_allclose(*found, rtol=1e-6)
    np.testing.assert_allclose(again.disc_history.weights, shipped.disc_history.weights, rtol=1e-6)
    assert again.card.skill_tables() == shipped.card.skill_tables()
    assert again.card.facts() == shipped.card.facts()
    assert list(shipped.card.skill_tables()) == [ALL_RECORDS, CYCLE_25, LIMB, WHOLE_DISC]


def test_the_whole_disc_forecast_beats_every_automatic_method_of_leka_2019(outside_data):
    skills = brier_skills(outside_data)["skill"].unstack(0)
    assert len(skills) == 19
    assert skills.drop(list(WITH_FORECASTERS)).idxmax().tolist() == [OURS, OURS]
