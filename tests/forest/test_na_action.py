"""Missing values, and the option `version`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flarerf as fr

STREAM = fr.RRandom(1)
COMPLETE = pd.DataFrame({"a": STREAM.runif(60), "b": STREAM.runif(60), "kind": list("pqqr") * 15})
Y = pd.Series(np.where(COMPLETE["a"] > 0.5, "up", "down"))
X = COMPLETE.mask((STREAM.runif(180) < 0.15).reshape(60, 3) & [True, False, True])
FILLING = fr.random_forest(X, Y, na_action="roughfix", ntree=8, seed=1)


def trees(forest):
    return forest.trees.nodes.tobytes()


def test_roughfix_grows_the_forest_of_the_filled_table_and_keeps_the_fills(tmp_path):
    assert trees(FILLING) == trees(fr.random_forest(fr.na_roughfix(X), Y, ntree=8, seed=1))
    FILLING.save(tmp_path / "model")
    assert fr.load(tmp_path / "model").fills == {"a": X["a"].median(), "b": X["b"].median(), "kind": "q"}
    assert FILLING.missing_cells(X).equals(X.isna())


@given(st.lists(st.integers(0, 59), min_size=1, max_size=8))
def test_a_rows_answer_does_not_depend_on_its_batch(rows):
    assert list(FILLING.predict(X.iloc[rows], ties="first")) == list(FILLING.predict(X, ties="first")[rows])


def test_a_column_that_was_complete_and_an_unseen_level_are_filled_too():
    new = COMPLETE.assign(b=None, kind="s")
    assert FILLING.predict_votes(new).equals(FILLING.predict_votes(new.assign(b=X["b"].median(), kind="q")))
    assert FILLING.missing_cells(new).sum().tolist() == [0, 60, 60]


@pytest.mark.parametrize("na_action", ["omit", "roughfix"])
def test_rows_are_left_out_with_their_weights_and_results_say_which(na_action):
    y, weights = Y.mask(Y.index % 10 == 0), np.arange(1.0, 61)
    kept = y.notna() & (X.notna().all(axis="columns") | (na_action == "roughfix"))
    forest = fr.random_forest(X, y, weights=weights, na_action=na_action, ntree=8, seed=1)
    plain = fr.random_forest(fr.na_roughfix(X[kept]), y[kept], weights=weights[kept], ntree=8, seed=1)
    assert trees(forest) == trees(plain)
    assert forest.votes.index.equals(X.index[kept])
    grown = fr.grow(forest, 2, X, weights=weights)
    assert trees(grown) == trees(fr.grow(plain, 2, fr.na_roughfix(X[kept]), weights=weights[kept]))


def test_after_omit_an_incomplete_row_has_no_answer():
    cells = X[["a", "b"]].to_numpy()
    forest = fr.random_forest(cells, Y, na_action="omit", ntree=8, seed=1)
    assert forest.predict(cells).isna().tolist() == X["a"].isna().tolist()
    assert forest.predict_proba(cells)["up"].isna().tolist() == X["a"].isna().tolist()


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        (X, Y, {"na_action": "drop"}, "na_action must be"),
        (X.assign(a=np.nan), Y, {"na_action": "omit"}, "no rows are left"),
        (X.assign(b=np.inf), Y, {"na_action": "roughfix"}, "only finite"),
        (COMPLETE, Y, {"version": "4.6"}, "version must be"),
        (COMPLETE, Y, {"version": "4.6-12", "weights": np.ones(60)}, "has no weights"),
        (COMPLETE, None, {"version": "4.6-12"}, "unsupervised"),
        (COMPLETE.assign(kind=pd.Categorical(X.index % 32)), Y, {"version": "4.6-12"}, "column 'kind'"),
    ],
)
def test_what_cannot_be_done_is_named(x, y, options, message):
    with pytest.raises(fr.InputError, match=message):
        fr.random_forest(x, y, **options)
