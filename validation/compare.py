"""Finding the first place where two sets of answers differ."""

from itertools import zip_longest
from typing import Any

import numpy as np

from validation.case import Answers

# Everything else is compared exactly. Each tolerance is relative to the answer's largest value, or to 1.
TOLERANCES = {
    "mds products": 1e-8,  # R takes these two from LAPACK's eigensolver.
    "mds weights": 1e-8,
    "intervals and tests": 1e-10,  # R and SciPy each have their own beta and chi-squared distributions.
    "predict for xtest": 1e-10,  # R's predict() adds the trees up, but for xtest it keeps a running mean.
}

_NODE_FIELDS = ["left daughter", "right daughter", "split var", "split point", "status", "prediction"]


def first_difference(ours: Answers, theirs: Answers) -> str | None:
    """None if flarerf's answers equal R's. The table and the trees come first, as the rest follows."""
    if "the table's names" in theirs and (found := _first_in_table(ours, theirs)):
        return found
    if "trees" in ours and "trees" in theirs and (found := _first_node(ours["trees"], theirs["trees"])):
        return found
    if lone := sorted(ours.keys() ^ theirs.keys()):
        return f"{lone[0]}: only {'flarerf' if lone[0] in ours else 'R'} gives it"
    for name in theirs:
        if found := _difference(ours[name], theirs[name], TOLERANCES.get(name, 0)):
            return f"{name}{found}"
    return None


def _first_in_table(ours: Answers, theirs: Answers) -> str | None:
    shared = [name for name in theirs if name.startswith("the table's") and name in ours]
    return next(
        (name + found for name in shared if (found := _difference(ours[name], theirs[name], 0))), None
    )


def _unequal(ours: Any, theirs: Any, tolerance: float = 0) -> Any:
    with np.errstate(invalid="ignore"):
        return ~((ours == theirs) | (np.isnan(ours) & np.isnan(theirs)) | (np.abs(ours - theirs) < tolerance))


def _both(ours: float, theirs: float) -> str:
    return f"flarerf has {float(ours)!r}, R has {float(theirs)!r}"


def _first_node(ours: Any, theirs: Any) -> str | None:
    shared = min(len(ours), len(theirs))
    for row, field in np.argwhere(_unequal(ours[:shared], theirs[:shared]))[:1]:
        tree, node = map(int, min(ours[row, :2].tolist(), theirs[row, :2].tolist()))
        place = f"tree {tree} (R's getTree k = {tree + 1}), node {node}"
        if field < 2:
            return f"{place}: only one of the two has it"
        return f"{place}, {_NODE_FIELDS[field - 2]}: {_both(ours[row, field], theirs[row, field])}"
    return None


def _difference(ours: Any, theirs: Any, tolerance: float) -> str | None:
    if isinstance(theirs, list):
        pairs = enumerate(zip_longest(ours[0].split("\n"), theirs[0].split("\n")), 1)
        return next((f", line {at}: flarerf has {a!r}, R has {b!r}" for at, (a, b) in pairs if a != b), None)
    ours, theirs = np.atleast_1d(np.squeeze(ours)), np.atleast_1d(np.squeeze(theirs))
    if ours.shape != theirs.shape:
        return f": flarerf has the shape {ours.shape}, R has {theirs.shape}"
    tolerance *= np.abs(theirs[np.isfinite(theirs)]).max(initial=1)
    for place in np.argwhere(_unequal(ours, theirs, tolerance))[:1].tolist():
        return f" at {place}: {_both(ours[*place], theirs[*place])}"
    return None
