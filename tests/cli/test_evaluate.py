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
    assert len(images) == 4
    assert "=$\\oops{$ 太\\x1b[2J" in "".join(images[0].itertext())
    assert set(pd.read_csv("out/predictions.csv")["observed"]) == {markup, f"'{mathematics}"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--folds 1", "--folds must be"),
        ("--repeats 0", "--repeats must be"),
        ("--repeats 999999", "over the limit"),
        ("--sampsize tree=25,shrub=25", "in the training rows of a fold"),
        ("-o plants.csv", "is not a folder"),
    ],
)
def test_a_bad_option_is_named(flarerf, plants, flags, message):
    assert message in flarerf.refuses(f"{EVALUATE} -t kind {flags}")
