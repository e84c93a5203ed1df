import numpy as np
import pytest

import flarerf as fr
from flarerf.forest.profile import profile_fit


@pytest.fixture(params=["classification", "regression"])
def table(request):
    x = np.random.default_rng(0).normal(size=(200, 5))
    return x, x[:, 0] > x[:, 1] if request.param == "classification" else x[:, 0]


def test_profiling_does_not_change_the_forest(table):
    profiled = profile_fit(*table, ntree=10, importance=True, seed=3).forest
    plain = fr.random_forest(*table, ntree=10, importance=True, seed=3)
    assert profiled.trees.nodes.tobytes() == plain.trees.nodes.tobytes()


def test_the_count_of_draws_is_how_far_the_stream_moved(table):
    stream, twin = fr.RRandom(3), fr.RRandom(3)
    twin.runif(profile_fit(*table, ntree=10, importance=True, seed=stream).draws)
    np.testing.assert_array_equal(stream.state, twin.state)


def test_nodes_and_gaps_are_those_of_the_trees(table):
    stumps = profile_fit(*table, ntree=7, mtry=2, maxnodes=2, replace=False, sampsize=100, seed=3)
    assert (stumps.nodes, stumps.gaps) == (7, 7 * 2 * 99)
    assert stumps.by_node_size[["from_rows", "to_rows", "nodes"]].to_numpy().tolist() == [[64, 127, 7]]
    assert stumps.stages.loc["importance", "seconds"] == 0
