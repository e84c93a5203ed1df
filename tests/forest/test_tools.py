"""What the tools promise beyond R's recorded numbers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import flarerf as fr

STREAM = fr.RRandom(3)
X = pd.DataFrame(
    {
        "a": STREAM.runif(60),
        "$b_^$": STREAM.runif(60),
        "kind": np.array(list("pqr"))[STREAM.sample(3, 60, True)],
    }
)
Y = np.where(X["a"] + 0.3 * STREAM.runif(60) > 0.65, "high", "low")
FOREST = fr.random_forest(X, Y, ntree=30, importance=True, proximity=True, seed=1)
REGRESSION = fr.random_forest(X, X["a"], ntree=10, seed=1)


@pytest.mark.parametrize(("mtry", "used"), [(0, 1), (-2, 1), (0.4, 1), (np.inf, 3)])
def test_mtry_is_clamped_as_in_r(mtry, used):
    with pytest.warns(UserWarning, match="outside"):
        assert fr.random_forest(X, Y, ntree=1, mtry=mtry).mtry == used


@pytest.mark.parametrize(
    "option", [{"classwt": [1, 2]}, {"cutoff": [0.5, 0.5]}, {"strata": Y}, {"ytest": X["a"]}]
)
def test_options_that_r_ignores_change_nothing(option):
    with pytest.warns(UserWarning, match="ignored"):
        forest = fr.random_forest(X, X["a"], ntree=10, seed=1, **option)
    np.testing.assert_array_equal(forest.mse, REGRESSION.mse)


def test_columns_named_true_and_false_are_matched_by_name():
    x = pd.DataFrame({False: X["a"], True: 0.0})
    forest = fr.random_forest(x, Y, ntree=3, seed=1)
    assert forest.predict_votes(x.iloc[:, ::-1]).equals(forest.predict_votes(x))


@pytest.mark.parametrize("dtype", [">i2", ">f4", np.float16, np.longdouble])
def test_labels_may_be_numbers_of_any_width_and_byte_order(dtype):
    forest = fr.random_forest(X, (Y == "low").astype(dtype), task="classification", ntree=3, seed=1)
    np.testing.assert_array_equal(forest.votes, fr.random_forest(X, Y, ntree=3, seed=1).votes)


@given(st.lists(st.integers(1, 6), min_size=1, max_size=4))
def test_a_combined_forest_has_the_votes_of_its_parts(sizes):
    parts = [fr.random_forest(X[seed:], Y[seed:], ntree=size, seed=seed) for seed, size in enumerate(sizes)]
    assert fr.combine(*parts).predict_votes(X).equals(sum(part.predict_votes(X) for part in parts))


def test_tallies_of_other_rows_are_not_pooled_even_if_y_is_the_same(tmp_path):
    fr.combine(FOREST, fr.random_forest(X[::-1], Y, ntree=3)).save(tmp_path / "model")
    whole = fr.load(tmp_path / "model")
    assert (whole.ntree, whole.confusion, len(whole.votes)) == (33, None, 0)


def test_a_saved_forest_grows_and_corrects_as_the_original(tmp_path):
    forest = fr.random_forest(X, X["a"], ntree=9, corr_bias=True, seed=1)
    forest.save(tmp_path / "model")
    grown = fr.grow(fr.load(tmp_path / "model"), 4, X)
    assert grown.ntree == 13
    np.testing.assert_array_equal(grown.predict(X), fr.grow(forest, 4, X).predict(X))


def test_an_unsupervised_forest_grows():
    assert fr.grow(fr.random_forest(X, ntree=3, seed=1), 2, X).proximity.shape == (60, 60)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fr.combine([FOREST, FOREST]), r"combine\(\*forests\)"),
        (lambda: fr.combine(FOREST, REGRESSION), "classification and regression"),
        (lambda: fr.combine(FOREST, fr.random_forest(X[["a"]], Y, ntree=1)), "columns differ"),
        (lambda: fr.combine(FOREST, fr.random_forest(X, Y == "low", ntree=1)), "classes differ"),
        (lambda: fr.combine(FOREST, fr.random_forest(X.replace("p", "s"), Y, ntree=1)), "levels.*'kind'"),
        (lambda: fr.grow(FOREST, 2, X[::-1]), "x must be the same"),
        (lambda: fr.grow(fr.random_forest(X, Y, ntree=1, weights=X["a"]), 2, X), "weights must be the same"),
        (lambda: fr.margin(REGRESSION), "classification"),
        (lambda: fr.outlier(fr.random_forest(X, Y, ntree=1)), "proximity=True"),
        (lambda: fr.outlier(np.ones((2, 3))), "square"),
        (lambda: fr.class_center(X[:9], Y, FOREST), "9 rows"),
        (lambda: fr.partial_dependence(FOREST, X, "c"), "x_var must be one of"),
        (lambda: fr.partial_dependence(FOREST, X, "a", "mid"), "which_class must be one of"),
        (lambda: fr.rf_impute(X.assign(a=np.nan), Y), "'a' has no values"),
        (lambda: fr.na_roughfix(X.assign(a=np.inf)), "row 0, column 'a'"),
        (lambda: fr.tune_rf(X, Y, ntree=9), "ntree_try"),
        (lambda: fr.plot_error(fr.combine(FOREST, FOREST)), "no error curve"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(fr.InputError, match=message):
        call()


@pytest.mark.parametrize("fill", [fr.na_roughfix, lambda x: fr.rf_impute(x, Y, ntree=9, iter=2, seed=1)])
def test_filling_changes_only_the_gaps_and_not_the_input(fill):
    whole = X.assign(count=np.arange(60), level=pd.Categorical(X["kind"])).set_axis(np.arange(60) // 2)
    missing = np.zeros(whole.shape, bool)
    missing[[1, 2, 3], [0, 2, 4]] = True
    x = whole.mask(missing)
    filled = fill(x)
    assert filled.notna().all().all() and x.isna().sum().sum() == 3
    pd.testing.assert_frame_equal(filled.mask(missing), x)


def test_an_array_is_filled_as_an_array():
    assert fr.na_roughfix(np.array([[1.0], [np.nan], [2.0]])).tolist() == [[1], [1.5], [2]]


def test_a_prototype_has_the_commonest_level_of_a_factor():
    x = X.assign(kind=np.where(Y == "high", "p", "q"))
    assert fr.class_center(x, Y, FOREST)["kind"].to_dict() == {"high": "p", "low": "q"}


def test_mds_recovers_a_large_plane():
    points = fr.RRandom(1).runif(1200).reshape(-1, 2) * [0.6, 0.3]
    found = fr.mds(1 - np.linalg.norm(points[:, None] - points, axis=2)).to_numpy()
    centred = points - points.mean(axis=0)
    np.testing.assert_allclose(found @ found.T, centred @ centred.T, atol=1e-10)


def drawn(plot, *arguments, **options):
    ax = Figure(figsize=(3, 2), dpi=30).subplots()
    assert plot(*arguments, ax=ax, **options) is ax
    ax.figure.draw_without_rendering()
    return ax


def test_plots_show_the_forests_own_numbers():
    np.testing.assert_array_equal(drawn(fr.plot_error, FOREST).lines[2].get_ydata(), FOREST.err_rate["low"])
    np.testing.assert_array_equal(drawn(fr.plot_error, REGRESSION).lines[0].get_ydata(), REGRESSION.mse)
    ranked = FOREST.importance()["low"].sort_values(ascending=False)
    assert list(drawn(fr.plot_importance, FOREST, which_class="low").lines[0].get_xdata()) == list(ranked)
    margins = drawn(fr.plot_margin, FOREST).collections[0].get_offsets()[:, 1]
    assert list(margins) == sorted(fr.margin(FOREST)["high"])
    line = drawn(fr.plot_partial_dependence, FOREST, X, "$b_^$", n_pt=4).lines[0]
    assert list(line.get_ydata()) == list(fr.partial_dependence(FOREST, X, "$b_^$", n_pt=4))
    bars = drawn(fr.plot_partial_dependence, REGRESSION, X, "kind").patches
    assert [bar.get_height() for bar in bars] == list(fr.partial_dependence(REGRESSION, X, "kind"))
    points = drawn(fr.plot_mds, FOREST).collections[1].get_offsets()
    np.testing.assert_array_equal(points, fr.mds(FOREST)[Y == "low"])


def test_a_tiny_class_error_is_printed_in_scientific_notation():
    x = np.arange(40_000.0)[:, None] % 2
    x[0] = 1
    forest = fr.random_forest(x, np.resize(["a", "b"], len(x)), ntree=40, seed=1)
    assert str(forest).splitlines()[-2:] == ["a 19999     1       5e-05", "b     0 20000       0e+00"]
