"""The harness finds differences that are there, and says where."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import flarerf as fr
from flarerf import _engine as engine
from flarerf.forest import growth, trees
from validation.answers import answers_of_flarerf
from validation.cases import case_of_kind
from validation.compare import first_difference
from validation.judge import DIFFERENT, EQUAL, judge, vector_path
from validation.r_process import answers_of_r

CASE = case_of_kind("paper_shaped", 0)


def test_a_threshold_that_is_one_bit_off_is_found_by_tree_and_node(monkeypatch):
    assert {verdict.result for verdict in judge(CASE).values()} == {EQUAL}
    honest = fr.random_forest

    def planted(*arguments, **options):
        forest = honest(*arguments, **options)
        values, node = forest.trees.nodes["value"], forest.trees.starts[3] + 1
        values[node] = np.nextafter(values[node], np.inf)
        return forest

    monkeypatch.setattr(fr, "random_forest", planted)
    for verdict in judge(CASE).values():
        assert verdict.result == DIFFERENT
        assert verdict.detail.startswith("tree 3 (R's getTree k = 4), node 2, split point: flarerf has")


def test_the_last_bit_of_every_answer_counts():
    ours, theirs = answers_of_flarerf(CASE), answers_of_r(CASE)
    assert {"stream", "importance", "out-of-bag votes", "out-of-bag err.rate"} <= ours.keys()
    for name in ours.keys() - {"trees", "printed"}:
        assert first_difference(ours | {name: np.nextafter(ours[name], np.inf)}, theirs).startswith(name)
        assert "only R" in first_difference({key: ours[key] for key in ours if key != name}, theirs)


def test_a_refusal_by_one_side_is_a_difference():
    verdicts = judge(replace(CASE, options={"ntree": 2.5}))
    assert {verdict.result for verdict in verdicts.values()} == {DIFFERENT}


@pytest.mark.parametrize("path", engine.AVAILABLE_PATHS)
def test_each_vector_path_is_really_used(path):
    with vector_path(path):
        assert growth.core is trees.core
        assert growth.core.__name__ == f"flarerf._forest_{path}".removesuffix("_portable")


def test_a_users_table_is_compared(tmp_path):
    table = CASE.x.assign(
        label=CASE.y.rename_categories(["groß", "klein", "大", "x y"]), weight=CASE.x["x1"] + 1
    )
    table.assign(site=np.resize(["north", "South", "east"], len(table))).to_csv(
        tmp_path / "mine.csv", index=False
    )
    command = [sys.executable, "-m", "validation", "table", tmp_path / "mine.csv", "--target", "label"]
    options = ["--seed", "9", "ntree=7", "weights=weight", "classwt=[1,2,3,4]", "importance=TRUE"]
    run = subprocess.run([*command, *options], capture_output=True, text=True)
    assert (run.returncode, "mine.csv: equal on portable" in run.stdout) == (0, True), run.stderr
    run = subprocess.run([*command, "ntrees=7"], capture_output=True, text=True)
    assert (run.returncode, "did you mean 'ntree'" in run.stderr) == (1, True)
