import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flarerf as fr

X = pd.DataFrame(np.random.default_rng(1).normal(size=(40, 4)), columns=list("abcd"))
Y = np.where(X["c"] > 0, "up", "down")


@given(st.lists(st.sampled_from("pqr"), min_size=1, max_size=80), st.integers(2, 12), st.integers(0, 99))
@pytest.mark.filterwarnings("ignore:only .* folds")
def test_folds_hold_every_row_once_and_spread_each_class_evenly(labels, k, seed):
    folds = fr.create_folds(labels, k, seed=seed)
    assert sorted(np.concatenate(folds)) == list(range(len(labels)))
    for label in set(labels):
        counts = [sum(labels[row] == label for row in fold) for fold in folds]
        assert max(counts) - min(counts) <= 1


def test_fewer_folds_than_asked_for_come_with_a_warning():
    with pytest.warns(UserWarning, match="of the 10 folds got rows"):
        assert len(fr.create_folds(list("abcdefghijklmnopq"), 10, seed=1)) < 10


@pytest.mark.parametrize("function", [fr.create_folds, lambda y: fr.rfcv(X, y), lambda y: fr.tune(X, y)])
def test_integer_y_needs_a_task(function):
    with pytest.raises(fr.InputError, match="task="):
        function(np.arange(40) % 2)


def test_rfcv_keeps_the_column_that_matters():
    result = fr.rfcv(X.set_axis(range(100, 140)), Y, ntree=30, recursive=True, seed=1)
    assert result.columns[1] == [["c"]] * 5
    assert result.error_cv[1] <= 0.05
    assert list(result.predicted.index) == list(range(100, 140))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"classwt": {"alone": 1, "down": 2, "up": 1}, "cutoff": [0.2, 0.4, 0.4]},
        {"sampsize": {"alone": 1, "down": 8, "up": 8}, "weights": np.arange(1, 41)},
        {"strata": ["one"] + ["p", "q", "q"] * 13, "sampsize": {"one": 1, "p": 6, "q": 9}},
    ],
)
def test_a_fold_that_lacks_a_class_still_scores_every_row(options):
    y = np.array(["alone", *Y[1:]])
    predicted = fr.rfcv(X, y, ntree=30, seed=1, **options).predicted[4]
    assert list(predicted.cat.categories) == ["alone", "down", "up"]
    assert predicted[0] != "alone"
    assert (predicted == y).mean() > 0.7
    assert 1 / 40 <= fr.tune(X, y, ntree=[30], seed=1, **options).best_performance < 0.3


@pytest.mark.parametrize("function", [fr.rfcv, fr.tune])
def test_labels_that_r_sorts_another_way_need_their_options_by_label(function):
    y = np.array(["Rare", *np.where(Y[1:] == "up", "control", "T2D")])
    with pytest.raises(fr.InputError, match="cannot go by position"):
        function(X, y, ntree=5, cutoff=[0.2, 0.2, 0.6], seed=1)
    result = function(X, y, ntree=300, cutoff={"control": 0.001, "T2D": 0.9, "Rare": 0.05}, seed=1)
    predicted = result.predicted[4] if function is fr.rfcv else result.best_model.predicted
    assert (predicted == "control").mean() > 0.8


def test_each_fold_can_fill_its_missing_values():
    x = X.assign(a=X["a"].where(X["a"] < 1))
    assert fr.rfcv(x, Y, ntree=30, na_action="roughfix", seed=1).error_cv[4] < 0.3
    assert fr.tune(x, Y, ntree=[30], na_action="roughfix", seed=1).best_performance < 0.3


def test_a_fold_left_with_one_class_predicts_it():
    y = ["rare"] + ["common"] * 39
    assert fr.rfcv(X, y, ntree=5, seed=1).predicted.loc[0].tolist() == ["common"] * 3
    assert fr.tune(X, y, ntree=[5], seed=1).best_performance >= 1 / 40


def test_a_level_that_only_the_test_fold_holds_is_no_error():
    x = X.assign(text=["once"] + ["p", "q", "r"] * 13)
    assert fr.tune(x, Y, ntree=[30], seed=1).best_performance < 0.3


def test_ranges_searches_options_whose_values_are_lists():
    result = fr.tune(X, Y, ranges={"cutoff": [[0.999, 0.001], [0.5, 0.5]]}, ntree=30, seed=1)
    assert result.best_parameters == {"cutoff": [0.5, 0.5]}
    assert result.best_model.options.cutoff == (0.5, 0.5)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (fr.rfcv, {"mtry": 3}, "function of the number of columns"),
        (fr.rfcv, {"cv_fold": 1}, "cv_fold"),
        (fr.rfcv, {"step": 1}, "step must be"),
        (fr.rfcv, {"scale": "step"}, "negative whole number"),
        (fr.rfcv, {"xtest": X}, "xtest cannot be given"),
        (fr.rfcv, {"weights": [1, 2]}, "40 values"),
        (fr.tune, {"ntrees": [5]}, "did you mean 'ntree'"),
        (fr.tune, {"mtry": []}, "no values to try for mtry"),
        (fr.tune, {"na_action": "omit"}, "drop those rows first"),
        (fr.tune, {"subset": range(9)}, "subset cannot be given"),
        (fr.tune, {"cross": 41}, "cross"),
        (fr.tune, {"sampsize": [10, 15]}, "ranges="),
    ],
)
def test_bad_options_are_named(function, options, message):
    with pytest.raises(fr.InputError, match=message):
        function(X, Y, **options)


def test_one_class_is_an_error_not_a_perfect_score():
    with pytest.raises(fr.InputError, match="at least two classes"):
        fr.tune(X, ["same"] * 40, ntree=[5])


@pytest.mark.parametrize("y", [Y, X["c"] + X["a"]], ids=["classes", "numbers"])
@pytest.mark.parametrize("seed", range(3))
def test_the_representative_tree_is_closest_to_the_others(y, seed):
    forest = fr.random_forest(X, y, ntree=25, mtry=1, seed=seed)
    answers = forest.predict_all(X)
    a, b = answers[:, :, None], answers[:, None, :]
    distances = ((a - b) ** 2 if forest.classes is None else a != b).sum(axis=(0, 2))
    assert fr.representative_tree(forest, X) == distances.argmin()
