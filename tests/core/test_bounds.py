"""Each bound of docs/exactness.md, held against exact fractions on inputs that strain it."""

from fractions import Fraction
from functools import reduce
from itertools import accumulate
from operator import add

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flarerf._engine import core

NEAR_UNIT = [1 + 2**-52, 1 - 2**-53, 1 - 2**-52, 1.0]
seeds = st.integers(0, 10_000)


def bound(name, *, draws=1, weight=1, lightest=1, near_unit=True, score=0, largest_y=0):
    return core.error_bounds(draws, weight, lightest, near_unit, score, largest_y)[name]


def in_order(values):
    """Python's own sum compensates for rounding, which R's does not."""
    return reduce(add, values, 0.0)


def hard_node(seed, rows, classes):
    """Uneven classes and a few heavy rows, either mixed or with each class in one run."""
    random = np.random.default_rng(seed)
    labels = random.choice(classes, rows, p=random.dirichlet(np.full(classes, 0.4)))
    repeats = 1 + random.poisson(0.6, rows) * random.choice([1, 1, 1, 1, 9], rows)
    repeats[-1] = 1  # The lightest right side has the largest error.
    return (np.sort(labels) if seed % 2 else labels).tolist(), repeats.tolist()


def scores_of_r(labels, repeats, weights):
    """R's running sums, with the totals summed in another order, as a parent's column would."""
    rows = [(k, in_order([weights[k]] * times)) for k, times in zip(labels, repeats, strict=True)]
    right = [in_order(w for own, w in rows[::-1] if own == k) for k in range(len(weights))]
    left = [0.0] * len(weights)
    left_squares = left_weight = 0.0
    right_squares, right_weight = in_order(total * total for total in right), in_order(right)
    for k, w in rows[:-1]:
        left_squares += w * (2 * left[k] + w)
        right_squares += w * (-2 * right[k] + w)
        left_weight, right_weight, left[k], right[k] = (
            left_weight + w,
            right_weight - w,
            left[k] + w,
            right[k] - w,
        )
        yield left_squares / left_weight + right_squares / right_weight


def left_counts(labels, repeats, classes):
    """After each row, the last included."""
    return (np.eye(classes, dtype=int)[labels] * np.array(repeats)[:, None]).cumsum(axis=0).tolist()


def gini(left, totals, weights):
    """The score and the right side's weight, in the arithmetic of `weights`: floats or fractions."""
    lefts = [count * w for count, w in zip(left, weights, strict=True)]
    rights = [(total - count) * w for count, total, w in zip(left, totals, weights, strict=True)]
    sides = [reduce(add, (w * w for w in side)) / reduce(add, side) for side in (lefts, rights)]
    return sides[0] + sides[1], reduce(add, rights)


def share_of_gini_bound(seed, rows, weights):
    """The most of its bound that any candidate uses, counting R's error and that of the score from counts."""
    near_unit = all(w in NEAR_UNIT for w in weights)
    labels, repeats = hard_node(seed, rows, len(weights))
    *lefts, totals = left_counts(labels, repeats, len(weights))
    counted = [1.0] * len(weights) if near_unit else weights
    scale = bound("gini_error_scale", draws=sum(repeats), weight=np.dot(totals, weights), near_unit=near_unit)
    shares = []
    for left, of_r in zip(lefts, scores_of_r(labels, repeats, weights), strict=True):
        exact, right_weight = gini(left, totals, list(map(Fraction, counted)))
        error = abs(Fraction(of_r) - exact) + abs(Fraction(gini(left, totals, counted)[0]) - exact)
        shares.append(error * right_weight / Fraction(scale))
    return max(shares)


@given(seeds, st.sampled_from([2, 5, 40, 300]), st.lists(st.sampled_from(NEAR_UNIT), min_size=2, max_size=8))
def test_near_unit_error(seed, rows, weights):
    assert share_of_gini_bound(seed, rows, weights) <= 1


@given(seeds, st.sampled_from([2, 5, 40, 300]), st.lists(st.floats(2e-3, 500), min_size=2, max_size=8))
def test_weighted_error(seed, rows, weights):
    assert share_of_gini_bound(seed, rows, weights) <= 1


@pytest.mark.parametrize(("rows", "weights"), [(6000, NEAR_UNIT[:2]), (3, [0.1, 1.7])])
def test_the_gini_bounds_are_within_reach_of_real_errors(rows, weights):
    assert (
        1 / 500
        < max(share_of_gini_bound(seed, rows, weights) for seed in range(3 if rows > 100 else 200))
        <= 1
    )


@given(seeds, st.sampled_from([3, 40, 256]), st.integers(2, 8))
def test_single_precision_scores(seed, rows, classes):
    labels, repeats = hard_node(seed, rows, classes)
    *lefts, totals = left_counts(labels, repeats, classes)
    for left, of_r in zip(lefts, scores_of_r(labels, repeats, (NEAR_UNIT * 2)[:classes]), strict=True):
        right = np.subtract(totals, left)
        left_squares, right_squares, left_draws, right_draws = np.float32(
            [np.dot(left, left), right @ right, sum(left), right.sum()]
        )
        numerator = left_squares * right_draws + right_squares * left_draws
        score = numerator / (left_draws * right_draws)
        error = abs(Fraction(float(score)) - Fraction(of_r))
        assert error <= bound("single_precision_error", score=score)
        assert error <= float(np.spacing(score)) * bound("ulp_tolerance") / 2


@given(
    seeds,
    st.lists(st.sampled_from([1.0, 1.0, 0.002, 0.3, 170.0]), min_size=2, max_size=8),
    st.integers(1, 30),
)
def test_no_gain_in_a_bucket_is_above_its_ceiling(seed, weights, bucket_rows):
    labels, repeats = hard_node(seed, 90, len(weights))
    counts = np.array([[0] * len(weights), *left_counts(labels, repeats, len(weights))])
    totals, lightest = counts[-1] * weights, min(1, *weights)
    weight, exact_weights = in_order(totals), list(map(Fraction, weights))
    shares, margin = totals / weight, bound("ceiling_margin", weight=weight, lightest=lightest)
    exact_totals = [int(count) * w for count, w in zip(counts[-1], exact_weights, strict=True)]
    unsplit = sum(total * total for total in exact_totals) / sum(exact_totals)
    gains = [gini(left, counts[-1].tolist(), exact_weights)[0] - unsplit for left in counts[1:-1].tolist()]
    for start in range(0, len(gains), bucket_rows):
        earlier = counts[start] * weights
        inside = (counts[min(start + bucket_rows, 90)] - counts[start]) * weights
        left, width = in_order(earlier), in_order(inside)
        right, deviation = weight - left, earlier - left * shares
        highest, lowest = deviation + (inside - inside * shares), deviation - (width - inside) * shares
        most = in_order(np.maximum(lowest**2, highest**2))
        ceiling = min(most / max(left, lightest), 2 * (left + width))
        ceiling += min(most / max(right - width, lightest), 2 * right)
        edge = in_order(deviation**2) * weight / max(left * right, lightest * (weight - lightest))
        edge_error = abs(Fraction(edge) - (gains[start - 1] if start else 0))
        assert max(gains[start : start + bucket_rows]) + edge_error <= Fraction(ceiling) + Fraction(margin)


def share_of_regression_bound(seed, rows, offset):
    random = np.random.default_rng(seed)
    y = (offset + random.choice([0.1, 0.7, -0.3], rows) * random.choice([1, 1, 1e-9], rows)).tolist()
    mean = 0.0
    for seen, value in enumerate(random.permutation(y).tolist()):
        mean = (seen * mean + value) / (seen + 1)
    total, shares = rows * mean, []
    limit = Fraction(bound("regression_error", draws=rows, largest_y=max(map(abs, y))))
    rights = list(accumulate((-value for value in y), initial=total))[1:]
    sums = zip(
        accumulate(y), rights, accumulate(map(Fraction, y)), accumulate(v - mean for v in y), strict=True
    )
    for size, (left, right, exact_left, deviation) in zip(range(1, rows), sums, strict=False):
        exact = (exact_left - size * Fraction(total) / rows) ** 2 * rows / (size * (rows - size))
        of_r = left * left / size + right * right / (rows - size) - total * total / rows
        approximate = deviation * deviation * rows / (size * (rows - size))
        error_of_r = abs(Fraction(of_r) - exact)
        shares.append((error_of_r + max(error_of_r, abs(Fraction(approximate) - exact))) / limit)
    return max(shares)


@given(seeds, st.sampled_from([2, 3, 12, 500]), st.sampled_from([0, 0.1, 1e6 / 3, -1e100]))
def test_regression_error(seed, rows, offset):
    assert share_of_regression_bound(seed, rows, offset) <= 1


def test_the_regression_bound_is_within_reach_of_real_errors():
    assert 1 / 100 < max(share_of_regression_bound(seed, 3, 1e6 / 3) for seed in range(200)) <= 1


def test_up_to_five_equal_weights_add_up_to_their_product_but_six_need_not():
    # The outcome depends only on a weight's leading bits and its last three, all of which these cover.
    weights = (np.random.default_rng(0).uniform(1, 2, 20_000).view(np.int64) | 7).repeat(8)
    weights = (weights - np.tile(np.arange(8), 20_000)).view(np.float64)
    sums = np.add.accumulate(np.tile(weights, (6, 1)))
    assert [bool((sums[n - 1] == n * weights).all()) for n in range(1, 7)] == [True] * 5 + [False]
