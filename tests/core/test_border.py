"""The core refuses arrays of the wrong type, layout or size, and never reads them by address alone."""

import numpy as np
import pytest

import flarerf as fr
from flarerf._engine import core

X = np.random.default_rng(0).normal(size=(40, 4))


@pytest.mark.parametrize(
    ("cells", "totals"),
    [
        (X.astype(np.float32), np.zeros(40)),
        (np.asfortranarray(X), np.zeros(40)),
        (X, np.zeros(39)),
        (X, np.zeros(80)[::2]),
        (X, np.zeros(40, np.int64)),
    ],
)
def test_a_traversal_checks_its_arrays(cells, totals):
    trees = fr.random_forest(X, X[:, 0], ntree=2, seed=1).trees
    with pytest.raises(ValueError, match=r"dtype|contiguous|items"):
        core.traverse_trees(trees.nodes, trees.starts, None, cells, totals, None, None)


def test_a_stream_checks_its_state():
    with pytest.raises(ValueError, match="625"):
        core.fill_uniform(np.ones(624, np.uint32), np.zeros(3))
    with pytest.raises(ValueError, match="dtype"):
        core.fill_uniform(np.ones(625, np.uint32), np.zeros(3, np.float32))


def test_a_row_that_is_drawn_too_often_for_its_payload_is_refused():
    labels, weights = np.arange(5000).astype(str), np.r_[1e9, np.ones(4999)]
    with pytest.raises(fr.InputError, match="drawn too often"):
        fr.random_forest(np.arange(5000.0)[:, None], labels, weights=weights, sampsize=600_000, ntree=1)
