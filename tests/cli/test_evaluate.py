import base64
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import flarerf as fr
from flarerf.evaluation.bootstrap import bootstrap_interval
from flarerf.tables import read_table

EVALUATE = "evaluate plants.csv --seed 1 --ntree 9 --folds 3"


def written():
    return json.loads(Path("out/results.json").read_text()), read_table("out/predictions.csv")


def test_predictions_follow_the_documented_seeds_and_scores_follow_them(flarerf, plants):
    printed = json.loads(flarerf.succeeds(f"{EVALUATE} -t kind --repeats 2 --json -o out"))
    about, predictions = written()
    assert printed == about

    x, y, stream = plants.drop(columns="kind"), plants["kind"], fr.RRandom(1)
    folds = [(repeat, test) for repeat in (1, 2) for test in fr.create_folds(y, 3, seed=stream)]
    for (repeat, test), seed in zip(folds, stream.sample(2**31 - 1, 6, replace=True) + 1, strict=True):
        forest = fr.random_forest(x.drop(index=test), y.drop(index=test), ntree=9, seed=seed)
        part = predictions[predictions["repeat"] == repeat].set_index("row").loc[test + 1]
        assert list(part["predicted"]) == list(forest.predict(x.iloc[test]))
        assert list(part["proba_tree"]) == list(forest.predict_proba(x.iloc[test])["tree"])

    pairs = [(part["observed"], part["predicted"]) for _, part in predictions.groupby("repeat")]
    for name in ("accuracy", "balanced_accuracy"):
        scores = [getattr(metrics, f"{name}_score")(*pair) for pair in pairs]
        assert about["scores"][name]["mean"] == pytest.approx(np.mean(scores))
        assert about["scores"][name]["sd"] == pytest.approx(np.std(scores, ddof=1))
    by_repeat = [part for _, part in predictions.groupby("repeat")]
    areas = [metrics.roc_auc_score(part["observed"] == "tree", part["proba_tree"]) for part in by_repeat]
    assert about["scores"]["roc_area"]["mean"] == pytest.approx(np.mean(areas))
    assert about["scores"]["mean_hss"]["mean"] == pytest.approx(
        np.mean([metrics.cohen_kappa_score(*pair) for pair in pairs])
    )
    assert all(score["low"] < score["mean"] < score["high"] for score in about["scores"].values())
    assert about["scores"]["accuracy"]["baseline"] == pytest.approx(y.value_counts().max() / 60)
    assert about["confusion"] == np.mean([metrics.confusion_matrix(*pair) for pair in pairs], axis=0).tolist()


def test_regression_scores_equal_scikit_learns(flarerf, plants):
    assert "Mean absolute error" in flarerf.succeeds(f"{EVALUATE} -t height --importance -o out")
    about, predictions = written()
    assert list(predictions["observed"]) == list(plants["height"])
    peers = {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
    }
    for name, peer in peers.items():
        assert about["scores"][name]["mean"] == pytest.approx(
            peer(predictions["observed"], predictions["predicted"])
        )


def folds_of(labels):
    """For each label, the folds that its rows are in."""
    return written()[1]["fold"].groupby(np.asarray(labels)).nunique()


@pytest.mark.parametrize("name", ["AR", "noaa_ar", "Active Region", "HARPNUM", "patch id", "region"])
def test_regions_are_grouped_unless_that_is_refused(flarerf, plants, name):
    regions = 11000 + np.arange(60) // 4
    plants.assign(**{name: regions}).to_csv("plants.csv", index=False)
    assert f"grouped by {name} (15 groups)" in flarerf.succeeds(f"{EVALUATE} -t kind --columns height -o out")
    assert set(folds_of(regions)) == {1}
    assert "grouped" not in flarerf.succeeds(f"{EVALUATE} -t kind --no-group -o out")
    assert folds_of(regions).max() > 1


def test_patches_that_share_a_region_are_one_group_but_no_region_links_nothing(flarerf, plants):
    lists = ["11001,11002", "11002", "11003", "MISSING", "0", "0"]
    plants.assign(HARPNUM=np.arange(60) // 10, NOAA_ARS=np.repeat(lists, 10)).to_csv(
        "plants.csv", index=False
    )
    flarerf.succeeds(f"{EVALUATE} -t kind -o out")
    assert written()[0]["groups"] == 5
    assert set(folds_of(np.repeat(list("aabcde"), 10))) == {1}


def test_a_region_of_the_world_is_a_predictor_and_a_group_only_on_request(flarerf, plants):
    plants.rename(columns={"soil": "region"}).to_csv("plants.csv", index=False)
    assert json.loads(flarerf.succeeds(f"{EVALUATE} -t kind --json"))["grouped_by"] == []
    flarerf.succeeds(f"{EVALUATE} -t kind --group region -o out")
    assert set(folds_of(plants["soil"])) == {1}


def test_a_table_of_one_region_names_the_way_out(flarerf, plants):
    plants.assign(AR=11158).to_csv("plants.csv", index=False)
    assert "--no-group" in flarerf.refuses(f"{EVALUATE} -t kind")


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y%m%d", "%d/%m/%Y", "%Y.%m.%d_00:12:00_TAI"])
def test_a_chronological_split_trains_on_the_past_of_other_regions(flarerf, plants, spelling):
    days = pd.date_range("2014-11-22", periods=60)[::-1]  # the first 20 rows are in 2015
    plants.assign(day=days.strftime(spelling), AR=11000 + np.arange(60) // 8).to_csv(
        "plants.csv", index=False
    )
    flarerf.succeeds(f"{EVALUATE} -t kind --time day --test-from 2015 -o out")
    about, predictions = written()
    x, y = plants.drop(columns="kind"), plants["kind"]
    seed = fr.RRandom(1).sample(2**31 - 1, 1, replace=True)[0] + 1
    chances = fr.random_forest(x[24:], y[24:], ntree=9, seed=seed).predict_proba(x[:20])["tree"]
    assert list(predictions["proba_tree"]) == list(chances)
    trees = y == "tree"
    errors = [metrics.brier_score_loss(trees[:20], p) for p in (chances, [trees[24:].mean()] * 20)]
    assert about["scores"]["brier_skill"]["mean"] == pytest.approx(1 - errors[0] / errors[1])


def test_threads_change_nothing(flarerf, plants):
    assert len({flarerf.succeeds(f"{EVALUATE} -t kind --json --threads {count}") for count in (1, 3)}) == 1


@pytest.mark.parametrize("others", [["tree"], ["tree", "shrub"]])
def test_a_class_that_a_fold_lacks_is_still_scored(flarerf, plants, others):
    plants.assign(kind=["fern", *np.resize(others, 59)]).to_csv("plants.csv", index=False)
    about = json.loads(flarerf.succeeds(f"{EVALUATE} -t kind --json"))
    assert about["by_class"]["fern"]["recall"] == 0
    assert np.sum(about["confusion"]) == 60


def test_names_and_labels_stay_text_in_the_report(flarerf, plants):
    markup, mathematics = "<script>alert(1)</script>", "=$\\oops{$ 太\x1b[2J"
    plants = plants.assign(kind=np.where(plants["kind"] == "tree", markup, mathematics))
    plants.set_axis([mathematics, "<b>", "soil", markup], axis="columns").to_csv("plants.csv", index=False)
    assert "\x1b" not in flarerf.succeeds(f"{EVALUATE} -o out -t", markup)
    page = Path("out/report.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;alert(1)" in page and "&lt;b&gt;" in page
    images = [ElementTree.fromstring(base64.b64decode(text)) for text in re.findall('base64,([^"]*)', page)]
    assert len(images) == 5
    assert "=$\\oops{$ 太\\x1b[2J" in "".join(images[0].itertext())
    assert set(pd.read_csv("out/predictions.csv")["observed"]) == {markup, f"'{mathematics}"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--folds 1", "--folds must be"),
        ("--group nothing", "no column named 'nothing'"),
        ("--group soil --no-group", "cannot be used together"),
        ("--test-from 2015", "needs --time"),
        ("--time soil", "is not a date"),
        ("--time width --test-from May", "must be a number"),
        ("--time width --test-from 2", "no rows to test"),
        ("--repeats 0", "--repeats must be"),
        ("--repeats 999999", "over the limit"),
        ("--sampsize tree=25,shrub=25", "in the training rows of a fold"),
        ("-o plants.csv", "is not a folder"),
    ],
)
def test_a_bad_option_is_named(flarerf, plants, flags, message):
    assert message in flarerf.refuses(f"{EVALUATE} -t kind {flags}")


@pytest.mark.parametrize("spelling", ["11,{:03}", "11.{:03}", "11 {:03}", "11{:03},0", "AR 11{:03}"])
def test_regions_are_found_however_a_spreadsheet_shows_them(flarerf, plants, spelling):
    plants.assign(AR=[spelling.format(row // 4) for row in range(60)]).to_csv("plants.csv", index=False)
    about = json.loads(flarerf.succeeds(f"{EVALUATE} -t kind --json"))
    assert (about["groups"], about["left_out"]) == (15, {"AR": "identifier"})


@pytest.fixture
def flares(plants, tmp_path):
    flares = plants.assign(kind=pd.cut(plants["height"] + plants["width"] / 2, 5, labels=list("NBCMX")))
    flares.to_csv(tmp_path / "plants.csv", index=False)
    return flares


def test_at_least_scores_the_event_with_a_level_from_the_training_rows(flarerf, flares):
    assert "At least M:" in flarerf.succeeds(f"{EVALUATE} -t kind --at-least m --ntree 40 -o out")
    about, predictions = written()
    assert about["classes"] == list("NBCMX")
    x, y, stream = flares.drop(columns="kind"), flares["kind"], fr.RRandom(1)
    folds, events = fr.create_folds(y, 3, seed=stream), y >= "M"
    seeds = stream.sample(2**31 - 1, 3, replace=True) + 1
    for test, seed, level in zip(folds, seeds, about["at_least"]["alarm_levels"], strict=True):
        forest = fr.random_forest(x.drop(index=test), y.drop(index=test), ntree=40, seed=seed)
        out_of_bag, known = forest.votes[["M", "X"]].sum(axis=1).round(12), events.drop(index=test).to_numpy()
        false_rates, recalls, _ = metrics.roc_curve(known, out_of_bag)
        alarms = out_of_bag > level
        assert alarms[known].mean() - alarms[~known].mean() == pytest.approx(max(recalls - false_rates))
        probability = forest.predict_proba(x.iloc[test])[["M", "X"]].sum(axis=1).round(12)
        assert list(predictions["alarm"][test]) == list(probability > level)
    scores = {name: score["mean"] for name, score in about["at_least"]["scores"].items()}
    alarms = predictions["alarm"]
    assert scores["tss"] == pytest.approx(metrics.balanced_accuracy_score(events, alarms, adjusted=True))
    assert scores["false_alarm_ratio"] == pytest.approx(1 - metrics.precision_score(events, alarms))
    assert scores["roc_area"] == pytest.approx(metrics.roc_auc_score(events, predictions["proba_at_least_M"]))
    assert about["at_least"]["misses"] == sum(events & ~alarms)
    assert "At least M" in Path("out/report.html").read_text()


def test_at_least_needs_classes_in_a_known_order(flarerf, flares):
    assert "every row is at least N" in flarerf.refuses(f"{EVALUATE} -t kind --at-least N")
    assert "needs classes" in flarerf.refuses(f"{EVALUATE} -t height --at-least 1")
    assert "--ordered soil=" in flarerf.refuses(f"{EVALUATE} -t soil --at-least loam")
    flarerf.succeeds(f"{EVALUATE} -t soil --at-least loam --ordered soil=sand,loam,clay -o out")
    assert written()[0]["classes"] == ["sand", "loam", "clay"]


def test_intervals_from_sums_equal_those_from_resampled_rows(flarerf, plants):
    plants.assign(AR=11000 + np.arange(60) // 3).to_csv("plants.csv", index=False)
    flarerf.succeeds(f"{EVALUATE} -t height --resamples 50 -o out")
    about, predictions = written()
    observed, predicted = predictions[["observed", "predicted"]].to_numpy().T
    expected = bootstrap_interval(
        lambda rows: metrics.r2_score(observed[rows], predicted[rows]),
        np.arange(60) // 3,
        resamples=50,
        seed=1,
    )
    assert [about["scores"]["r2"][end] for end in ("low", "high")] == pytest.approx(expected)
