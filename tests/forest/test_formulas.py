"""The recorded answers are from validation/record_formulas.R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flarerf as fr
from flarerf.forest.formula_tables import formula_response, model_matrix, read_formula
from flarerf.forest.model import FOREST_FILE
from flarerf.forest.records.container import write_parts
from flarerf.forest.records.fields import to_parts

FOLDER = Path(__file__).parents[1] / "recorded" / "formulas"
DATA = pd.read_csv(FOLDER / "rows.csv").set_axis([f"row {number}" for number in range(40)])


def numbers(text):
    return np.array([np.nan if word == "NA" else float.fromhex(word) for word in text.split()])


@pytest.mark.filterwarnings("ignore:the response")
@pytest.mark.parametrize(
    "case", list(pd.read_csv(FOLDER / "answers.csv").itertuples()), ids=lambda case: case.formula
)
def test_the_forest_and_the_model_matrix_equal_rs(case):
    data = fr.read_csv(FOLDER / "rows.csv", strings_as_factors=case.as_factors)
    rows = range(37, 1, -1)
    forest = fr.random_forest(case.formula, data=data, subset=rows, na_action=case.na_action, ntree=5, seed=1)
    assert "|".join(forest.schema.names) == case.columns
    assert (data.index.get_indexer(forest.predicted.index) + 1).tolist() == list(map(int, case.rows.split()))
    np.testing.assert_array_equal(forest.importance().iloc[:, 0], numbers(case.importance))
    if case.na_action == "omit":  # R does not fill new data
        predicted = forest.predict(data[:20])
        predicted = (
            predicted if forest.classes is None else (predicted.cat.codes + 1).where(predicted.notna())
        )
        np.testing.assert_array_equal(predicted, numbers(case.predicted))
    matrix = model_matrix(read_formula(case.formula, data, na_action="omit"))
    assert "|".join(matrix.schema.names) == case.matrix_columns
    np.testing.assert_array_equal(matrix.cells[:2].ravel(), numbers(case.matrix_rows))


def test_results_keep_the_rows_labels_also_in_a_file(tmp_path):
    fr.random_forest("g ~ log(a.1) + m", DATA, na_action="omit", local_imp=True, ntree=9).save(
        tmp_path / "model"
    )
    forest, complete = fr.load(tmp_path / "model"), DATA.dropna().index
    for labels in (forest.predicted.index, forest.votes.index, forest.local_importance.columns):
        assert labels.equals(complete)
    assert forest.predict(DATA[["m", "a.1"]]).dropna().index.equals(complete)
    assert forest.classes.tolist() == ["control", "T2D"]
    assert fr.grow(forest, 3, DATA).predicted.index.equals(complete)


def test_text_is_treated_as_in_r_whoever_read_the_file():
    plain, from_r = (
        fr.random_forest("y ~ t + g + b", data, seed=1) for data in (DATA, fr.read_csv(FOLDER / "rows.csv"))
    )
    assert plain.trees.nodes.tobytes() == from_r.trees.nodes.tobytes()


def test_a_text_column_of_read_csv_is_coded_by_the_rows_at_hand():
    data = fr.read_csv(FOLDER / "rows.csv")
    data = data[data["t"] != "u"]
    forest = fr.random_forest(data[["t", "b"]], data["g"], ntree=1)
    assert (forest.schema.factors[0].levels.tolist(), forest.schema.level_counts) == (["A", "V", "w"], None)
    assert forest.classes.tolist() == ["control", "T2D"]


@given(st.sets(st.integers(0, 39), min_size=8).map(sorted))
def test_positions_masks_and_labels_pick_the_same_rows(rows):
    mask = DATA.index.isin(DATA.index[rows])
    for subset in (rows, np.array(rows, float), mask, pd.Series(mask, DATA.index), DATA.index[rows]):
        assert read_formula("y ~ b", DATA, subset).rows.tolist() == rows


def test_a_forest_on_a_model_matrix_predicts_from_the_raw_table():
    frame = read_formula("y ~ t * b + l", DATA)
    matrix = model_matrix(frame).take_columns([5, 0, 4])
    forest = fr.random_forest(matrix, formula_response(frame), ntree=5)
    np.testing.assert_array_equal(forest.predict(DATA), forest.predict(matrix))


def test_a_formula_may_list_thousands_of_columns():
    data = pd.DataFrame(fr.RRandom(1).runif(8 * 3000).reshape(8, -1)).add_prefix("V")
    assert len(fr.random_forest("V0 ~ " + " + ".join(data.columns[1:]), data, ntree=1).schema.names) == 2999


def test_rf_impute_takes_a_formula():
    filled = fr.rf_impute("y ~ m + b", DATA, ntree=20, iter=1, seed=1)
    expected = fr.rf_impute(DATA[["m", "b"]], DATA["y"], ntree=20, iter=1, seed=1)
    assert filled.equals(pd.concat([DATA["y"], expected], axis="columns"))


def test_a_response_of_few_numbers_gets_rs_warning():
    with pytest.warns(UserWarning, match=r"as.factor\(k\)"):
        assert fr.random_forest("k ~ b", DATA, ntree=1).task == "regression"
    assert fr.random_forest("k ~ b", DATA, task="classification", ntree=1).task == "classification"


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ a1", {}, "did you mean 'a.1'"),
        ("y ~ . - id", {}, "names 'id'"),
        ("y ~ b +", {}, "cannot be read at its end"),
        ("y ~ b m", {}, "cannot be read at 'm'"),
        ("y ~ .", {}, "missing value in row 2, column 'm'"),
        ("y ~ b - b", {}, "no predictors"),
        ("y ~ y + b", {}, "cannot be a predictor too"),
        ("y ~ b > 0", {}, r"write I\(b > 0\)"),
        ("y ~ scale(b)", {}, "cannot use 'scale'"),
        ("y ~ log(t)", {}, "'t' does not hold numbers"),
        ("y ~ log(k)", {}, r"-inf .* column 'log\(k\)'"),
        ("y ~ sqrt(b, 2)", {}, "cannot be computed"),
        ("y ~ " + "(" * 2000 + "b" + ")" * 2000, {}, "nested too deeply"),
        ("y ~ b", {"subset": [-1, 2]}, "pass a mask"),
        ("y ~ b", {"subset": [True]}, "1 values, but data has 40"),
        ("y ~ b", {"subset": DATA["b"] > 9}, "no rows"),
        ("y ~ b", {"data": None}, "needs data"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_formula_is_named(formula, options, message):
    with pytest.raises(fr.InputError, match=message):
        fr.random_forest(formula, **{"data": DATA, **options})


def test_a_model_file_cannot_name_a_function_outside_the_list(tmp_path):
    description, *arrays = to_parts(fr.random_forest("y ~ log(a.1)", DATA, ntree=1))
    assert json.loads(bytes(description))["formula"] == "y ~ log(a.1)"
    with (tmp_path / "model").open("wb") as file:
        write_parts(file, [memoryview(bytes(description).replace(b"log", b"eval")), *arrays], FOREST_FILE)
    with pytest.raises(fr.InputError, match="cannot use 'eval'"):
        fr.load(tmp_path / "model")
