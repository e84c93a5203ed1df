import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

import flarerf as fr


def extra_trees(x, y, **options):
    return fr.random_forest(x, y, splits="random", replace=False, sampsize=len(x), **{"seed": 1} | options)


def test_classification_is_as_accurate_as_scikit_learns():
    x, y = make_classification(3000, 12, n_informative=6, n_classes=3, random_state=0)
    ours = extra_trees(x[:1000], y[:1000], task="classification", ntree=100).predict(x[1000:])
    theirs = ExtraTreesClassifier(100, random_state=0).fit(x[:1000], y[:1000]).predict(x[1000:])
    assert np.mean(ours == y[1000:]) == pytest.approx(np.mean(theirs == y[1000:]), abs=0.015)


def test_regression_is_as_accurate_as_scikit_learns():
    x, y = make_friedman1(3000, 9, noise=1, random_state=0)
    ours = extra_trees(x[:1000], y[:1000], ntree=100).predict(x[1000:])
    peer = ExtraTreesRegressor(100, max_features=3, min_samples_split=6, random_state=0)
    theirs = peer.fit(x[:1000], y[:1000]).predict(x[1000:])
    assert np.mean((ours - y[1000:]) ** 2) == pytest.approx(np.mean((theirs - y[1000:]) ** 2), rel=0.05)


@given(seed=st.integers(0, 10_000), rows=st.integers(4, 300), regression=st.booleans())
def test_a_full_tree_gives_back_its_training_rows(seed, rows, regression):
    random = np.random.default_rng(seed)
    x = pd.DataFrame(
        {
            "distinct": random.permutation(rows) * random.choice([1e-320, 1, 1e305]),
            "tied": random.integers(3, size=rows),
            "constant": 1.0,
            "factor": pd.Categorical(random.integers(53, size=rows), categories=range(53)),
        }
    )
    y = np.arange(rows) % 5
    task = "regression" if regression else "classification"
    forest = extra_trees(x, y, task=task, ntree=1, mtry=1, nodesize=1, seed=seed)
    np.testing.assert_allclose(np.asarray(forest.predict(x), float), y, atol=1e-12)


def test_cuts_are_spread_evenly_over_the_range_of_a_column():
    forest = extra_trees(np.array([[10.0], [11.0], [20.0]]), ["a", "b", "b"], ntree=2000)
    cuts = forest.trees.nodes["value"][forest.trees.starts[:-1]]
    np.testing.assert_allclose(np.quantile(cuts, [0, 0.25, 0.5, 0.75, 1]), [10, 12.5, 15, 17.5, 20], atol=0.4)


def test_bagged_extra_trees_rank_the_useful_column_first():
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 4))
    forest = fr.random_forest(x, x[:, 2] > 0, splits="random", importance=True, ntree=50, seed=1)
    assert forest.importance()[["MeanDecreaseAccuracy", "MeanDecreaseGini"]].idxmax().tolist() == [2, 2]
    assert forest.err_rate["OOB"].iloc[-1] < 0.1
