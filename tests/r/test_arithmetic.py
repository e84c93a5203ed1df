"""The 80-bit arithmetic equals exact fractions that are rounded to 64 bits after each step."""

import math
from fractions import Fraction

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

import flarerf as fr
from flarerf.r.arithmetic import r_correlation, r_mean, r_row_means, r_sum, r_variance

# Few significant bits at nearby scales make exact ties, carries and cancellations common.
AWKWARD = st.builds(math.ldexp, st.sampled_from([1, -1, 3, 2**53 - 1, 1 - 2**53]), st.integers(-70, 70))
VECTORS = st.lists(AWKWARD | st.floats(-1e150, 1e150), min_size=2, max_size=12)


def extended(value):
    if not value:
        return value
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    step = Fraction(2) ** (exponent - 63 - (abs(value) < Fraction(2) ** exponent))
    return round(value / step) * step


def total(values):
    running = Fraction(0)
    for value in values:
        running = extended(running + extended(Fraction(value)))
    return running


@settings(max_examples=400)
@given(VECTORS)
@example([1.0, 2.0**-64])
@example([1.0, -(2.0**-65), -(2.0**-130)])
@example([5e-324, 0.0, 0.0])
def test_sums_means_and_variances(values):
    first = extended(total(values) / len(values))
    mean = float(extended(first + extended(total(Fraction(v) - first for v in values) / len(values))))
    squares = total(extended(Fraction(v) - Fraction(mean)) ** 2 for v in values)
    assert r_sum(values) == float(total(values))
    assert r_row_means([values])[0] == float(first)
    assert r_mean(values) == mean
    assert r_variance(values) == float(extended(squares / (len(values) - 1)))


def test_values_that_are_not_finite():
    assert (r_sum([1, np.inf]), r_mean([-np.inf, 1]), r_sum([]), r_sum([1e308, 1e308, -1e308])) == (
        np.inf,
        -np.inf,
        0,
        1e308,
    )
    assert np.isnan([r_sum([np.inf, -np.inf]), r_mean([]), r_variance([1]), r_variance([1, np.inf])]).all()


def test_a_correlation_uses_complete_pairs_and_needs_spread():
    assert r_correlation([1, 2, np.nan, 4], [-3, -6, 0, -12]) == -1
    assert np.isnan([r_correlation([1, 1], [1, 2]), r_correlation([1], [2])]).all()


@given(st.lists(st.tuples(st.integers(0, 10**24), st.integers(1, 27)), min_size=1, max_size=30))
@example([(2132077, 6)])
def test_decimals_are_read_digit_by_digit(tmp_path_factory, numbers):
    expected = []
    for digits, decimals in numbers:
        value = Fraction(0)
        for digit in str(digits):
            value = extended(extended(10 * value) + int(digit))
        expected.append(float(extended(value / 10**decimals)))  # These powers are exact in 64 bits.
    path = tmp_path_factory.getbasetemp() / "decimals.csv"
    path.write_text("\n".join(f"{digits}e-{decimals}" for digits, decimals in numbers))
    assert fr.read_csv(path, header=False)["V1"].tolist() == expected
