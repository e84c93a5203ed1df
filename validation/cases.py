"""The numbered cases: each number is a seed for one job, table and mix of options."""

from dataclasses import replace

import validation.script_cases  # noqa: F401  (importing it registers its kinds)
from validation.case import OLD_VERSION, Case
from validation.forest_cases import CYCLE, MAKERS
from validation.tables import CaseRng

CASES_IN_CI = 2700


def numbered_case(number: int) -> Case:
    # A step that shares no factor with the cycle's length spreads each kind over the numbers.
    return case_of_kind(CYCLE[number * 7919 % len(CYCLE)], number)


def case_of_kind(kind: str, number: int) -> Case:
    rng = CaseRng(number)
    case = MAKERS[kind](rng)
    rounding = rng.chance(0.15) or case.options.get("version") == OLD_VERSION
    return replace(
        case, seed=rng.between(-(10**9), 10**9), sample_kind="rounding" if rounding else "rejection"
    )
