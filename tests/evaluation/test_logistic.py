import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from flarerf import InputError
from flarerf.evaluation.logistic import fit_logistic, probability_of


def scikit_learns(x, events, ridge):
    peer = LogisticRegression(C=1 / ridge, solver="newton-cholesky", tol=1e-12, max_iter=1000).fit(x, events)
    return np.append(peer.intercept_, peer.coef_)


@pytest.mark.filterwarnings("ignore:Line search")
@pytest.mark.parametrize("ridge", [0.01, 1, 10])
def test_heavy_tails_and_rare_events_give_scikit_learns_answer(ridge):
    for seed in range(50):
        random = np.random.default_rng(seed)
        x = random.standard_cauchy(size=(300, 3))
        score = x[:, 0] + random.normal(size=300)
        events = score > np.quantile(score, 0.98)
        ours = fit_logistic(x, events, ridge=ridge)
        np.testing.assert_allclose(ours, scikit_learns(x, events, ridge), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("outcome", [False, True])
def test_rows_with_one_outcome_predict_it(outcome):
    x = np.random.default_rng(0).normal(size=(50, 2))
    weights = fit_logistic(x, np.full(50, outcome), ridge=1)
    np.testing.assert_allclose(probability_of(weights, x), float(outcome), atol=1e-8)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("value", "message"), [(np.nan, "finite"), (1e300, "did not converge")])
def test_values_that_cannot_be_fitted_are_refused(value, message):
    with pytest.raises(InputError, match=message):
        fit_logistic(np.array([[value], [1], [2], [3]]), np.array([True, False, True, False]), ridge=1)
