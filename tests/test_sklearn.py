import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

import flarerf as fr
from flarerf.sklearn import EXPECTED_FAILED_CHECKS, CaretKFold, RandomForestClassifier, RandomForestRegressor

STREAM = fr.RRandom(1)
X = pd.DataFrame({"a": STREAM.runif(90), "b": STREAM.runif(90), "kind": list("pqr") * 30})
NUMBERS = X["a"] + 0.2 * STREAM.runif(90)
LABELS = pd.cut(NUMBERS, [0, 0.4, 0.8, 2], labels=["low", "mid", "high"])
ESTIMATORS = [RandomForestClassifier(ntree=10), RandomForestRegressor(ntree=10)]
FILLING = [clone(estimator).set_params(na_action="roughfix") for estimator in ESTIMATORS]


@parametrize_with_checks(
    ESTIMATORS + FILLING, expected_failed_checks=lambda estimator: EXPECTED_FAILED_CHECKS
)
def test_scikit_learns_own_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_column_names_are_checked(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.parametrize("y", [LABELS, LABELS.astype(str), LABELS.cat.codes, NUMBERS, NUMBERS > 0.5])
@pytest.mark.parametrize(
    "options",
    [{}, {"splits": "random"}, {"mtry": 2, "nodesize": 3, "importance": True, "streams": "per-tree"}],
)
def test_a_seed_grows_the_trees_of_random_forest(y, options):
    kind, task = (
        (RandomForestRegressor, "regression") if y is NUMBERS else (RandomForestClassifier, "classification")
    )
    model = kind(ntree=7, random_state=4, **options).fit(X, y, sample_weight=X["b"])
    forest = fr.random_forest(X, y, task=task, ntree=7, seed=4, weights=X["b"], **options)
    assert model.forest_.trees.nodes.tobytes() == forest.trees.nodes.tobytes()
    np.testing.assert_array_equal(model.apply(X), forest.predict_nodes(X))
    assert model.feature_importances_.argmax() == 0
    assert 0.5 < model.oob_score_ < 1


def test_classes_are_sorted_even_if_a_categorical_is_not():
    model = RandomForestClassifier(ntree=25, cutoff={"low": 0.9, "mid": 0.05, "high": 0.05}, random_state=1)
    model.fit(X, LABELS.cat.add_categories("unused"))
    assert list(model.classes_) == ["high", "low", "mid"]
    assert roc_auc_score(LABELS.astype(str), model.predict_proba(X), multi_class="ovr") > 0.99
    assert list(model.predict(X)) == list(model.forest_.predict(X))


def test_tied_votes_do_not_depend_on_row_order():
    model = RandomForestClassifier(ntree=2, random_state=1).fit(X, STREAM.sample(2, 90, True))
    tied = model.predict_proba(X)[:, 0] == 0.5
    assert tied.sum() > 10
    assert not model.predict(X)[tied].any()
    np.testing.assert_array_equal(model.predict(X[::-1]), model.predict(X)[::-1])


def test_a_stream_as_random_state_is_not_advanced():
    model = RandomForestRegressor(ntree=3, random_state=fr.RRandom(2))
    first = model.fit(X, NUMBERS).predict(X)
    np.testing.assert_array_equal(model.fit(X, NUMBERS).predict(X), first)
    np.testing.assert_array_equal(clone(model).set_params(random_state=2).fit(X, NUMBERS).predict(X), first)


def test_a_pipeline_can_be_searched():
    pipeline = make_pipeline(StandardScaler(), RandomForestRegressor(ntree=20, random_state=1))
    grid = {"randomforestregressor__nodesize": [80, 5]}
    search = GridSearchCV(pipeline, grid, cv=CaretKFold(3, random_state=1)).fit(X[["a", "b"]], NUMBERS)
    assert search.best_params_ == {"randomforestregressor__nodesize": 5}
    assert search.best_score_ > 0.8


@pytest.mark.parametrize("y", [LABELS, NUMBERS])
def test_the_splitter_draws_carets_folds(y):
    tests = [test.tolist() for _, test in CaretKFold(4, random_state=3).split(X, y)]
    assert tests == [fold.tolist() for fold in fr.create_folds(y, 4, seed=3)]
    trains = [train.tolist() for train, _ in CaretKFold(4, n_repeats=2, random_state=3).split(X, y)]
    assert trains == [rows.tolist() for rows in fr.create_multi_folds(y, 4, 2, seed=3)]


@pytest.mark.filterwarnings("ignore:only . of the 10 folds", "ignore:The number of unique classes")
def test_the_count_of_splits_allows_for_empty_folds():
    splitter, y = CaretKFold(10, n_repeats=30), np.arange(12)
    assert splitter.get_n_splits(y, y) == len(list(splitter.split(y, y))) < 300


def test_factors_work_in_cross_validation():
    model, labels = RandomForestClassifier(ntree=20, random_state=1), LABELS.astype(str)
    assert (cross_val_predict(model, X, labels, cv=CaretKFold(3, random_state=1)) == labels).mean() > 0.7


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("columns", [["a", "b", "kind"], ["a", "b"]])
def test_missing_values_are_filled_on_request_and_the_tags_say_so(estimator, columns):
    x = X[columns].mask(np.eye(90, len(columns), dtype=bool))
    x = x if "kind" in columns else x.to_numpy()
    y = (NUMBERS > 0.5).astype(float)
    with pytest.raises(ValueError, match=r"NaN|missing"):
        clone(estimator).fit(x, y)
    filling = clone(estimator).set_params(na_action="roughfix", random_state=1).fit(x, y)
    plain = clone(estimator).set_params(random_state=1).fit(fr.na_roughfix(x), y)
    np.testing.assert_array_equal(filling.predict(x[:3]), plain.predict(fr.na_roughfix(x))[:3])
    assert [model.__sklearn_tags__().input_tags.allow_nan for model in (filling, plain)] == [True, False]


def test_an_arrow_table_keeps_its_names_and_text():
    model = RandomForestClassifier(ntree=9, random_state=1).fit(pa.table(X), LABELS)
    assert model.predict(pa.table(X)).tolist() == clone(model).fit(X, LABELS).predict(X).tolist()
    with pytest.raises(ValueError, match="same order"):
        model.predict(pa.table(X.iloc[:, ::-1]))


def test_a_cutoff_by_position_is_refused_where_r_sorts_the_labels_otherwise():
    with pytest.raises(fr.InputError, match="mapping"):
        RandomForestClassifier(cutoff=[0.7, 0.3]).fit(X, np.where(NUMBERS > 0.5, "T2D", "control"))
