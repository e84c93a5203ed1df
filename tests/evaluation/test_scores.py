import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from flarerf.errors import InputError
from flarerf.evaluation.scores import class_scores, confusion_matrix, skill_scores


def test_scores_of_a_worked_example():
    scores = skill_scores(list("aaaabbbbbb"), list("aaabaabbbb"))
    assert scores.loc["a"].to_dict() == {
        "recall": 3 / 4,
        "precision": 3 / 5,
        "accuracy": 7 / 10,
        "tss": 3 / 4 - 2 / 6,
        "hss": (7 - 5) / (10 - 5),  # chance alone gets 4 * 5 / 10 + 6 * 5 / 10 right
    }


@given(st.lists(st.tuples(st.sampled_from("pqr"), st.sampled_from("pqr"))))
def test_scores_agree_with_scikit_learn(pairs):
    observed, predicted = map(np.array, zip(*pairs, "pp", "qr", "rq", strict=True))
    for label, scores in skill_scores(observed, predicted).iterrows():
        truth, guess = observed == label, predicted == label
        assert list(scores) == pytest.approx(
            [
                metrics.recall_score(truth, guess),
                metrics.precision_score(truth, guess),
                metrics.accuracy_score(truth, guess),
                metrics.balanced_accuracy_score(truth, guess, adjusted=True),
                metrics.cohen_kappa_score(truth, guess),
            ]
        )


def test_a_class_that_is_never_predicted_has_no_precision():
    scores = class_scores([[[3, 0], [2, 0]], [[3, 0], [1, 1]]])
    np.testing.assert_array_equal(scores["precision"], [[0.6, np.nan], [0.75, 1]])


def test_classes_keep_a_categoricals_order_and_rows_are_matched_by_position():
    observed = pd.Series(pd.Categorical(["low", "high"], categories=["low", "mid", "high"]), index=[1, 0])
    confusion = confusion_matrix(observed, ["low", "other"])
    assert list(confusion.index) == ["low", "mid", "high", "other"]
    assert confusion.loc["low", "low"] == confusion.loc["high", "other"] == 1


@pytest.mark.parametrize(
    ("predicted", "message"), [(["a"], "2 observed labels but 1"), (["a", None], "predicted label of row 1")]
)
def test_labels_that_do_not_pair_up_are_refused(predicted, message):
    with pytest.raises(InputError, match=message):
        skill_scores(["a", "b"], predicted)


@pytest.mark.parametrize(
    ("observed", "predicted", "message"),
    [
        ([0, 1], pd.Categorical(["0", "1"]), "one side is text"),
        ([True, False], [0.8, 0.1], "look like probabilities"),
        (np.arange(20_000) / 3, np.arange(20_000) / 3, "more than 10,000 classes"),
    ],
)
def test_labels_that_cannot_match_are_refused_rather_than_scored_as_errors(observed, predicted, message):
    with pytest.raises(InputError, match=message):
        skill_scores(observed, predicted)
