"""Properties that hold for any shape, type, layout and value. `make sanitize` runs them under sanitizers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import flarerf as fr
from flarerf.forest.io.consistency import check_forest

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LARGEST, TINY = np.finfo(float).max, np.finfo(float).smallest_subnormal
EXTREMES = [-LARGEST, -1e308, -1.0, -TINY, -0.0, 0.0, TINY, 2 * TINY, 1.0, np.nextafter(1, 2), 1e308, LARGEST]
# Around the widths of vectors, masks and blocks.
ROWS = [2, 3, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 129, 255, 256, 257, 511, 513, 1025]
SEEDS = st.integers(0, 2**31 - 1)


def random_column(random, rows, kinds):
    match random.choice(kinds):
        case "smooth":
            return random.normal(size=rows) * 10.0 ** random.integers(-300, 300)
        case "tied":
            return random.integers(0, random.integers(1, 9), rows).astype(float)
        case "sorted":
            return np.arange(rows, dtype=float)
        case "extreme":
            return random.choice(EXTREMES, rows)
    levels = random.choice([1, 2, 3, 10, 11, 32, 33, 53])
    return pd.Categorical(random.integers(0, levels, rows), range(levels), ordered=random.random() < 0.2)


def random_fit(random):
    """The arguments of a fit."""
    rows, columns = random.choice(ROWS), random.choice([1, 2, 3, 7, 17, 70])
    rows = min(rows, 4000 // columns)
    kinds = ["smooth", "tied", "sorted", "extreme", *["factor"] * random.integers(0, 2)]
    x = pd.DataFrame({at: random_column(random, rows, kinds) for at in range(columns)})
    classes = min(rows, random.choice([0, 0, 2, 2, 3, 4, 5, 8, 9, 17, 300 if columns < 3 else 33]))
    if classes:
        y = pd.Categorical(random.permutation(rows) % classes)
    else:
        y = random.normal(size=rows).round(random.choice([0, 9])) * random.choice([0, 1e-300, 1, 1, 1e135])
    choices = {
        "mtry": random.integers(1, columns + 1),
        "nodesize": random.choice([1, 2, 20, 5000]),
        "maxnodes": random.choice([2, 3, 10, 5000]),
        "replace": False,
        "sampsize": random.choice([2, rows, 2 + rows // 2, 40 * rows]),
        "weights": random.random(rows) ** random.choice([1, 30]),
        "local_imp": True,
        "proximity": True,
        "xtest": x[: random.integers(0, rows)],
        "streams": "per-tree",
        "splits": "random",
    }
    if classes:
        choices["classwt"] = random.random(classes) ** random.choice([1, 30])
        choices["cutoff"] = random.dirichlet(np.ones(classes)) * 0.99
        if random.random() < 0.5:
            choices["sampsize"] = random.integers(1, rows // classes + 1, classes)
    else:
        choices["n_perm"] = 3
    options = {name: value for name, value in choices.items() if random.random() < 0.25}
    return {"x": x, "y": y, "ntree": 3, "keep_inbag": True, "seed": random.integers(1000), **options}


def grown(**arguments):
    try:
        return fr.random_forest(**arguments)
    except fr.InputError:
        reject()


def plain_walk(forest, k, cells):
    """The leaves that the rows reach in `get_tree`, found one level at a time."""
    left, right, column, point = forest.get_tree(k).to_numpy()[:, :4].T
    by_set = np.zeros(cells.shape[1]) if forest.trees.levels is None else forest.trees.levels
    at = np.zeros(len(cells), int)
    while (rows := np.flatnonzero(left[at])).size:
        nodes = at[rows]
        columns = column[nodes].astype(int) - 1
        values, sets = cells[rows, columns], by_set[columns] > 0
        goes_left = values <= point[nodes]
        goes_left[sets] = point[nodes][sets].astype(np.int64) >> values[sets].astype(np.int64) - 1 & 1
        at[rows] = np.where(goes_left, left[nodes], right[nodes]) - 1
    return at + 1


@settings(max_examples=200)
@given(SEEDS)
def test_any_fit_gives_sound_trees_that_are_walked_as_they_read(seed):
    arguments = random_fit(np.random.default_rng(seed))
    forest, x = check_forest(grown(**arguments)), arguments["x"]
    leaves, cells = forest.predict_nodes(x), forest.schema.encode(x)
    for k in range(forest.ntree):
        np.testing.assert_array_equal(leaves[:, k], plain_walk(forest, k, cells))
    assert (forest.inbag.sum(axis=0) == sum(forest.options.sampsize)).all()
    np.testing.assert_array_equal(forest.oob_times, (forest.inbag == 0).sum(axis=1))
    if forest.classes is None:
        assert np.isfinite(forest.predict(x)).all()
    else:
        votes = (forest.predict_all(x) == forest.classes[0]) & (forest.inbag == 0)
        np.testing.assert_array_equal(forest.out_of_bag.vote_counts[:, 0], votes.sum(axis=1))


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = [
    read_only,
    unaligned,
    np.asfortranarray,
    lambda array: array[::-1].copy()[::-1],
    lambda array: np.repeat(array, 3, axis=-1)[..., ::3],
    lambda array: array.astype(array.dtype.newbyteorder()),
    np.ma.masked_array,
    np.ndarray.tolist,
    lambda array: pd.DataFrame(array) if array.ndim == 2 else pd.Series(array, np.arange(len(array))[::-1]),
]
DTYPES = ["?", "i1", "u1", "i2", "u4", "i8", "u8", "f2", "f4", "f8", np.longdouble]


@settings(max_examples=150)
@given(
    SEEDS,
    st.sampled_from(DTYPES),
    st.sampled_from(LAYOUTS),
    st.sampled_from(["classification", "regression"]),
)
def test_type_and_layout_do_not_change_a_forest(seed, dtype, layout, task):
    random = np.random.default_rng(seed)
    rows = random.choice(ROWS[3:15])
    x, y = (
        random.integers(0, 9, (rows, random.integers(1, 5))).astype(dtype),
        random.integers(0, 3, rows).astype(dtype),
    )
    if task == "classification" and layout is LAYOUTS[-1] and dtype in ("f2", np.longdouble):
        y = y.astype(float)  # a Series of these types cannot hold labels
    weights = 1 + random.integers(0, 3, rows).astype(dtype)
    options = {"task": task, "ntree": 3, "seed": 1, "importance": True}
    plain = grown(x=x.astype(float), y=y.astype(float), weights=weights.astype(float), **options)
    given_x = layout(x.copy())
    forest = fr.random_forest(given_x, layout(y), weights=layout(weights), **options)
    assert forest.trees.nodes.tobytes() == plain.trees.nodes.tobytes()
    np.testing.assert_array_equal(forest.predict_nodes(given_x), plain.predict_nodes(x.astype(float)))
    np.testing.assert_array_equal(given_x, x)


@pytest.mark.parametrize(
    "dtype", ["Int64", "Float32", "boolean", "double[pyarrow]", "Sparse[float]", "object"]
)
def test_pandas_own_types_give_the_plain_forest(dtype):
    x, y = pd.DataFrame(np.random.default_rng(1).integers(0, 2, (40, 3))), ["a", "b"] * 20
    ours, plain = (fr.random_forest(table, y, ntree=3, seed=1) for table in (x.astype(dtype), x))
    assert ours.trees.nodes.tobytes() == plain.trees.nodes.tobytes()


@given(SEEDS, st.integers(-900, 900), st.booleans())
def test_scaling_x_by_a_power_of_two_changes_no_answer(seed, power, regression):
    random = np.random.default_rng(seed)
    x, y = random.normal(size=(70, 3)).round(1), random.normal(size=70)
    first, second = (
        fr.random_forest(table, y if regression else y > 0, ntree=3, seed=1).predict_all(table)
        for table in (x, x * 2.0**power)
    )
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(("rows", "columns"), [(70_000, 2), (12, 70_000)])
@pytest.mark.parametrize("regression", [False, True])
def test_more_rows_or_columns_than_sixteen_bits_count(rows, columns, regression):
    x = np.random.default_rng(1).random((rows, columns))
    y = x[:, -1] > np.median(x[:, -1])
    options = {"ntree": 1, "mtry": columns, "nodesize": 1, "replace": False, "sampsize": rows, "seed": 1}
    forest = fr.random_forest(x, y * 1.0 if regression else y, **options)
    np.testing.assert_allclose(np.asarray(forest.predict(x), float), y, atol=1e-9)


def test_a_tree_as_deep_as_its_rows_is_grown_and_walked():
    x, y = np.arange(3000.0)[:, None], np.arange(3000) % 2 == 0
    forest = fr.random_forest(x, y, ntree=1, replace=False, sampsize=3000, seed=1)
    assert list(forest.predict(x)) == list(y)
