"""Each place where flarerf differs from R on purpose. docs/parity.md lists them."""

import numpy as np
import pandas as pd
import pytest

import flarerf as fr

STREAM = fr.RRandom(3)
X = pd.DataFrame(STREAM.runif(240).reshape(60, 4), columns=list("abcd"))
Y = np.where(X["d"] + 0.3 * STREAM.runif(60) > 0.65, "high", "low")


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.ones((10, 1)), {}, "constant"),
        (np.arange(10.0)[:, None], {"maxnodes": 1}, "maxnodes"),
    ],
)
def test_what_would_hang_r_is_an_error(x, options, message):
    with pytest.raises(fr.InputError, match=message):
        fr.random_forest(x, ["p", "q"] * 5, **options)


def test_recursive_rfcv_keeps_the_top_ranked_columns():
    found = fr.rfcv(X, Y, cv_fold=3, scale="step", step=-1, recursive=True, ntree=50, seed=1)
    assert found.columns[1] == [["d"]] * 3


@pytest.mark.parametrize("y", [["p", "q"] * 10, [0.0, 1.0] * 10], ids=["classification", "regression"])
@pytest.mark.parametrize("pair", [(1e308, 1.7e308), (-1.7e308, -1e308)])
def test_a_threshold_separates_values_whose_midpoint_overflows(pair, y):
    x = np.array(pair * 10)[:, None]
    forest = fr.random_forest(x, y, ntree=5, seed=1)
    assert pair[0] <= forest.get_tree(0)["split point"][1] < pair[1]
    assert list(forest.predict(x)) == y


def test_a_row_in_an_empty_leaf_gets_the_parents_heaviest_class():
    # Both levels hold the same mix. With this seed, R leaves the left daughter without a class.
    x = pd.DataFrame({"kind": pd.Categorical([0] * 4 + [1] * 16, range(12))})
    options = {"replace": False, "sampsize": 20, "nodesize": 20, "classwt": [7, 3]}
    forest = fr.random_forest(x, list("pppq") * 5, ntree=1, seed=110609850, **options)
    unseen = pd.DataFrame({"kind": [5]})
    assert (forest.predict_nodes(x) == 3).all() and forest.predict_nodes(unseen) == 2
    assert forest.predict(unseen)[0] == "p"


def test_text_keeps_its_training_levels():
    x = pd.DataFrame({"kind": list("pqr") * 10})
    forest = fr.random_forest(x, list("ABA") * 10, ntree=9, seed=1)
    assert forest.predict(pd.DataFrame({"kind": ["q"]}))[0] == forest.predict(x)[1] == "B"
    with pytest.raises(fr.InputError, match="level 's'"):
        forest.predict(pd.DataFrame({"kind": ["s"]}))


@pytest.mark.parametrize("name", ["ntree", "nodesize", "maxnodes", "sampsize", "n_perm"])
@pytest.mark.parametrize("value", [2.5, 0, -1])
def test_a_count_must_be_whole_and_positive(name, value):
    with pytest.raises(fr.InputError, match=f"{name} must be a whole number"):
        fr.random_forest(X, Y, **{name: value})


def test_predicting_twice_settles_ties_alike():
    forest, new = fr.random_forest(X, Y, ntree=2, seed=1), fr.RRandom(2).runif(2000).reshape(-1, 4)
    assert (forest.predict_votes(new)["high"] == 1).sum() > 20
    assert list(forest.predict(new)) == list(forest.predict(new)) != list(forest.predict(new, seed=5))


@pytest.mark.parametrize("norm_votes", [True, False])
def test_combining_pools_the_tallies(norm_votes):
    options = {
        "xtest": X[:9],
        "ytest": Y[:9],
        "cutoff": [0.2, 0.8],
        "norm_votes": norm_votes,
        "proximity": True,
    }
    parts = [fr.random_forest(X, Y, ntree=ntree, seed=ntree, **options) for ntree in (2, 3)]
    whole = fr.combine(*parts)
    counts = sum(part.out_of_bag.vote_counts for part in parts)
    answered = counts.any(axis=1)
    expected = counts[answered] / (counts[answered].sum(axis=1, keepdims=True) if norm_votes else 1)
    np.testing.assert_array_equal(whole.votes[answered], expected)
    assert 0 < (~answered).sum() == pd.isna(whole.predicted).sum()
    assert (whole.predicted[4 * counts[:, 0] > counts[:, 1]] == "high").all()
    assert whole.confusion[["high", "low"]].sum().sum() == answered.sum()
    np.testing.assert_array_equal(whole.test.vote_counts, whole.predict_votes(X[:9]))
    np.testing.assert_allclose(whole.test.proximity[:, :9], whole.predict_proximity(X[:9]))


def test_combined_regression_answers_every_row_that_any_forest_did():
    parts = [fr.random_forest(X, X["d"], ntree=2, seed=seed) for seed in (1, 2)]
    whole = fr.combine(*parts)
    np.testing.assert_array_equal(whole.oob_times, parts[0].oob_times + parts[1].oob_times)
    np.testing.assert_array_equal(np.isnan(whole.predicted), whole.oob_times == 0)
