"""Models as R users save them. The files are from validation/record_r_models.R."""

import lzma
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import flarerf as fr
from flarerf.forest.columns import codes_of_unsaved_levels
from flarerf.forest.io.opening import open_model

pytestmark = pytest.mark.filterwarnings("ignore:R did not save the levels")
FOLDER = Path(__file__).parents[1] / "recorded" / "r_models"
ROWS = pd.read_csv(FOLDER / "rows.csv")
PREDICTIONS = pyarrow.csv.read_csv(FOLDER / "predictions.csv").to_pandas()  # pyarrow reads numbers exactly


@pytest.mark.parametrize("name", PREDICTIONS)
def test_predictions_equal_rs_also_after_saving_as_a_model_file(name, tmp_path):
    forest = open_model(FOLDER / f"{name}.rds")
    forest.save(tmp_path / "model")
    for model in (forest, open_model(tmp_path / "model")):
        assert list(model.predict(ROWS[list(model.schema.inputs)])) == PREDICTIONS[name].tolist()


@pytest.mark.parametrize("file", ["zstd.rds", "workspace.RData", "ascii.RData"])
def test_every_way_of_saving_is_read(file):
    assert list(open_model(FOLDER / file).predict(ROWS)) == PREDICTIONS["caret_text"].tolist()


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("yeo_johnson.rds", "preProcess 'YeoJohnson'"),
        ("poly.rds", r"poly\(dose, 2\)"),
        ("sum_contrasts.rds", "'site' has contrasts contr.sum"),
        ("two_models.RData", "one of 'model', 'other'"),
        ("with_scaler.RData", "'scaler', a preProcess"),
    ],
)
def test_what_is_not_applied_is_refused_by_name(file, message):
    with pytest.raises(fr.InputError, match=message):
        fr.read_rds(FOLDER / file)


def test_a_name_picks_a_model():
    assert fr.read_rds(FOLDER / "two_models.RData", name="other").task == "regression"
    assert fr.read_rds(FOLDER / "with_scaler.RData", name="model").task == "classification"
    with pytest.raises(fr.InputError, match="no model named 'fit', only 'model', 'other'"):
        fr.read_rds(FOLDER / "two_models.RData", name="fit")


@pytest.mark.parametrize("name", ["caret_text", "caret_xy", "caret_interactions"])
def test_carets_models_know_their_levels_so_one_row_is_enough(name):
    forest = fr.read_rds(FOLDER / f"{name}.rds")
    assert [forest.predict(ROWS[at : at + 1])[0] for at in range(9)] == PREDICTIONS[name][:9].tolist()
    with pytest.raises(fr.InputError, match="level 'Mars' in row 0, column 'site'"):
        forest.predict(ROWS.assign(site="Mars"))


@pytest.mark.parametrize("name", ["text_formula", "text_xy"])
def test_rows_that_lack_an_unsaved_level_are_not_coded_wrongly(name):
    forest, rows = fr.read_rds(FOLDER / f"{name}.rds"), ROWS[ROWS["site"] != "east"]
    with pytest.raises(fr.InputError, match=r"'site'.*tell 4 levels apart.*has 3"):
        forest.predict(rows)
    site = pd.Categorical(rows["site"], ["east", "north", "South", "West end"], ordered=True)
    assert list(forest.predict(rows.assign(site=site))) == PREDICTIONS[name][rows.index].tolist()


def test_a_new_level_that_moves_the_codes_is_refused_but_a_rare_last_one_is_not():
    column = pd.Series(["north", "south"] * 99 + ["west"], name="site")
    with pytest.warns(UserWarning, match="just these: 'north', 'south', 'west'"):
        assert codes_of_unsaved_levels(column, 2, True, "x").tolist() == [1, 2] * 99 + [3]
    with pytest.raises(fr.InputError, match="tell 2 levels apart, but x has 3"):
        codes_of_unsaved_levels(column.replace("west", "east"), 2, True, "x")


def test_a_workspace_with_the_training_table_supplies_the_levels():
    forest = fr.read_rds(FOLDER / "with_data.RData")
    assert forest.predict(ROWS[:2]).tolist() == np.loadtxt(FOLDER / "with_data.txt")[:2].tolist()


def test_a_stray_word_does_not_make_a_column_of_numbers_text():
    visits = ROWS["visits"].astype(str).mask(ROWS.index == 3, "?")
    with pytest.raises(fr.InputError, match="'visits', where a number is needed"):
        fr.read_rds(FOLDER / "rfe.rds").predict(ROWS.assign(visits=visits))


@pytest.mark.parametrize("name", ["terms", "caret_ordered"])
def test_a_row_with_a_missing_predictor_has_no_answer(name):
    predicted = fr.read_rds(FOLDER / f"{name}.rds").predict(
        ROWS.assign(dose=ROWS["dose"].mask(ROWS.index == 2))
    )
    np.testing.assert_array_equal(predicted, PREDICTIONS[name].mask(ROWS.index == 2))


def test_rs_bias_correction_and_test_proximity_are_given_soundly():
    forest = fr.read_rds(FOLDER / "corrected.rds")
    np.testing.assert_allclose(forest.predict(ROWS[:9]), forest.test.predicted, rtol=1e-14)
    shares = forest.predict_proximity(pd.concat([ROWS[:9], ROWS]))[:9]
    np.testing.assert_array_equal(forest.test.proximity, shares)


def test_a_published_caret_model_gives_rs_votes(outside_data):
    table = pd.read_csv(outside_data / "user-files" / "attrition.csv")
    forest = fr.read_rds(outside_data / "user-files" / "attrition.rds")
    assert "JobRoleHuman Resources" in forest.schema.names
    # In R: sum(round(500 * predict(model, table, type = "prob")$Yes))
    assert forest.predict_votes(table)["Yes"].sum() == 274892


UNPACKED = lzma.decompress((FOLDER / "caret_scaled.rds").read_bytes())


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=200)
@given(st.randoms(use_true_random=True))
def test_a_damaged_caret_model_is_refused_or_usable(tmp_path_factory, random):
    content, path = bytearray(UNPACKED), tmp_path_factory.getbasetemp() / "damaged_caret.rds"
    content[random.randrange(len(content))] = random.choice([0, 1, 2, 127, 254, 255])
    path.write_bytes(content)
    with suppress(fr.InputError):
        assert len(fr.read_rds(path).predict(ROWS)) == len(ROWS)
