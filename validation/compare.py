"""Finding the first place where two sets of answers differ."""

from typing import Any

import numpy as np

from validation.case import Answers

# Everything else is compared exactly. These are absolute, for answers that R takes from LAPACK's eigensolver.
TOLERANCES = {"mds products": 1e-8, "mds weights": 1e-8}

_NODE_FIELDS = ["left daughter", "right daughter", "split var", "split point", "status", "prediction"]


def first_difference(ours: Answers, theirs: Answers) -> str | None:
    """None if flarerf's answers equal R's. Trees come first, since most else follows from them."""
    if "trees" in ours and "trees" in theirs and (found := _first_node(ours["trees"], theirs["trees"])):
        return found
    if lone := sorted(ours.keys() ^ theirs.keys()):
        return f"{lone[0]}: only {'flarerf' if lone[0] in ours else 'R'} gives it"
    for name in theirs:
        if found := _difference(ours[name], theirs[name], TOLERANCES.get(name, 0)):
            return f"{name}{found}"
    return None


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
        return None if ours == theirs else f": flarerf has\n{ours[0]}\nR has\n{theirs[0]}"
    ours, theirs = np.atleast_1d(np.squeeze(ours)), np.atleast_1d(np.squeeze(theirs))
    if ours.shape != theirs.shape:
        return f": flarerf has the shape {ours.shape}, R has {theirs.shape}"
    for place in np.argwhere(_unequal(ours, theirs, tolerance))[:1].tolist():
        return f" at {place}: {_both(ours[*place], theirs[*place])}"
    return None
