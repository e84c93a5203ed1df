import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import flarerf as fr
from flarerf.tables import read_table

PREDICT = "predict model.frf new.csv"


@pytest.fixture
def forest(plants, tmp_path):
    forest = fr.random_forest(plants.drop(columns="kind"), plants["kind"], ntree=9, seed=1)
    forest.save(tmp_path / "model.frf")
    return forest


def rows(output):
    return list(csv.DictReader(io.StringIO(output)))


def answers(output):
    return [row["predicted"] for row in rows(output)]


def test_answers_equal_pythons_whatever_the_other_columns_hold(flarerf, plants, forest):
    plants.iloc[:, ::-1].assign(note=[*range(59), "odd"]).to_csv("new.csv", index=False)
    printed = pd.DataFrame(json.loads(flarerf.succeeds(f"{PREDICT} --proba --json")))
    assert list(printed) == ["predicted", "proba_shrub", "proba_tree"]
    assert list(printed["predicted"]) == answers(flarerf.succeeds(PREDICT)) == list(forest.predict(plants))
    np.testing.assert_array_equal(printed.iloc[:, 1:], forest.predict_proba(plants))


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx", "out.parquet"])
def test_numbers_keep_every_bit(flarerf, plants, out):
    forest = fr.random_forest(plants[["width", "soil"]], plants["height"], ntree=9, seed=1)
    forest.save("model.frf")
    flarerf.succeeds("predict model.frf plants.csv -o", out)
    np.testing.assert_array_equal(read_table(out)["predicted"], forest.predict(plants))


def test_kept_columns_are_copied_as_typed(flarerf, forest):
    Path("new.csv").write_text("Id,height,width,soil\n007,0.90,0.5,clay\n")
    assert flarerf.succeeds(f"{PREDICT} --keep id") == "Id,predicted\n007,tree\n"
    assert flarerf.succeeds(f"{PREDICT} --keep-all").splitlines()[1] == "007,0.90,0.5,clay,tree"


def test_a_row_with_a_missing_value_keeps_its_place(flarerf, forest):
    Path("new.csv").write_text("height,width,soil\n0.9,0.5,clay\nNA,0.5,clay\n0.9,0.5,\n0.1,0.5,sand\n")
    assert answers(flarerf.succeeds(PREDICT)) == ["tree", "NA", "NA", "shrub"]
    assert "no answer for 2 of 4 rows" in flarerf.stderr
    assert "line 3, column 'height' has no value" in flarerf.stderr
    assert answers(flarerf.succeeds(f"{PREDICT} --drop-missing")) == ["tree", "NA", "NA", "shrub"]
    printed = json.loads(flarerf.succeeds(f"{PREDICT} --drop-missing --json --proba"))
    assert printed[1] == {"predicted": None, "proba_shrub": None, "proba_tree": None}


def test_a_table_without_rows_gets_only_a_header(flarerf, forest):
    Path("new.csv").write_text("height,width,soil\n")
    assert flarerf.succeeds(PREDICT) == "predicted\n"


@pytest.mark.parametrize(
    ("values", "flags"),
    [
        (["01", "1"], "--factor cue"),
        (["TRUE", "FALSE"], ""),
        (["2011-02-15", "2012-02-15"], "--columns cue"),
    ],
)
def test_one_row_is_read_as_its_column_was_in_training(flarerf, values, flags):
    pd.DataFrame({"cue": values * 10, "kind": ["a", "b"] * 10}).to_csv("old.csv", index=False)
    flarerf.succeeds(f"fit old.csv -t kind --ntree 9 --seed 1 -o model.frf {flags}")
    for value, kind in zip(values, "ab", strict=True):
        Path("new.csv").write_text(f"cue,other\n{value},x\n")
        assert answers(flarerf.succeeds(PREDICT)) == [kind]


def test_a_forest_from_an_array_takes_columns_in_order(flarerf, plants):
    x = plants[["height", "width"]]
    forest = fr.random_forest(x.to_numpy(), plants["kind"], ntree=9, seed=1)
    forest.save("model.frf")
    x.to_csv("new.csv", index=False)
    assert answers(flarerf.succeeds(PREDICT)) == list(forest.predict(x))
    assert "4 columns, but the forest has 2" in flarerf.refuses("predict model.frf plants.csv")


def test_a_forest_from_r_gives_rs_votes(flarerf):
    folder = Path(__file__).parents[1] / "recorded" / "rds"
    printed = rows(flarerf.succeeds("predict --proba", folder / "xy.rds", folder / "rows.csv"))
    assert [float(row["proba_sí"]) for row in printed] == list(pd.read_csv(folder / "votes.csv")["xy"] / 6)


R_MODELS = Path(__file__).parents[1] / "recorded" / "r_models"
R_ANSWERS = read_table(R_MODELS / "predictions.csv")


@pytest.mark.parametrize(
    ("file", "name"),
    [
        *((f"{name}.rds", name) for name in R_ANSWERS),
        ("zstd.rds", "caret_text"),
        ("workspace.RData", "caret_text"),
    ],
)
def test_models_as_r_users_save_them_give_rs_predictions(flarerf, file, name):
    flarerf.succeeds("predict -o out.csv", R_MODELS / file, R_MODELS / "rows.csv")
    assert list(read_table("out.csv")["predicted"]) == list(R_ANSWERS[name])


def test_levels_that_r_did_not_save_can_be_listed(flarerf):
    read_table(R_MODELS / "rows.csv")[:1].to_csv("new.csv", index=False)
    command = ("predict --model-name other", R_MODELS / "two_models.RData", "new.csv")
    assert "--ordered site=" in flarerf.refuses(*command)
    levels = ["--ordered", "site=east,north,South,West end", "--ordered", "stage=I,II,III,IV,V"]
    assert float(*answers(flarerf.succeeds(*command, *levels))) == R_ANSWERS["text_xy"][0]


def test_rs_names_and_levels_are_found_in_the_file_that_r_read(flarerf):
    x = pd.DataFrame({"X2nd.site....": [" near", ""] * 9})
    fr.random_forest(x, ["a", "b"] * 9, ntree=9, seed=1).save("model.frf")
    Path("new.csv").write_text("id,2nd site (%)\n1, near\n2,\n")
    assert answers(flarerf.succeeds(PREDICT)) == ["a", "b"]


def test_labels_do_not_become_formulas(flarerf, plants):
    fr.random_forest(plants[["height"]], np.where(plants["height"] > 0.5, "=1+1", "@x"), ntree=3).save(
        "model.frf"
    )
    assert set(answers(flarerf.succeeds("predict model.frf plants.csv"))) == {"'=1+1", "'@x"}


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("height,soil\n0.5,clay\n", "", "no column named 'width'"),
        ("height,width,soil\n0.5,0.5,peat\n", "", "line 2, column 'soil': 'peat' is an unseen level"),
        ("height,width,soil\n0.5,wide,clay\n", "", "line 2, column 'width': 'wide' is not a number"),
        ("height,width,soil\n0.5,2011-02-15,clay\n", "", "line 2, column 'width'"),
        ("height,width,soil,predicted\n0.5,0.5,clay,x\n", "--keep-all", "'predicted' cannot be kept"),
        ("height,width,soil\n0.5,0.5,clay\n", "-o model.frf", "will not be overwritten"),
        ("height,width,soil\n0.5,0.5,clay\n", "-o out.json", "--json > FILE"),
    ],
)
def test_bad_input_is_named(flarerf, forest, text, flags, message):
    Path("new.csv").write_text(text)
    assert message in flarerf.refuses(f"{PREDICT} {flags}")


def test_swapped_or_absent_files_are_named(flarerf, forest):
    assert "plants.csv cannot be loaded: it is not a flarerf model" in flarerf.refuses(
        "predict plants.csv model.frf"
    )
    assert "new.csv" in flarerf.refuses(PREDICT)


def test_labels_are_printed_in_any_locale(flarerf, plants, monkeypatch):
    plants.replace("tree", "été").to_csv("new.csv", index=False)
    flarerf.succeeds("fit new.csv -t kind --ntree 9 -o model.frf")
    monkeypatch.setattr("sys.stdout", stdout := io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    flarerf.succeeds(PREDICT)
    assert "été" in stdout.buffer.getvalue().decode()
