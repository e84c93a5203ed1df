"""The harness finds differences that are there, and says where."""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

import flarerf as fr
from flarerf import _engine as engine
from flarerf.forest import growth, trees
from flarerf.forest.counters import counting
from validation import examples
from validation.answers import answers_of_flarerf
from validation.case import OLD_VERSION
from validation.cases import CASES_IN_CI, case_of_kind, numbered_case
from validation.compare import first_difference
from validation.judge import DIFFERENT, EQUAL, UNDEFINED, judge, vector_path
from validation.r_process import answers_of_r, ask, old_rscript

CASE = case_of_kind("paper_shaped", 0)


def results_of(case):
    return {verdict.result for verdict in judge(case).values()}


def test_a_threshold_that_is_one_bit_off_is_found_by_tree_and_node(monkeypatch):
    assert results_of(CASE) == {EQUAL}
    honest = fr.random_forest

    def planted(*arguments, **options):
        forest = honest(*arguments, **options)
        nodes, at = forest.trees.nodes.copy(), forest.trees.starts[3] + 1
        nodes["value"][at] = np.nextafter(nodes["value"][at], np.inf)
        return replace(forest, trees=replace(forest.trees, nodes=nodes))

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
    assert results_of(replace(CASE, options={"ntree": 2.5})) == {DIFFERENT}


@pytest.mark.parametrize("path", engine.AVAILABLE_PATHS)
def test_each_vector_path_is_really_used(path):
    with vector_path(path):
        assert growth.core is trees.core
        assert growth.core.__name__ == f"flarerf._forest_{path}".removesuffix("_portable")


def test_a_refusal_counts_as_undefined_only_if_r_really_gives_no_answer(monkeypatch):
    endless = replace(CASE, options={"ntree": 1, "maxnodes": 1}, seconds=1)
    assert all("R did not finish in 1 s" in verdict.detail for verdict in judge(endless).values())
    assert results_of(endless) == {UNDEFINED}

    def refuse(*arguments, **options):
        raise fr.InputError("no column splits any bag")

    monkeypatch.setattr(fr, "random_forest", refuse)
    assert results_of(CASE) == {DIFFERENT}


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_numbered_cases_reach_every_route_of_the_search():
    searches = set(engine.core.ROUTE_NAMES) - {"per row", "blocked", "partitioned", "packed"}
    only_for_classes = {"across exactly", "two values", "buckets", "many classes", "wide counts"}
    missing = {(route, "regression") for route in searches - only_for_classes}
    missing |= {(route, "inexact weights") for route in searches}
    missing |= {(route, "unit weights") for route in searches}
    for case in map(numbered_case, range(CASES_IN_CI)):
        if case.job == "random_forest":
            with counting() as counters, suppress(fr.InputError):
                fr.random_forest(case.x, case.y, **case.options, seed=case.seed)
            missing -= {(route, case.weighting()) for route in counters.routes_taken}
        if not missing:
            break
    assert not missing


def test_the_old_version_is_compared_with_the_old_r():
    old = replace(CASE, options=CASE.options | {"version": OLD_VERSION}, sample_kind="rounding")
    assert ask("versions", rscript=old_rscript()) == {"R": ["3.3.2"], "randomForest": [OLD_VERSION]}
    assert first_difference(answers_of_flarerf(replace(old, options=CASE.options)), answers_of_r(old))
    assert results_of(old) == {EQUAL}


@pytest.mark.parametrize("name", examples.NAMES)
def test_r_still_prints_what_was_recorded(name):
    assert examples.printed_by_r(name) == examples.recorded_path(name).read_text()


def test_r_reads_a_users_table_itself_and_sorts_by_its_own_locale(tmp_path):
    table = CASE.x.assign(
        label=CASE.y.rename_categories(["groß", "Klein", "大", "x y"]), weight=CASE.x["x1"] + 1
    )
    table["my site"] = np.resize(["north", "South", "east"], len(table))
    table.to_csv(tmp_path / "mine.csv", index=False)

    def compare(*options):
        command = [sys.executable, "-m", "validation", "table", tmp_path / "mine.csv", "--target", "label"]
        environment = os.environ | {"LC_ALL": "C.UTF-8", "R_ICU_LOCALE": "en_US"}
        return subprocess.run([*command, *options], capture_output=True, text=True, env=environment)

    run = compare("--seed", "9", "ntree=7", "weights=weight", "classwt=[1,2,3,4]", "importance=TRUE")
    assert (run.returncode, "mine.csv: equal on portable" in run.stdout) == (0, True), run.stdout + run.stderr
    run = compare("ntree=7", "--collation", "C")
    assert (run.returncode, "line 1: flarerf has 'Klein', R has 'groß'" in run.stdout) == (1, True)
    run = compare("ntrees=7")
    assert (run.returncode, "did you mean 'ntree'" in run.stderr) == (1, True)
