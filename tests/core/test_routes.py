"""The core has several routes to one result. Each is forced in turn, and must agree with the plainest."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import flarerf as fr
from flarerf._engine import core
from flarerf.forest.counters import counting

UNIT, NEAR_UNIT, UNEVEN = (1.0,), (1 + 2**-52, 1 - 2**-53, 1.0), (0.3, 1.7)
CLASS_ROUTES = [
    "across columns",
    "across exactly",
    "two values",
    "histogram",
    "buckets",
    "sorted",
    "many classes",
    "wide counts",
]
NUMBER_ROUTES = ["across columns", "histogram", "presorted", "sorted"]
TRAVERSALS = ["per row", "blocked", "partitioned", "packed"]


def outcome(x, y, route=None, weights=UNIT, **options):
    """All that a fit decides, and the routes that it took."""
    with (
        patch("flarerf.forest.plan._class_weights", lambda codes, _: np.resize(weights, codes.max() + 1)),
        counting(route) as counters,
    ):
        forest = fr.random_forest(x, y, **{"ntree": 2, "mtry": 4} | options)
    results = forest.trees.nodes, forest.importances.impurity, forest.stream.state
    return [result.tobytes() for result in results], counters.routes_taken


def awkward_table(seed, rows, classes, factor=False):
    random = np.random.default_rng(seed)
    noise = random.normal(size=(rows, 6))
    x = pd.DataFrame(
        {
            "distinct": noise[:, 0],
            "rounded": noise[:, 1].round(1),
            "skewed": np.exp(20 * noise[:, 2]),
            "offset": 1e9 + 1e-5 * noise[:, 3],
            "mostly zero": noise[:, 4].clip(0),
            "binary": noise[:, 0] > 1,
            "computed": noise[:, 1].round(1) + noise[:, 2].round(1),
            "mirrored": -noise[:, 0],
        }
    )
    if factor:
        x["factor"] = pd.Categorical((noise[:, 1] * (1 + seed % 3)).astype(int))
    y = noise[:, 0] + noise[:, 1] + noise[:, 5]
    return x, (y.argsort().argsort() ** 1.3 * classes // rows**1.3).astype(str) if classes else y.round(
        seed % 3
    )


@pytest.mark.parametrize("route", CLASS_ROUTES)
@settings(max_examples=20)
@given(
    seed=st.integers(0, 10_000),
    rows=st.sampled_from([600, 3000]),
    classes=st.sampled_from([2, 3, 4, 7, 12, 70]),
    weights=st.sampled_from([UNIT, NEAR_UNIT, UNEVEN]),
    version=st.sampled_from(["4.7", "4.6-12"]),
    factor=st.booleans(),
)
def test_each_route_for_classes_equals_the_exact_scan(route, seed, rows, classes, weights, version, factor):
    weights = (
        NEAR_UNIT
        if route in ("many classes", "across columns", "two values") and weights == UNEVEN
        else weights
    )
    x, y = awkward_table(seed, rows, classes, factor)
    options = {"weights": weights, "seed": seed, "version": version}
    expected, plain = outcome(x, y, "exact scan", **options)
    found, taken = outcome(x, y, route, **options)
    assert found == expected
    assert set(plain) <= {"exact scan", "factor"}
    assert taken[route] > 0


@given(
    seed=st.integers(0, 10_000),
    rows=st.sampled_from([20, 100, 512]),
    classes=st.integers(2, 4),
    weights=st.sampled_from([UNIT, NEAR_UNIT, UNEVEN, (1e-4, 1.0)]),
    draws_per_row=st.sampled_from([1, 1, 3, 40]),
)
def test_presorted_classes_equal_the_exact_scan(seed, rows, classes, weights, draws_per_row):
    x, y = awkward_table(seed, rows, classes)
    options = {"weights": weights, "seed": seed, "sampsize": rows * draws_per_row}
    found, taken = outcome(x, y, "presorted", **options)
    assert found == outcome(x, y, "exact scan", **options)[0]
    assert "presorted" in taken or min(weights) < 1e-3


@pytest.mark.parametrize("route", NUMBER_ROUTES)
@settings(max_examples=20)
@given(
    seed=st.integers(0, 10_000),
    rows=st.sampled_from([300, 2000]),
    version=st.sampled_from(["4.7", "4.6-12"]),
    factor=st.booleans(),
)
def test_each_route_for_numbers_equals_the_exact_scan(route, seed, rows, version, factor):
    x, y = awkward_table(seed, rows, 0, factor)
    expected, plain = outcome(x, y, "exact scan", seed=seed, version=version)
    found, taken = outcome(x, y, route, seed=seed, version=version)
    assert found == expected
    assert set(plain) == {"exact scan"}
    assert taken[route] > 0


@pytest.mark.parametrize(
    ("rows", "classes", "weights", "routes"),
    [
        (3000, 3, UNIT, {"across columns", "across exactly", "two values", "histogram", "buckets"}),
        (3000, 3, NEAR_UNIT, {"close call", "exact scan"}),
        (3000, 3, UNEVEN, {"wide counts", "buckets"}),
        (3000, 20, UNIT, {"sorted", "many classes", "histogram"}),
        (3000, 20, NEAR_UNIT, {"many classes", "close call"}),
        (70_000, 2, UNIT, {"wide counts", "buckets"}),
        (70_000, 5, NEAR_UNIT, {"wide counts", "buckets", "close call"}),
        (3000, 0, UNIT, {"across columns", "histogram", "presorted", "close call", "exact scan"}),
    ],
)
def test_the_routes_that_the_core_picks_equal_the_exact_scan(rows, classes, weights, routes):
    x, y = awkward_table(1, rows, classes)
    found, taken = outcome(x, y, weights=weights, seed=1)
    assert found == outcome(x, y, "exact scan", weights=weights, seed=1)[0]
    assert routes <= set(taken)


def test_every_route_is_named_in_these_tests():
    unforced = ["exact scan", "factor", "close call"]
    assert set(core.ROUTE_NAMES) == {*CLASS_ROUTES, *NUMBER_ROUTES, *TRAVERSALS, *unforced}


@pytest.mark.parametrize("classes", [0, 3])
def test_a_fit_for_predictions_only_has_the_same_trees_and_stream(classes):
    x, y = awkward_table(2, 1000, classes, factor=True)
    whole, lean = (
        outcome(x, y, None, NEAR_UNIT, seed=1, _predictions_only=only)[0] for only in (False, True)
    )
    assert whole[::2] == lean[::2]


def walk(tree, rows):
    left, right, column, point = tree.to_numpy()[:, :4].T
    nodes = np.ones(len(rows), int)
    while left[nodes - 1].any():
        goes_left = rows[np.arange(len(rows)), column[nodes - 1].astype(int) - 1] <= point[nodes - 1]
        nodes = np.where(left[nodes - 1] == 0, nodes, np.where(goes_left, left[nodes - 1], right[nodes - 1]))
        nodes = nodes.astype(int)
    return nodes


@pytest.mark.parametrize("route", TRAVERSALS)
@settings(max_examples=15)
@given(
    seed=st.integers(0, 1000),
    training_rows=st.sampled_from([5, 60, 400, 700]),
    new_rows=st.sampled_from([1, 127, 256, 257, 1000]),
    regression=st.booleans(),
)
def test_each_traversal_reaches_the_leaves_that_get_tree_describes(
    route, seed, training_rows, new_rows, regression
):
    random = np.random.default_rng(seed)
    x = 2.0 * random.integers(-30, 30, (training_rows, 3))
    y = random.normal(size=training_rows) if regression else np.arange(training_rows) % 2 == 0
    forest = fr.random_forest(x, y, ntree=12, seed=seed)
    new = random.integers(-70, 70, (new_rows, 3)).astype(float)  # many fall exactly on a threshold
    expected = np.column_stack([walk(forest.get_tree(k), new) for k in range(12)])
    with counting(route) as counters:
        np.testing.assert_array_equal(forest.predict_nodes(new, threads=1), expected)
    assert set(counters.routes_taken) == {route}


@settings(max_examples=10)
@given(seed=st.integers(0, 1000), regression=st.booleans())
def test_rows_in_groups_reach_the_leaves_of_lone_rows(seed, regression):
    random = np.random.default_rng(seed)
    x = pd.DataFrame({"close": 1 + 1e-9 * random.random(1500), "signed": random.normal(size=1500)})
    x["level"] = pd.Categorical(random.integers(0, 40, 1500))
    y = x["signed"] + random.normal(size=1500)
    forest = fr.random_forest(x, y if regression else y > 0, ntree=3, seed=seed)
    leaves = []
    for route in ("per row", "partitioned", "packed"):
        with counting(route) as counters:
            leaves.append(forest.predict_nodes(x, threads=1))
        assert set(counters.routes_taken) == {route}
    np.testing.assert_array_equal(leaves[1:], leaves[:-1])
