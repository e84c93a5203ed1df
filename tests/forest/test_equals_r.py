"""Every number equals the one that validation/record_forests.R recorded from R."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import flarerf as fr
from flarerf._engine import AVAILABLE_PATHS

RECORDED = Path(os.environ.get("FLARERF_RECORDED", Path(__file__).parents[1] / "recorded"))
OPTION_NAMES = {"localImp": "local_imp", "keep.inbag": "keep_inbag", "nPerm": "n_perm"}


def recorded(name):
    with gzip.open(RECORDED / name, "rt") as lines:
        return [json.loads(line) for line in lines][1:]


def assert_same(ours, theirs, what):
    if isinstance(ours, pd.Categorical):
        ours = np.where(ours.codes < 0, np.nan, ours.codes + 1)
    np.testing.assert_array_equal(np.asarray(ours, dtype=float).ravel("F"), np.array(theirs, float), what)


def as_column(values, levels, ordered=False):
    if not levels:
        return np.array(values, dtype=float)
    return pd.Categorical(values, categories=range(1, levels + 1), ordered=ordered)


def arguments_of(case):
    x = pd.DataFrame(
        {name: as_column(c["values"], *c["levels"], c["ordered"]) for name, c in case["x"].items()}
    )
    y = as_column(case["y"], *case["classes"]) if "y" in case else None
    (rows,) = case["rows"]
    arguments = {"x": x[:rows], "y": None if y is None else y[:rows]}
    if case["with_test"]:
        arguments |= {"xtest": x[rows:], "ytest": y[rows:]}
    for name, value in case["options"].items():
        arguments[OPTION_NAMES.get(name, name)] = value[0] if np.shape(value) == (1,) else value
    return x, arguments


@pytest.mark.parametrize("case", recorded("forests.jsonl.gz"), ids=lambda case: f"seed {case['seed'][0]}")
def test_forest_equals_r(case):
    x, arguments = arguments_of(case)
    stream = fr.RRandom(*case["seed"])
    forest = fr.random_forest(**arguments, seed=stream)

    for k, tree in enumerate(case["trees"]):
        assert_same(forest.get_tree(k), tree, f"tree {k}")
    for part in ("out_of_bag", "test"):
        for name, value in (case.get(part) or {}).items():
            assert_same(getattr(getattr(forest, part), name.replace(".", "_")), value, f"{part} {name}")
    assert_same(forest.importance(), case["importance"], "importance")
    assert_same(forest.importance(scale=False), case["unscaled"], "unscaled importance")
    for name in ("inbag", "importance_sd", "local_importance"):
        if name in case:
            assert_same(getattr(forest, name), case[name], name)
    if "predictions" in case:
        assert_same(forest.predict(x), case["predictions"], "predictions")
    assert_same(stream.state[[0, 1, 2, 3, -1]], case["state"], "the stream afterwards")


@pytest.mark.parametrize(
    "case", recorded("streams.jsonl.gz"), ids=lambda case: f"{case['kind']} {case['seed']}"
)
def test_stream_equals_r(case):
    stream = fr.RRandom(*case["seed"], sample_kind=case["kind"])
    assert_same(stream.runif(5), case["runif"], "runif")
    assert_same(stream.sample(20) + 1, case["shuffle"], "shuffle")
    assert_same(stream.sample(1000, 4) + 1, case["few"], "few")
    assert_same(stream.sample(1) + 1, case["one"], "one")
    assert_same(stream.sample(3, 700, replace=True) + 1, case["repeats"], "repeats")
    assert_same(stream.sample(2**31 - 1, 5, replace=True) + 1, case["wide"], "wide")
    assert_same(stream.sample(20_000_000, 3000)[-10:] + 1, case["huge"], "huge")
    assert_same(stream.state, case["state"], "state")


@pytest.mark.parametrize("path", [path for path in AVAILABLE_PATHS if path != fr.VECTOR_PATH])
def test_the_other_vector_paths_equal_r_too(path):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        f"{__file__}::test_forest_equals_r",
    ]
    run = subprocess.run(command, env=os.environ | {"FLARERF_SIMD": path}, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
