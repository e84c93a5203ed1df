"""The core has several routes to one result, chosen by size. Each must agree with a plainer one."""

from unittest.mock import patch

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import flarerf as fr


def outcome(x, y, **options):
    forest = fr.random_forest(x, y, ntree=2, **options)
    return forest.trees.nodes.tobytes(), forest.importances.impurity.tobytes(), forest.stream.state.tolist()


def awkward_table(random, rows):
    noise = random.normal(size=(rows, 5))
    x = np.column_stack(
        [noise[:, 0], noise[:, 1].round(1), np.exp(20 * noise[:, 2]), 1e9 + 1e-5 * noise[:, 3]]
    )
    return x, noise[:, 0] + noise[:, 1] + noise[:, 4]


@given(
    seed=st.integers(0, 10_000), rows=st.sampled_from([30, 300, 750]), classes=st.sampled_from([0, 2, 4, 7])
)
def test_sorting_at_each_node_equals_keeping_columns_sorted(seed, rows, classes):
    x, y = awkward_table(np.random.default_rng(seed), rows)
    y = (y.argsort().argsort() ** 1.3 * classes // rows**1.3).astype(str) if classes else y.round(seed % 3)
    presorted = outcome(x, y, seed=seed)
    with patch("flarerf.forest.plan._presorting_pays", return_value=False):
        assert outcome(x, y, seed=seed) == presorted


@settings(max_examples=30)
@given(
    seed=st.integers(0, 10_000),
    rows=st.sampled_from([500, 4000, 80_000]),
    classes=st.sampled_from([2, 4, 8]),
    weights=st.sampled_from([(1.0,), (1 + 2**-52, 1 - 2**-53, 1.0), (0.3, 1.7)]),
)
def test_screening_in_single_precision_equals_scoring_every_gap(seed, rows, classes, weights):
    """A tiny class weight turns screening off, and scaling all weights by a power of two rounds nothing."""
    x, y = awkward_table(np.random.default_rng(seed), rows)
    y = (y.argsort().argsort() * classes // rows).astype(str)
    outcomes = []
    for scale in (1, 2.0**-11):
        with patch("flarerf.forest.plan._class_weights", return_value=scale * np.resize(weights, classes)):
            outcomes.append(outcome(x, y, seed=seed, maxnodes=200)[::2])
    assert outcomes[0] == outcomes[1]


def walk(tree, rows):
    left, right, column, point = tree.to_numpy()[:, :4].T
    nodes = np.ones(len(rows), int)
    while left[nodes - 1].any():
        goes_left = rows[np.arange(len(rows)), column[nodes - 1].astype(int) - 1] <= point[nodes - 1]
        nodes = np.where(left[nodes - 1] == 0, nodes, np.where(goes_left, left[nodes - 1], right[nodes - 1]))
        nodes = nodes.astype(int)
    return nodes


@settings(max_examples=25)
@given(
    seed=st.integers(0, 1000),
    training_rows=st.sampled_from([5, 60, 400, 3000]),
    new_rows=st.sampled_from([1, 127, 256, 257, 1000]),
    regression=st.booleans(),
)
def test_every_batch_size_reaches_the_leaves_that_get_tree_describes(
    seed, training_rows, new_rows, regression
):
    random = np.random.default_rng(seed)
    x = 2.0 * random.integers(-30, 30, (training_rows, 3))
    y = random.normal(size=training_rows) if regression else np.arange(training_rows) % 2 == 0
    forest = fr.random_forest(x, y, ntree=12, seed=seed)
    new = random.integers(-70, 70, (new_rows, 3)).astype(float)  # many fall exactly on a threshold
    expected = np.column_stack([walk(forest.get_tree(k), new) for k in range(12)])
    np.testing.assert_array_equal(forest.predict_nodes(new), expected)


@settings(max_examples=10)
@given(seed=st.integers(0, 1000), regression=st.booleans())
def test_rows_in_groups_reach_the_leaves_of_lone_rows(seed, regression):
    random = np.random.default_rng(seed)
    x = pd.DataFrame({"close": 1 + 1e-9 * random.random(1500), "signed": random.normal(size=1500)})
    x["level"] = pd.Categorical(random.integers(0, 40, 1500))
    y = x["signed"] + random.normal(size=1500)
    forest = fr.random_forest(x, y if regression else y > 0, ntree=3, seed=seed)
    few_at_a_time = [forest.predict_nodes(x[start : start + 100]) for start in range(0, 1500, 100)]
    np.testing.assert_array_equal(forest.predict_nodes(x, threads=1), np.vstack(few_at_a_time))
