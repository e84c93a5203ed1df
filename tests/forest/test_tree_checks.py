from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flarerf as fr
from flarerf.forest.io.tree_checks import check_trees

STREAM = fr.RRandom(1)
X = pd.DataFrame({"size": STREAM.runif(40), "kind": np.array(list("pqrs"))[STREAM.sample(4, 40, True)]})
FOREST = fr.random_forest(X, np.array(list("abc"))[STREAM.sample(3, 40, True)], ntree=3, seed=1)


def damaged(field, node, value):
    nodes = FOREST.trees.nodes.copy()
    nodes[field][node] = value
    return replace(FOREST.trees, nodes=nodes)


def test_grown_trees_pass():
    regression = fr.random_forest(X, STREAM.runif(40), ntree=20, seed=1)
    assert check_trees(FOREST.trees, 2, 3) is FOREST.trees
    assert check_trees(regression.trees, 2, 0) is regression.trees


@pytest.mark.parametrize(
    ("trees", "message"),
    [
        (damaged("jump", 0, -1), "tree 0, node 1 has daughters"),
        (damaged("jump", 0, FOREST.trees.starts[1] - 1), "tree 0, node 1 has daughters"),
        (damaged("jump", 0, 2), "exactly one parent"),
        (damaged("column", FOREST.trees.starts[1], 2), "tree 1, node 1 splits on a column"),
        (damaged("value", 0, np.nan), "no number"),
        (damaged("value", -1, 3), "predicts a class"),
        (damaged("value", FOREST.trees.nodes["column"].argmax(), 16), "levels"),
        (replace(FOREST.trees, starts=FOREST.trees.starts[:-1]), "do not add up"),
        (replace(FOREST.trees, starts=FOREST.trees.starts.astype(np.int32)), "not arrays"),
        (replace(FOREST.trees, levels=np.array([4], np.int32)), "counts of levels"),
    ],
)
def test_damage_is_named(trees, message):
    with pytest.raises(fr.InputError, match=message):
        check_trees(trees, 2, 3)


@given(
    st.sampled_from(["value", "column", "jump"]),
    st.integers(0, len(FOREST.trees.nodes) - 1),
    st.integers(-3, 20) | st.integers(-(2**31), 2**31 - 1),
)
def test_trees_that_pass_give_every_row_one_vote_each(field, node, value):
    try:
        trees = check_trees(damaged(field, node, value), 2, 3)
    except fr.InputError:
        return
    assert (replace(FOREST, trees=trees).predict_votes(X).sum(axis=1) == 3).all()
