"""Each bad input gets an `InputError` that names its cause."""

import inspect
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import flarerf as fr
from flarerf._util import checks

STREAM = fr.RRandom(1)
X = STREAM.runif(60).reshape(20, 3)
LABELS, NUMBERS = np.array(["a", "b"] * 10), STREAM.runif(20)
FOREST = fr.random_forest(X, LABELS, ntree=3, seed=1)
REGRESSION = fr.random_forest(X, NUMBERS, ntree=3, seed=1)


def frame(**columns):
    return pd.DataFrame(X).assign(**columns)


def huge(rows, columns):
    return np.broadcast_to(0.0, (rows, columns))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": None}, "x must be a DataFrame"),
        ({"x": "table.csv"}, "x must be a DataFrame"),
        ({"x": X[:, 0]}, r"shape \(20,\)"),
        ({"x": X[None]}, r"shape \(1, 20, 3\)"),
        ({"x": scipy.sparse.csr_array(X)}, "dense"),
        ({"x": [[1, 2], [3]]}, "different lengths"),
        ({"x": X[:0], "y": LABELS[:0]}, "0 rows"),
        ({"x": X[:, :0]}, "0 columns"),
        ({"x": X * 1j}, "a number is needed"),
        ({"x": np.ma.masked_greater(X, 0.9)}, "missing value"),
        ({"x": frame(day=pd.Timestamp(0))}, "column 'day'"),
        ({"x": frame(size=[*range(19), "big"])}, "'big' in row 19, column 'size'"),
        ({"x": frame(size=pd.array([None, *range(19)], "Int64"))}, "row 0, column 'size'"),
        ({"x": pd.DataFrame(X, columns=list("aab"))}, "more than one column named 'a'"),
        ({"x": huge(checks.MAX_ROWS + 1, 1)}, "1 to 100,000,000 rows"),
        ({"x": huge(20, checks.MAX_COLUMNS + 1)}, "1 to 2,000,000 columns"),
        ({"x": np.arange(10_001)[:, None], "y": np.arange(10_001).astype(str)}, "limit of 10,000"),
        ({"y": LABELS[:19]}, "y has 19 values, but x has 20 rows"),
        ({"y": X}, "one column"),
        ({"y": "label"}, "one column"),
        ({"y": np.arange(20) % 2}, "task="),
        ({"y": [1, "b"] * 10}, "only labels or only numbers"),
        ({"y": ["a"] * 20}, "at least two classes"),
        ({"y": NUMBERS * 1e200}, "rescale"),
        ({"task": "regression"}, "needs numbers"),
        ({"task": "ranking"}, "task must be"),
        ({"xtest": X[:, :2]}, "xtest has 2 columns"),
        ({"xtest": X[:2], "ytest": LABELS}, "ytest has 20 values"),
        ({"xtest": X[:2], "ytest": ["a", "z"]}, "class 'z'"),
        ({"ntree": 0}, "ntree must be"),
        ({"ntree": 2.5}, "ntree must be"),
        ({"ntree": checks.MAX_TREES + 1}, "to 10,000,000"),
        ({"mtry": "sqrt"}, "mtry must be"),
        ({"nodesize": -1}, "nodesize must be"),
        ({"maxnodes": 1}, "maxnodes must be"),
        ({"sampsize": 1}, "sampsize must be"),
        ({"sampsize": 21, "replace": False}, "to 20"),
        ({"sampsize": [1, 2, 3]}, "one value per class"),
        ({"sampsize": [2, 2], "strata": LABELS[:4]}, "strata has 4 values"),
        ({"classwt": [1, 0]}, "class 'b'"),
        ({"classwt": {"a": 1}}, "no value for class 'b'"),
        ({"cutoff": [0.9, 0.9]}, "sum to at most 1"),
        ({"weights": -NUMBERS}, "not negative"),
        ({"weights": NUMBERS[:5]}, "20 numbers"),
        ({"weights": np.zeros(20)}, "weights"),
        ({"weights": LABELS == "a"}, "class"),
        ({"replace": "no"}, "True or False"),
        ({"seed": 2**31}, "seed must be"),
        ({"seed": np.random.default_rng(1)}, "seed must be"),
        ({"streams": "many"}, "streams must be"),
        ({"threads": 0}, "threads must be"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_fit_is_named(arguments, message):
    with pytest.raises(fr.InputError, match=message):
        fr.random_forest(**{"x": X, "y": LABELS, "ntree": 3, "seed": 1} | arguments)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: FOREST.predict(X[0]), "rows and columns"),
        (lambda: FOREST.predict(X[:, :2]), "has 2 columns, but the forest has 3"),
        (lambda: FOREST.predict(X.astype(str)), "a number is needed"),
        (lambda: FOREST.predict(X, cutoff=[1]), "one value per class"),
        (lambda: FOREST.predict(X, threads=-1), "threads must be"),
        (lambda: FOREST.get_tree(3), "from 0 to 2"),
        (lambda: FOREST.importance(type=1), "importance=True"),
        (lambda: REGRESSION.predict_proba(X), "no votes"),
        (lambda: fr.random_forest(X, LABELS, ntree=1, keep_forest=False).predict(X), "keep_forest=False"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_use_of_a_forest_is_named(use, message):
    with pytest.raises(fr.InputError, match=message):
        use()


ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    0.5,
    2**63,
    np.nan,
    np.inf,
    "",
    "a",
    [],
    [0],
    [np.nan] * 2,
    ["a", "b"],
    {},
    {1: 1},
    X,
]
OPTIONS = [
    name for name in inspect.signature(fr.random_forest).parameters if name not in ("progress", "unknown")
]


@pytest.mark.parametrize("name", OPTIONS)
def test_an_odd_argument_grows_a_forest_or_is_refused(name):
    for y in (LABELS, NUMBERS):
        for value in ODD_VALUES:
            with warnings.catch_warnings(action="ignore"):
                try:
                    forest = fr.random_forest(**{"x": X, "y": y, "ntree": 2, "seed": 1} | {name: value})
                except fr.InputError:
                    continue
            assert len(forest.predicted) == 20
