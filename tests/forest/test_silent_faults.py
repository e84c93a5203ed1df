"""Input that could give a wrong answer without any error."""

import copy
import pickle
import threading
from collections import namedtuple
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flarerf as fr
from flarerf.forest.records.fields import to_parts

STREAM = fr.RRandom(1)
CELLS = STREAM.runif(320).reshape(80, 4)
X = pd.DataFrame(CELLS, columns=list("abcd"))
NUMBERS = 10 * CELLS[:, 0] + STREAM.runif(80)
LABELS = np.where(NUMBERS > 5, "T2D", "control")
FOREST = fr.random_forest(X, NUMBERS, ntree=9, seed=1)
STORED = Path(__file__).parent / "stored"

NAMED_TABLES = {
    "pyarrow": pa.table,
    "record batch": pa.record_batch,
    "arrow stream": lambda frame: pa.table(frame).to_reader(),
    "polars": lambda frame: pytest.importorskip("polars").from_pandas(frame),
    "structured array": lambda frame: frame.to_records(index=False),
    "FITS byte order": lambda frame: frame.to_records(index=False, column_dtypes=">f8"),
    "dict of lists": lambda frame: frame.to_dict("list"),
    "list of dicts": lambda frame: frame.to_dict("records"),
    "list of series": lambda frame: [row for _, row in frame.iterrows()],
    "named tuples": lambda frame: list(map(namedtuple("Row", frame.columns)._make, frame.to_numpy())),
}


@pytest.mark.parametrize("convert", NAMED_TABLES.values(), ids=NAMED_TABLES)
def test_every_table_with_names_is_matched_by_name(convert):
    expected, reversed_columns = FOREST.predict(X), X.iloc[:, ::-1]
    np.testing.assert_array_equal(FOREST.predict(convert(reversed_columns)), expected)
    fitted = fr.random_forest(convert(X), NUMBERS, ntree=9, seed=1, xtest=convert(reversed_columns))
    np.testing.assert_array_equal(fitted.predict(reversed_columns), expected)
    np.testing.assert_allclose(fitted.test.predicted, expected)
    assert fr.grow(FOREST, 1, convert(reversed_columns)).ntree == 10
    with pytest.raises(fr.InputError, match="lacks the column 'a'"):
        FOREST.predict(convert(X.rename(columns={"a": "e"})))


def test_one_row_may_be_a_dict():
    assert FOREST.predict(X.iloc[3, ::-1].to_dict()).tolist() == [FOREST.predict(X)[3]]


def test_a_masked_field_is_missing():
    records = np.ma.array(X.to_records(index=False).view(np.ndarray))
    records["b"][2] = np.ma.masked
    with pytest.raises(fr.InputError, match="missing value in row 2, column 'b'"):
        FOREST.predict(records)


@pytest.mark.parametrize(
    ("option", "values"), [("cutoff", [0.7, 0.3]), ("classwt", [1, 5]), ("sampsize", [5, 9])]
)
def test_values_by_position_are_refused_where_two_orders_of_the_labels_differ(option, values):
    def fit(y, given):
        return fr.random_forest(X, y, ntree=3, seed=1, **{option: given})

    with pytest.raises(fr.InputError, match=f"{option} cannot go by position.*mapping"):
        fit(LABELS, values)
    by_label = fit(LABELS, dict(zip(["T2D", "control"], values, strict=True)))
    by_own_order = fit(pd.Categorical(LABELS, ["T2D", "control"]), values)
    assert by_label.options == by_own_order.options == fit(np.char.upper(LABELS), values).options
    assert fr.grow(by_label, 2, X).ntree == 5


def test_the_order_is_checked_wherever_else_it_matters():
    with pytest.raises(fr.InputError, match=r"give which_class.*'T2D' here.*'control' in R"):
        fr.partial_dependence(fr.random_forest(X, LABELS, ntree=3), X, "a")
    with pytest.raises(fr.InputError, match="sampsize cannot go by position"):
        fr.random_forest(X, NUMBERS > 3, strata=LABELS, sampsize=[5, 9])
    with pytest.raises(fr.InputError, match="cutoff cannot go by position"):
        fr.random_forest(X, LABELS, ntree=3).predict(X, cutoff=[0.7, 0.3])


@given(st.floats(-1e6, 1e6))
def test_predict_corrects_the_bias_as_the_test_set_does(shift):
    forest = fr.random_forest(X[:60], NUMBERS[:60] + shift, xtest=X[60:], ntree=30, corr_bias=True, seed=1)
    np.testing.assert_allclose(forest.predict(X[60:]), forest.test.predicted, rtol=0, atol=1e-8)


def test_corrected_forests_of_different_rows_combine_without_a_shift():
    y = NUMBERS + 273.15
    parts = [fr.random_forest(X[at::2], y[at::2], ntree=30, corr_bias=True, seed=1) for at in (0, 1)]
    assert abs(np.mean(fr.combine(*parts).predict(X) - y)) < 0.3


def test_a_regressions_test_proximity_is_the_share_of_trees():
    forest = fr.random_forest(X[:60], NUMBERS[:60], xtest=X[60:], ntree=7, proximity=True, seed=1)
    both = forest.predict_proximity(pd.concat([X[60:], X[:60]]))
    np.testing.assert_array_equal(forest.test.proximity, both[:20])


ALTERED = {
    "reversed": CELLS[:, ::-1],
    "negated": -CELLS,
    "two negated": CELLS * [1, -1, -1, 1],
    "scaled": CELLS * 1e3,
}


@pytest.mark.parametrize("other", ALTERED.values(), ids=ALTERED)
@pytest.mark.parametrize("y", [NUMBERS, LABELS, None], ids=["regression", "classification", "unsupervised"])
def test_grow_and_combine_refuse_altered_columns(other, y):
    forest = fr.random_forest(CELLS, y, ntree=5, seed=1)
    with pytest.raises(fr.InputError, match="x must be the same"):
        fr.grow(forest, 5, other)
    with pytest.raises(fr.InputError, match="same rows, but with columns that differ"):
        fr.combine(forest, fr.random_forest(other, y, ntree=5))


def test_forests_of_different_rows_with_the_same_labels_still_combine():
    parts = [fr.random_forest(X[at::2], ["p"] * 20 + ["q"] * 20, ntree=2) for at in (0, 1)]
    assert fr.combine(*parts).ntree == 4


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_forest_of_format_1_grows_on_its_own_table_only(task):
    """The release that wrote format 1 fitted these to CELLS, with `ntree=9, seed=1`."""
    stored = fr.load(STORED / f"array_{task}_v1.frf")
    fresh = fr.random_forest(CELLS, NUMBERS if task == "regression" else LABELS, ntree=9, seed=1)
    grown = fr.grow(stored, 4, CELLS)
    assert list(grown.predicted) == list(fr.grow(fresh, 4, CELLS).predicted)
    assert len(fr.grow(grown, 1, CELLS).predicted) == len(fr.combine(stored, fresh).predicted) == 80
    for other in ALTERED.values():
        with pytest.raises(fr.InputError, match="x must be the same"):
            fr.grow(stored, 4, other)


def state(forest):
    return [bytes(part) for part in to_parts(forest)]


def spoil(value):
    """Try every way of changing a result in place."""
    if isinstance(value, fr.RRandom):
        value.runif(1)
    if isinstance(value, pd.DataFrame):
        value.index.name = value.columns.name = "spoilt"
        value.iloc[0, 0] = -7
    if isinstance(value, pd.Categorical | pd.Series):
        value[:] = np.asarray(value)[0]
    if isinstance(value, np.ndarray):
        with suppress(ValueError):
            value[...] = 7


RESULTS = ["predicted", "votes", "err_rate", "confusion", "mse", "rsq", "proximity"]
OTHERS = ["oob_times", "inbag", "importance_sd", "local_importance", "stream"]


@pytest.mark.parametrize("y", [NUMBERS, LABELS], ids=["regression", "classification"])
@pytest.mark.parametrize(
    "twin", [copy.copy, copy.deepcopy, lambda forest: pickle.loads(pickle.dumps(forest, 4))]
)
def test_nothing_that_a_forest_hands_out_can_change_it(y, twin):
    options = {"local_imp": True, "proximity": True, "keep_inbag": True, "xtest": X[:5], "ytest": y[:5]}
    forest = twin(fr.random_forest(X, y, ntree=9, seed=1, **options))
    before = state(forest)
    for name in RESULTS + OTHERS:
        spoil(getattr(forest, name))
    for name in RESULTS:
        spoil(getattr(forest.test, name))
    for value in (forest.importance(), forest.importance(type=2), forest.get_tree(0), forest.predict(X)):
        spoil(value)
    for value in (forest.trees.nodes, forest.importances.impurity, fr.var_used(forest, by_tree=True)):
        spoil(value)
    fr.random_forest(X, y, ntree=1, seed=forest.stream)
    assert state(forest) == before


def test_arithmetic_in_place_works_on_a_copy():
    residuals = FOREST.predicted
    residuals -= NUMBERS
    np.testing.assert_array_equal(residuals, FOREST.predicted - NUMBERS)


def test_nothing_that_was_passed_in_can_change_a_forest():
    x, y, stream = X.copy(deep=True).set_axis(list("abcd"), axis="columns"), NUMBERS.copy(), fr.RRandom(1)
    forest = fr.random_forest(x, y, xtest=x, ytest=y, ntree=3, seed=stream)
    before = state(forest)
    spoil(x), spoil(stream)
    y[:] = 0
    assert state(forest) == before


def test_two_threads_cannot_fit_with_one_stream():
    stream, errors = fr.RRandom(1), []

    def second_fit():
        try:
            fr.random_forest(X, NUMBERS, ntree=1, seed=stream)
        except fr.InputError as error:
            errors.append(str(error))

    def during_first_fit(trees):
        thread = threading.Thread(target=second_fit)
        thread.start()
        thread.join()

    fr.random_forest(X, NUMBERS, ntree=1, seed=stream, progress=during_first_fit)
    assert "another thread" in errors[0]


@pytest.mark.parametrize("fill", [fr.na_roughfix, lambda x: fr.random_forest(x, [1.0], na_action="roughfix")])
def test_a_column_without_any_value_cannot_be_filled(fill):
    with pytest.raises(fr.InputError, match="column 'b' has no values"):
        fill(X[:1].assign(b=np.nan))
