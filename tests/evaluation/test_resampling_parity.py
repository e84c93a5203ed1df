"""Folds, rfcv and tune against the answers that validation/record_resampling.R recorded from R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import flarerf as fr

FOLDER = Path(__file__).parents[1] / "recorded"
RECORDED = json.loads((FOLDER / "resampling.json").read_text())
# The tables of that R differ from today's, as its sample() does.
OLD = json.loads((FOLDER / "resampling_4.6-12.json").read_text())
RECORDED["rfcv"] += [
    case | {"options": case["options"] | {"version": "4.6-12"}, "old": True} for case in OLD["rfcv"]
]


def doubles(texts):
    return [None if text == "NA" else float.fromhex(text) for text in texts]


def column(recorded):
    if recorded["levels"] is None:
        return np.array(doubles(recorded["values"]))
    return pd.Categorical(recorded["values"], recorded["levels"])


def source(case):
    return OLD if "old" in case else RECORDED


def table(case):
    return pd.DataFrame({name: column(cells) for name, cells in source(case)["tables"][case["x"]].items()})


def response(case):
    return column(source(case)["responses"][case["y"]])


def answers(case, texts):
    return doubles(texts) if case["y"] == "numbers" else [None if text == "NA" else text for text in texts]


def cases(name):
    return pytest.mark.parametrize("case", RECORDED[name], ids=lambda case: f"{case['y']}-{case['seed']}")


@pytest.fixture
def stream(case):
    return fr.RRandom(case["seed"], sample_kind=case["sample_kind"])


def assert_stream_is_where_r_left_it(stream, case):
    assert stream.runif(1)[0] == float.fromhex(case["next_draw"])


@cases("folds")
@pytest.mark.filterwarnings("ignore:only .* folds")
def test_folds_are_carets(case, stream):
    folds = fr.create_folds(response(case), k=case["k"], collation="C", seed=stream)
    assert [fold.tolist() for fold in folds] == case["folds"]
    assert_stream_is_where_r_left_it(stream, case)


@cases("repeated_folds")
def test_repeated_folds_are_carets(case, stream):
    folds = fr.create_multi_folds(response(case), k=case["k"], times=case["times"], seed=stream)
    assert [fold.tolist() for fold in folds] == case["train"]
    assert_stream_is_where_r_left_it(stream, case)


@cases("rfcv")
def test_rfcv_is_rs(case, stream):
    options = {name.replace(".", "_"): value for name, value in case["options"].items()}
    result = fr.rfcv(table(case), response(case), seed=stream, **options)
    assert result.n_var == case["n_var"]
    for count, predicted in zip(result.n_var, case["predicted"], strict=True):
        assert result.predicted[count].tolist() == answers(case, predicted)
    assert result.error_cv.tolist() == doubles(case["error_cv"])
    assert_stream_is_where_r_left_it(stream, case)


@cases("tune")
def test_tune_is_e1071s(case, stream):
    data = {"x": table(case), "y": response(case)}
    if "formula" in case:
        data = {"x": case["formula"], "data": data["x"].assign(y=data["y"])}
    result = fr.tune(**data, seed=stream, **case["options"])
    assert result.performances["error"].tolist() == doubles(case["error"])
    assert result.performances["dispersion"].tolist() == doubles(case["dispersion"])
    assert result.best_parameters == case["best_parameters"]
    predicted = [None if pd.isna(value) else value for value in result.best_model.predicted]
    assert predicted == answers(case, case["predicted"])
    assert_stream_is_where_r_left_it(stream, case)
