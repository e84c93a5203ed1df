"""caret as users call it. The recorded cases and the examples compare its numbers and text with R's."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flarerf as fr
from flarerf import caret

IRIS = fr.read_csv(Path(__file__).parents[2] / "examples" / "data" / "iris.csv")
X, Y = IRIS.drop(columns="Species"), IRIS["Species"]
CV = caret.train_control("cv", 3)


def train(*arguments, tr_control=CV, **options):
    return caret.train(*arguments or (X, Y), tr_control=tr_control, **{"ntree": 9, "seed": 1} | options)


def test_workers_never_change_the_result():
    from distributed import Client

    alone = train(workers=1)
    with Client(processes=False, n_workers=1, dashboard_address=None, set_as_default=False) as client:
        for workers in (3, client):
            model = train(workers=workers)
            pd.testing.assert_frame_equal(model.results, alone.results, check_exact=True)
            assert str(model.final_model) == str(alone.final_model)


def test_a_formulas_model_predicts_from_the_raw_table_and_keeps_its_rows(tmp_path):
    model = train("Sepal.Length ~ .", IRIS)
    assert model.final_model.importance().index[-2:].tolist() == ["Speciesversicolor", "Speciesvirginica"]
    new = IRIS.iloc[[7, 120, 60], ::-1].assign(**{"Petal.Width": [0.2, np.nan, 1.0]})
    predicted = model.predict(new)
    assert (predicted.index.tolist(), predicted.isna().tolist()) == ([7, 120, 60], [False, True, False])
    model.final_model.save(tmp_path / "model.frf")
    for other in (fr.load(tmp_path / "model.frf"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(other.predict(new), predicted)


def test_a_summary_function_of_ones_own_chooses():
    def errors(data, lev):
        return {"Wrong": (data["pred"] != data["obs"]).mean()}

    own = train(tr_control=caret.train_control("cv", 3, summary_function=errors), maximize=False)
    assert (own.metric, own.best_tune) == ("Wrong", train().best_tune)


def test_a_fold_that_lacks_a_class_is_left_out_with_a_warning():
    with pytest.warns(UserWarning, match="3 of 9 fits failed"):
        model = train(X[49:], Y[49:])
    assert model.resample["Accuracy"].isna().sum() == 1


@pytest.mark.parametrize("table", [X, X.to_numpy()], ids=["frame", "array"])
def test_rfe_predicts_from_all_the_columns(table):
    model = caret.rfe(table, Y, sizes=[2], rfe_control=caret.rfe_control("cv", 3), ntree=30, seed=1)
    assert model.optsize == 2
    assert (model.predict(table) == np.asarray(Y)).mean() > 0.95


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: train(mtry=2), "tune_grid"),
        (lambda: train(ntrees=2), "did you mean 'ntree'"),
        (lambda: train(trControl=CV), "tr_control"),
        (lambda: train(pre_process=["center"]), "pre_process"),
        (lambda: train(method="svm"), "'rf'"),
        (lambda: train(metric="ROC"), "class_probs=True"),
        (lambda: train(tune_grid={"mtry": [1], "ntree": [5]}), "mtry and nothing else"),
        (lambda: train(tr_control={"method": "cv"}), "train_control"),
        (lambda: train(tr_control=caret.train_control(index=[[150]])), "from 0 to 149"),
        (lambda: train(tr_control=caret.train_control("none"), tune_length=3), "only one mtry"),
        (lambda: train(X, X.iloc[:, 0], tr_control=caret.train_control(sampling="up")), "needs classes"),
        (lambda: train(X[50:], fr.as_factor(Y)[50:]), "'setosa' has no rows"),
        (lambda: train(X, Y[1:]), "149 values"),
        (lambda: caret.train_control("boot632"), "method"),
        (lambda: caret.create_data_partition(Y, p=80), "share"),
        (lambda: caret.down_sample(IRIS, Y, yname="Species"), "already"),
        (lambda: caret.confusion_matrix([0, 1], ["no", "yes"]), "not among"),
        (lambda: caret.confusion_matrix([0.3, 0.1, 1.0], [0, 1, 1]), "not among"),
        (lambda: caret.confusion_matrix(["a"], ["a", "b"]), "1 predictions"),
    ],
)
def test_refusals_name_the_cause(call, message):
    with pytest.raises(fr.InputError, match=message):
        call()


@given(st.lists(st.sampled_from("abc"), min_size=2, max_size=40), st.sampled_from([0.1, 0.5, 1]))
def test_partitions_and_balanced_samples_have_the_right_counts(labels, p):
    y = pd.Series(labels)
    counts = y.value_counts().sort_index()
    (rows,) = caret.create_data_partition(y, p=p, seed=1)
    assert y[rows].value_counts().sort_index().tolist() == np.ceil(counts * p).tolist()
    for sample, size in ((caret.down_sample, counts.min()), (caret.up_sample, counts.max())):
        table = sample(y.to_frame("label"), y, seed=1)
        assert set(table["Class"].value_counts()) == {size}
        assert table["label"].tolist() == table["Class"].tolist()


def test_a_confusion_matrix_from_counts_equals_that_from_labels():
    predicted, observed = ["a", "b", "b", "b", None], ["a", "a", "b", "b", "b"]
    found = caret.confusion_matrix(predicted, observed)
    assert found.table.to_numpy().tolist() == [[1, 0], [1, 2]]
    assert str(caret.confusion_matrix(found.table)) == str(found)
    assert caret.post_resample(predicted, observed).to_dict() == {"Accuracy": 0.75, "Kappa": 0.5}
