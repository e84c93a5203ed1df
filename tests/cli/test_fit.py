import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import flarerf as fr
from flarerf.solar.parameters import NAMES
from flarerf.tables import write_table

FIT = "fit plants.csv --target kind --seed 1 --ntree 9 -o model.frf"
PREDICTORS = ["height", "width", "soil"]


def assert_saved(expected):
    saved = fr.load("model.frf")
    assert saved.trees.nodes.tobytes() == expected.trees.nodes.tobytes()
    assert saved.options == replace(expected.options, na_action="roughfix")


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--splits random", {"splits": "random"}),
        (
            "--mtry 2 --nodesize 3 --maxnodes 4 --no-replace",
            {"mtry": 2, "nodesize": 3, "maxnodes": 4, "replace": False},
        ),
        ("--sampsize Tree=7,shrub=9 --cutoff 0.6,0.4", {"sampsize": [9, 7], "cutoff": [0.6, 0.4]}),
        ("--classwt tree=3,shrub=1 --sampsize 20", {"classwt": [1, 3], "sampsize": 20}),
        ("--local-imp --proximity --keep-inbag", {"local_imp": True, "proximity": True, "keep_inbag": True}),
        ("--streams per-tree --threads 2 --importance", {"streams": "per-tree", "importance": True}),
    ],
)
def test_fit_saves_the_forest_that_python_grows(flarerf, plants, flags, options):
    flarerf.succeeds(f"{FIT} {flags}")
    assert_saved(fr.random_forest(plants[PREDICTORS], plants["kind"], ntree=9, seed=1, **options))


def test_weights_and_strata_come_from_columns_and_are_not_predictors(flarerf, plants):
    flarerf.succeeds(f"{FIT} --weights width --strata soil --sampsize clay=3,loam=4,sand=5")
    options = {"weights": plants["width"], "strata": plants["soil"], "sampsize": [3, 4, 5]}
    assert_saved(fr.random_forest(plants[["height"]], plants["kind"], ntree=9, seed=1, **options))


def test_json_holds_the_out_of_bag_scores_and_a_seed_that_repeats_the_fit(flarerf, plants):
    about = json.loads(flarerf.succeeds("fit plants.csv -t HEIGHT --ntree 30 -o model.frf --json"))
    forest = fr.random_forest(plants.drop(columns="height"), plants["height"], ntree=30, seed=about["seed"])
    assert about["out_of_bag"] == {"mse": forest.mse[-1], "rsq": forest.rsq[-1]}
    assert about["importance"] == forest.importance().to_dict()
    assert about["factors"] == {"soil": ["clay", "loam", "sand"], "kind": ["shrub", "tree"]}


@pytest.mark.parametrize(
    "save",
    [
        lambda table: table.to_csv("saved.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig"),
        lambda table: table.rename(columns=lambda name: f" {name.upper()} ").to_csv("saved.tsv", sep="\t"),
        lambda table: Path("saved.csv").write_text("My plants\n\n" + table.to_csv(index=False) + ",,,\n\n"),
        lambda table: table.set_axis(table.index.map(str)).to_csv("saved.csv", quoting=2),
        lambda table: table.to_parquet("saved.parquet"),
        lambda table: write_table(table, "saved.xlsx"),
    ],
    ids=["semicolons", "header case", "title", "row names", "parquet", "excel"],
)
def test_a_file_as_people_save_it_gives_the_same_forest(flarerf, plants, save):
    flarerf.succeeds(FIT)
    clean, answers = fr.load("model.frf"), flarerf.succeeds("predict model.frf plants.csv --proba")
    save(plants)
    (saved,) = map(str, Path().glob("saved.*"))
    assert flarerf.succeeds("predict model.frf --proba", saved) == answers
    flarerf.succeeds(FIT.replace("plants.csv", saved))
    assert_saved(clean)


SHUFFLED = fr.RRandom(1).sample(60)
DAYS = pd.Timestamp("2011-01-01") + pd.to_timedelta(SHUFFLED % 12, "D")


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("PlantId", SHUFFLED % 9, "identifier"),
        ("plant_id", [*range(59), "lost"], "identifier"),
        ("AR", [*(11000 + SHUFFLED[:59] % 9), "unknown"], "identifier"),
        ("HARPNUM", SHUFFLED % 9, "identifier"),
        ("subject", [f"S{n % 9}" for n in SHUFFLED], "identifier"),
        ("X", SHUFFLED + 1, "identifier"),
        ("dose", np.arange(60) ** 2, None),
        ("year", np.arange(1960, 2020), None),
        ("key", SHUFFLED % 12, None),
        ("ticket", [f"PC {n}" if n % 4 == 0 else 1000 + n for n in SHUFFLED], "mixed codes"),
        ("cabin", [f"C{n % 55}" for n in SHUFFLED], "more than 53 levels"),
        ("name", [f"plant {n}" for n in SHUFFLED], "identifier"),
        ("sown", DAYS, "date or time"),
        ("sown", DAYS.strftime("%d/%m/%Y"), "date or time"),
        ("sown", DAYS.strftime("%Y%m%d"), "date or time"),
        ("sown", DAYS.strftime("%d:%m"), "date or time"),
        ("day", 40544 + SHUFFLED % 12, "date or time"),
        ("Sowing date", 40544 + SHUFFLED % 12, "date or time"),
        ("notes", None, "empty"),
        ("NO", SHUFFLED / 7, None),
        ("region", ["north", "south"] * 30, None),
        ("acid", SHUFFLED % 9, None),
        ("heat_index", SHUFFLED % 9, None),
        ("potted", [True, False] * 30, None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_identifiers_and_dates_are_no_predictors_unasked(flarerf, plants, name, values, reason):
    plants.assign(**{name: values}).to_csv("plants.csv", index=False)
    about = json.loads(flarerf.succeeds(f"{FIT} --json"))
    assert about["left_out"] == ({name: reason} if reason else {})
    assert about["predictors"] == PREDICTORS + [name] * (not reason)
    assert list(about["factors"]) == ["soil"] + [name] * (name == "region")


@pytest.mark.parametrize(
    ("flags", "predictors"),
    [
        ("--columns soil,ID", ["soil", "id"]),
        ("--exclude height --exclude Soil", ["width"]),
        ("--include id,sown", [*PREDICTORS, "id", "sown (days since 1970)"]),
        ("--factor id", [*PREDICTORS, "id"]),
    ],
)
def test_columns_can_be_chosen(flarerf, plants, flags, predictors):
    plants.assign(id=SHUFFLED % 11, sown=DAYS).to_csv("plants.csv", index=False)
    about = json.loads(flarerf.succeeds(f"{FIT} --json {flags}"))
    assert about["predictors"] == predictors
    assert about["factors"].get("id") == (list(map(str, range(11))) if "factor" in flags else None)


def test_whole_numbers_need_a_task_even_when_a_missing_one_makes_them_floats(flarerf, plants):
    plants.assign(kind=[None, *np.resize([10, 2], 59)]).to_csv("plants.csv", index=False)
    assert "--task" in flarerf.refuses(f"{FIT} --drop-missing")
    about = json.loads(flarerf.succeeds(f"{FIT} --drop-missing --task classification --json"))
    assert (about["classes"], about["rows"], about["rows_dropped"]) == (["2.0", "10.0"], 59, 1)


def test_flareml_classes_are_read_by_their_letter(flarerf, outside_data):
    table = outside_data / "flaringar_original_data.csv"
    about = json.loads(flarerf.succeeds("fit -t flare_class --ntree 3 -o model.frf --json", table))
    assert (about["classes"], len(about["predictors"])) == (list("BCMX"), 13)
    assert about["left_out"] == {"Flare Date": "date or time", "AR": "identifier"}


def test_labels_that_only_look_like_goes_classes_stay_whole(flarerf, plants):
    plants.assign(kind=["B1", "B2", "C1"] * 20).to_csv("plants.csv", index=False)
    assert json.loads(flarerf.succeeds(f"{FIT} --json"))["classes"] == ["B1", "B2", "C1"]


def test_a_built_table_does_not_give_its_answer_away(flarerf, plants):
    built = pd.read_csv(Path(__file__).parents[1] / "solar/stored/daily_v1.csv")
    built.assign(USFLUX=np.arange(len(built)) + 0.5).to_csv("built.csv", index=False)
    about = json.loads(
        flarerf.succeeds("fit built.csv -t label --ntree 3 -o model.frf --json --drop-missing")
    )
    assert about["predictors"] == list(NAMES)


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("width", "wide", "line 6, column 'width': 'wide' is not a number"),
        ("width", "Inf", "line 6, column 'width': 'Inf' is infinite"),
        ("kind", "Tree", "both 'Tree' and 'tree'"),
        ("kind", "tree.", "both 'tree' and 'tree.'"),
        ("kind", "tRee", "both 'tRee' and 'tree'"),
    ],
)
def test_a_bad_cell_is_named(flarerf, plants, column, cell, message):
    plants = plants.astype(object)
    plants.loc[4, column] = cell
    plants.to_csv("plants.csv", index=False)
    assert message in flarerf.refuses(FIT)
    assert not Path("model.frf").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[:0], "no rows"),
        (lambda table: table[["kind"]].assign(id=1), "no predictors; left out were 'id'"),
        (lambda table: table.assign(kind="tree"), "at least two classes"),
        (lambda table: table.assign(kind=DAYS), "holds dates"),
        (lambda table: table.assign(kind=[f"k{n}" for n in SHUFFLED]), "60 labels in 60 rows"),
        (lambda table: table.rename(columns={"width": "height"}), "more than one column is named 'height'"),
    ],
)
def test_an_unusable_table_is_refused(flarerf, plants, change, message):
    change(plants).to_csv("plants.csv", index=False)
    assert message in flarerf.refuses(FIT)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target sort", "no column named 'sort'; the columns are 'height'"),
        ("--columns kind,soil", "cannot be a predictor too"),
        ("--task regression", "holds labels"),
        ("--ntree 0", "ntree must be"),
        ("--seed 99999999999", "seed must be"),
        ("--threads 0", "threads must be"),
        ("--sampsize tree=99,shrub=2", "class 'tree'"),
        ("--classwt tree=heavy", "--classwt takes numbers"),
        ("--cutoff oak=0.5,tree=0.5", "'oak'"),
        ("--weights soil", "must be numbers"),
        ("-o plants.csv", "will not be overwritten"),
        ("-o .", "is a folder"),
        ("-o plants.csv/model.frf", "is not a folder"),
    ],
)
def test_a_bad_option_is_named(flarerf, plants, flags, message):
    assert message in flarerf.refuses(f"{FIT} {flags}")


def test_a_table_can_come_through_a_pipe(flarerf, plants):
    os.mkfifo("pipe")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(Path("pipe").write_bytes, Path("plants.csv").read_bytes())
        assert "Rows: 60" in flarerf.succeeds(FIT.replace("plants.csv", "pipe"))


def test_the_real_command_prints_single_lines_and_no_traceback(plants, tmp_path):
    command = [sys.executable, "-c", "from flarerf.cli import main; main()", *FIT.split()]
    run = subprocess.run(
        [*command, "--mtry", "9", "--nodesize", "0"], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 1
    assert [line.split()[:2] for line in run.stderr.splitlines()] == [
        ["warning:", "mtry=9"],
        ["error:", "nodesize"],
    ]


def test_help_loads_no_heavy_library():
    check = "import sys, flarerf.cli; sys.exit(bool({'numpy', 'pandas', 'matplotlib'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
