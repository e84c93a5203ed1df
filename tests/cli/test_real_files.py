"""Ordinary files work with only the target, and every row gets an answer."""

import io
import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import flarerf as fr

FIT = "fit plants.csv -t kind --seed 1 --ntree 9 -o model.frf"
PREDICT = "predict model.frf new.csv"


def printed(output):
    return pd.read_csv(io.StringIO(output), dtype=str, keep_default_na=False)


def predictions(flarerf, text, flags=""):
    Path("new.csv").write_text(text)
    return printed(flarerf.succeeds(f"{PREDICT} {flags}"))


@pytest.fixture
def gappy(plants, tmp_path):
    plants.loc[::5, "height"] = plants.loc[3::7, "soil"] = plants.loc[[1, 2], "kind"] = None
    plants.to_csv(tmp_path / "plants.csv", index=False)
    return plants.dropna(subset="kind")


def test_fit_fills_as_roughfix_and_says_so(flarerf, gappy):
    output = flarerf.succeeds(FIT)
    assert "Rows: 58, after leaving out 2 without kind" in output
    assert f"Filled: height (12 missing, with {gappy['height'].median():g}), soil (9 missing" in output
    expected = fr.random_forest(fr.na_roughfix(gappy.drop(columns="kind")), gappy["kind"], ntree=9, seed=1)
    assert fr.load("model.frf").trees.nodes.tobytes() == expected.trees.nodes.tobytes()
    assert json.loads(flarerf.succeeds(f"{FIT} --drop-missing --json"))["rows"] == len(gappy.dropna())


def test_evaluate_fills_each_fold_from_its_training_rows(flarerf, gappy):
    flarerf.succeeds("evaluate plants.csv -t kind --seed 1 --ntree 9 --folds 3 -o out")
    written = pd.read_csv("out/predictions.csv", float_precision="round_trip")
    x, y, stream = gappy.drop(columns="kind"), gappy["kind"], fr.RRandom(1)
    folds = fr.create_folds(y, 3, seed=stream)
    for test, seed in zip(folds, stream.sample(2**31 - 1, 3, replace=True) + 1, strict=True):
        train = x.drop(index=x.index[test])
        fills = {"height": train["height"].median(), "soil": train["soil"].mode()[0]}
        forest = fr.random_forest(train.fillna(fills), y[train.index], ntree=9, seed=seed)
        assert list(written["proba_tree"][test]) == list(
            forest.predict_proba(x.iloc[test].fillna(fills))["tree"]
        )


def test_predict_fills_and_marks_missing_values_and_unseen_levels(flarerf, gappy):
    flarerf.succeeds(FIT)
    height, soil = gappy["height"].median(), gappy["soil"].mode()[0]
    rows = f"height,width,soil\n{height},0.5,{soil}\n?,0.5,{soil.upper()}\n{height},0.5,peat\n,0.5,NA\n"
    answers = predictions(flarerf, rows, "--proba")
    assert list(answers["filled"]) == ["", "height", "soil", "height, soil"]
    assert answers["proba_tree"].nunique() == 1
    assert "3 of 4 rows" in flarerf.stderr and "soil (1 missing and 1 unseen" in flarerf.stderr


def test_a_rows_answer_is_its_own_unless_rs_ties_are_asked_for(flarerf, plants):
    flarerf.succeeds(f"{FIT} --ntree 2")
    forest = fr.load("model.frf")
    tied = plants[forest.predict_proba(plants)["tree"] == 0.5].iloc[[0] * 30]
    assert set(predictions(flarerf, tied.to_csv())["predicted"]) == {"shrub"}
    as_r = predictions(flarerf, tied.to_csv(), "--r-ties")["predicted"]
    assert list(as_r) == list(forest.predict(tied)) and as_r.nunique() == 2


def test_an_empty_row_is_named_or_keeps_its_place(flarerf, plants):
    flarerf.succeeds(FIT)
    rows = "height,width,soil\n0.9,0.5,clay\n,,\n0.1,0.5,sand\n,,\n"
    assert list(predictions(flarerf, rows, "--drop-missing")["predicted"]) == ["tree", "NA", "shrub"]
    assert list(predictions(flarerf, rows)["predicted"]) == ["tree", "shrub"]
    assert "skipped 1 empty row: line 3" in flarerf.stderr


def test_the_model_remembers_the_codes_for_missing(flarerf, plants):
    plants.assign(width=plants["width"].mask(plants.index < 5, -200)).to_csv("plants.csv", index=False)
    assert json.loads(flarerf.succeeds(f"{FIT} --missing -200 --json"))["filled"] == {"width": 5}
    assert list(predictions(flarerf, "height,width,soil\n0.9,-200,clay\n0.9,-2000,clay\n")["filled"]) == [
        "width",
        "",
    ]


@pytest.mark.parametrize("labels", [["3.1", "3.10"], ["01", "02"], ["FALSE", "TRUE"], ["0.0", "1.0"]])
def test_labels_come_back_as_typed(flarerf, plants, labels):
    plants.assign(kind=np.where(plants["height"] > 0.5, *labels[::-1])).to_csv("plants.csv", index=False)
    flarerf.succeeds(f"{FIT} --task classification")
    assert list(predictions(flarerf, "height,width,soil\n0,0.5,clay\n1,0.5,clay\n")["predicted"]) == labels


def test_na_is_a_level_under_factor_and_an_identifier_under_keep(flarerf, plants):
    plants.replace({"clay": "NA"}).to_csv("plants.csv", index=False)
    assert json.loads(flarerf.succeeds(f"{FIT} --factor soil --json"))["factors"]["soil"] == [
        "NA",
        "loam",
        "sand",
    ]
    answers = predictions(flarerf, "id,height,width,soil\nNA,0.9,0.5,NA\n,0.9,0.5,NA\n", "--keep id")
    assert answers.to_dict("list") == {"id": ["NA", ""], "predicted": ["tree", "tree"]}


def test_ordered_levels_split_in_the_order_given(flarerf, plants):
    flarerf.succeeds(f"{FIT} --ordered soil=sand,clay,loam")
    x = plants.drop(columns="kind").astype({"soil": pd.CategoricalDtype(["sand", "clay", "loam"], True)})
    expected = fr.random_forest(x, plants["kind"], ntree=9, seed=1)
    assert fr.load("model.frf").trees.nodes.tobytes() == expected.trees.nodes.tobytes()
    assert "does not list 'loam'" in flarerf.refuses(f"{FIT} --ordered soil=sand,clay")


def test_na_is_an_ordered_level_only_if_it_is_listed(flarerf, plants):
    plants.replace({"clay": "NA"}).to_csv("plants.csv", index=False)
    assert "Filled: soil" in flarerf.succeeds(f"{FIT} --ordered soil=sand,loam")
    assert "soil (3 levels)" in flarerf.succeeds(f"{FIT} --ordered soil=NA,sand,loam")


def test_numbers_with_one_unit_are_numbers_and_another_unit_is_refused(flarerf, plants):
    plants.assign(height=plants["height"].map("{:.2f} m".format)).to_csv("plants.csv", index=False)
    assert json.loads(flarerf.succeeds(f"{FIT} --json"))["predictors"][0] == "height (in m)"
    rows = "height,width,soil\n0.95 m,0.5,sand\n0.05,0.5,sand\n"
    assert list(predictions(flarerf, rows)["predicted"]) == ["tree", "shrub"]
    Path("new.csv").write_text(rows.replace(" m", " ft"))
    assert "'0.95 ft' is not a number" in flarerf.refuses(PREDICT)


def test_one_row_of_words_is_data_if_the_model_was_fitted_without_a_header(flarerf, plants):
    plants[["soil", "kind"]].to_csv("plants.csv", index=False, header=False)
    flarerf.succeeds(FIT.replace("kind", "V2"))
    assert len(predictions(flarerf, "clay,tree\n")) == 1


def test_all_problems_come_at_once_with_advice_that_works(flarerf, plants):
    plants = plants.astype(object).assign(kind=[0, 1] * 30)
    plants["soil"] = ["A", "a", "b"] * 20
    plants.loc[4, ["height", "width"]] = ["not known", "inf"]
    plants.to_csv("plants.csv", index=False)
    message = flarerf.refuses(FIT)
    assert "has 4 problems" in message
    advice = ["--missing='not known'", "--missing=inf", "--factor soil", "--task classification"]
    assert all(flag in message for flag in advice)
    flarerf.succeeds(FIT, *shlex.split(" ".join(advice)))


@pytest.mark.parametrize(
    "leak", [lambda kind: kind.map({"tree": 1, "shrub": 0}), lambda kind: kind + ["a", "b", "c"] * 20]
)
def test_a_column_that_determines_the_target_is_named_before_the_scores(flarerf, plants, leak):
    plants.assign(giveaway=leak(plants["kind"])).to_csv("plants.csv", index=False)
    output = flarerf.succeeds("evaluate plants.csv -t kind --ntree 9")
    assert output.index("giveaway alone determines the target") < output.index("Accuracy")
    assert "determines" not in flarerf.succeeds(f"{FIT} --exclude giveaway")


def test_values_by_position_are_refused_where_r_sorts_the_labels_differently(flarerf, plants):
    plants.replace({"shrub": "control", "tree": "T2D"}).to_csv("plants.csv", index=False)
    assert "name each label" in flarerf.refuses(f"{FIT} --cutoff 0.7,0.3")
    flarerf.succeeds(f"{FIT} --cutoff control=0.7,T2D=0.3")


@pytest.mark.parametrize("command", [FIT, "evaluate plants.csv -t kind", "predict absent.frf plants.csv"])
def test_a_read_only_folder_is_named_before_the_work(flarerf, command):
    Path("locked").mkdir(0o555)
    message = flarerf.refuses(f"{command} -o locked/out.xlsx")
    assert message.startswith("error: locked/out.xlsx") and message.endswith("folder is read-only")


def test_whole_numbers_that_are_too_many_for_classes_need_no_task(flarerf, plants):
    plants.assign(kind=(plants["height"] * 1e6).astype(int)).to_csv("plants.csv", index=False)
    assert "for regression" in flarerf.succeeds(FIT)


def test_an_absent_file_and_the_version(flarerf):
    assert flarerf.refuses(FIT) == "error: plants.csv: No such file or directory"
    assert flarerf.succeeds("--version").startswith("flarerf 0.")


@pytest.mark.parametrize(
    ("name", "flags", "predictors"),
    [
        ("adult.data", "-t V15", 14),
        ("horse-colic.csv", "-t V24 --task classification", 27),
        ("housing.data", "-t V14", 13),
        ("seoul_bikes.csv", "-t Temperature(°C)", 12),
        ("air_quality.csv", "-t T --missing -200", 12),
        ("attrition.csv", "-t Attrition", 8),
    ],
)
def test_public_files_as_their_owners_saved_them(flarerf, outside_data, name, flags, predictors):
    path = outside_data / "user-files" / name
    about = json.loads(flarerf.succeeds(f"fit {flags} --ntree 3 -o model.frf --json", path))
    assert len(about["predictors"]) == predictors
    answers = json.loads(flarerf.succeeds("predict model.frf --json", path))
    assert len(answers) == about["rows"] + about["rows_dropped"]
    assert all(answer["predicted"] is not None for answer in answers)


def test_predict_remembers_the_decimal_mark_and_the_encoding(flarerf):
    rows = [
        f"{size}.000;0,5;{town};{'big' if size > 5 else 'small'}" for size in range(1, 10) for town in "ЖЯ"
    ]
    Path("plants.csv").write_text("\n".join(["mass;share;town;kind", *rows * 3]), "cp1251")
    flarerf.succeeds(f"{FIT} --decimal comma --encoding cp1251 --mtry 3")
    for encoding in ("cp1251", "utf-8"):
        Path("new.csv").write_text("mass;share;town\n9.000;1;Ж\n1.000;1;Я\n", encoding)
        assert flarerf.succeeds(PREDICT).split() == ["predicted", "big", "small"]
    assert predictions(flarerf, "mass,share,town\n9000,0.5,Ж\n9.000,1,Ж\n")["predicted"].tolist() == [
        "big",
        "small",
    ]
    Path("new.csv").write_text("mass;share;town\n9.000;0.5;Ж\n")
    assert "--decimal" in flarerf.refuses(PREDICT)


def test_predict_remembers_a_decimal_mark_that_the_training_cells_proved(flarerf, plants):
    plants.to_csv("plants.csv", index=False, sep=";", decimal=",")
    flarerf.succeeds(FIT)
    new = predictions(flarerf, "height;width;soil\n1,000;1;sand\n")
    assert new["predicted"].tolist() == ["tree"]


def test_columns_without_names_keep_their_places_when_the_target_is_absent(flarerf, plants):
    table = plants[["kind", "height", "width", "soil"]].assign(code=range(60))
    table.to_csv("plants.csv", index=False, header=False)
    flarerf.succeeds(FIT.replace("kind", "V1"))
    expected = predictions(flarerf, table.to_csv(index=False, header=False))
    for absent in (["kind"], ["kind", "code"]):
        assert predictions(flarerf, table.drop(columns=absent).to_csv(index=False, header=False)).equals(
            expected
        )
    table.to_csv("new.csv", header=False)
    assert "had 5 of them, not 6" in flarerf.refuses(PREDICT)
    named = table.set_axis(["V1", "V2", "V3", "V4", "V5"], axis="columns").drop(columns="V5")
    assert predictions(flarerf, named.to_csv(index=False)).equals(expected)


def test_a_predictors_words_are_one_level_in_any_letter_case(flarerf, plants):
    clean = json.loads(flarerf.succeeds(f"{FIT} --json"))
    plants.loc[:5, "soil"] = plants["soil"][:6].str.upper()
    plants.to_csv("plants.csv", index=False)
    assert json.loads(flarerf.succeeds(f"{FIT} --json")) == clean
    assert "'CLAY' as 'clay'" in flarerf.stderr


def test_labels_may_differ_in_case_where_that_is_no_slip(flarerf, plants):
    plants.assign(kind=["hid", "hId", "had"] * 20).to_csv("plants.csv", index=False)
    assert json.loads(flarerf.succeeds(f"{FIT} --json"))["classes"] == ["hId", "had", "hid"]


def test_one_number_spelled_in_two_ways_is_not_two_classes(flarerf, plants):
    plants.assign(kind=["1", "0", "1.0"] * 20).to_csv("plants.csv", index=False)
    assert "both '1' and '1.0'" in flarerf.refuses(f"{FIT} --task classification")


def test_prices_need_no_task_but_many_class_codes_do(flarerf, plants):
    table = pd.concat([plants] * 3).assign(kind=np.arange(180) % 60)
    table.to_csv("plants.csv", index=False)
    assert "--task" in flarerf.refuses(FIT)
    table.assign(kind=table["kind"] * 500).to_csv("plants.csv", index=False)
    assert json.loads(flarerf.succeeds(f"{FIT} --json"))["task"] == "regression"


def test_columns_that_only_partly_share_a_unit_stop_nothing(flarerf, plants):
    mileage = [f"{at}.5 {'kmpl' if at % 10 else 'km/kg'}" for at in range(60)]
    plants.assign(mileage=mileage, flat=["1 BHK", "2 BHK", "Studio"] * 20).to_csv("plants.csv", index=False)
    about = json.loads(flarerf.succeeds(f"{FIT} --json"))
    assert (list(about["left_out"]), list(about["factors"])) == (["mileage"], ["soil", "flat"])


def test_an_employee_number_is_no_predictor(flarerf, plants):
    plants.assign(EmployeeNumber=range(100, 220, 2)).to_csv("plants.csv", index=False)
    assert json.loads(flarerf.succeeds(f"{FIT} --json"))["left_out"] == {"EmployeeNumber": "identifier"}
