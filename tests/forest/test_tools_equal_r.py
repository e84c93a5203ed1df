"""The tools around a forest give the answers that validation/record_tools.py recorded from R."""

import pytest

from validation.answers import answers_of_flarerf
from validation.compare import first_difference
from validation.record_tools import brief, recorded_answers, recorded_cases

CASES, ANSWERS = dict(recorded_cases()), recorded_answers()


@pytest.mark.parametrize("name", ANSWERS)
def test_equals_r(name):
    assert first_difference(brief(answers_of_flarerf(CASES[name])), ANSWERS[name]) is None
