"""The stream's guards and refusals. The recorded cases compare its draws with R's."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flarerf as fr

X = fr.RRandom(1).runif(120).reshape(40, 3)


@pytest.mark.parametrize(
    "use",
    [
        lambda rng: fr.random_forest(X, X[:, 0], ntree=2, seed=rng),
        lambda rng: rng.runif(1),
        lambda rng: rng.sample(5),
        lambda rng: fr.caret.train(X, X[:, 0], ntree=2, seed=rng),
    ],
)
def test_a_second_thread_cannot_use_a_stream_during_a_fit(use):
    rng, errors = fr.RRandom(1), []
    with ThreadPoolExecutor(1) as other:
        forest = fr.random_forest(
            X,
            X[:, 0],
            ntree=2,
            seed=rng,
            progress=lambda trees: errors.append(other.submit(use, rng).exception()),
        )
        assert other.submit(use, rng).exception() is None
    assert errors and all("another thread is using this RRandom" in str(error) for error in errors)
    np.testing.assert_array_equal(forest.mse, fr.random_forest(X, X[:, 0], ntree=2, seed=1).mse)


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda rng: pickle.loads(pickle.dumps(rng))])
def test_a_copy_draws_the_same_numbers_by_itself(clone):
    rng = fr.RRandom(1, sample_kind="rounding")
    assert clone(rng).sample(99).tolist() == rng.sample(99).tolist()


def test_well_known_draws():
    assert fr.RRandom(1).rnorm(3).round(7).tolist() == [-0.6264538, 0.1836433, -0.8356286]
    assert fr.RRandom(1).sample(10, 0.75 * 10).tolist() == fr.RRandom(1).sample(10, 7).tolist()


@given(
    st.lists(st.sampled_from([0, 1, 2.5]), min_size=1, max_size=9),
    st.sampled_from([1, 300]),
    st.integers(0, 99),
)
def test_a_weight_of_zero_is_never_drawn(weights, repeats, seed):
    prob, rng = np.array([1, *weights] * repeats), fr.RRandom(seed)
    assert prob[rng.sample(len(prob), 500, replace=True, prob=prob)].all()
    assert sorted(rng.sample(len(prob), np.count_nonzero(prob), prob=prob)) == np.flatnonzero(prob).tolist()


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda rng: rng.sample(3, 2, prob=[1, 1]), "3 weights"),
        (lambda rng: rng.sample(2, 1, prob=[1, -1]), "negative"),
        (lambda rng: rng.sample(2, 1, prob=[1, np.nan]), "finite"),
        (lambda rng: rng.sample(2, 2, prob=[1, 0]), "too few"),
        (lambda rng: rng.sample(2, -0.5), "size"),
        (lambda rng: rng.rnorm(2, sd=-1), "sd"),
        (lambda rng: rng.runif(2, 3, 1), "min"),
    ],
)
def test_a_refusal_uses_no_draw(draw, message):
    rng = fr.RRandom(1)
    with pytest.raises(fr.InputError, match=message):
        draw(rng)
    assert rng.runif(1) == fr.RRandom(1).runif(1)
