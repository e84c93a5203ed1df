"""Large batches take other routes through the core than single rows do, and must reach the same leaves."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import flarerf as fr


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
