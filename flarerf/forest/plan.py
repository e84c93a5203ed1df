"""Everything that the core needs to grow a forest, as the arrays and numbers that it reads."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf._engine import core
from flarerf._util.checks import listed
from flarerf.errors import InputError
from flarerf.forest.options import Options
from flarerf.forest.predictors import Predictors
from flarerf.forest.response import Response
from flarerf.r.arithmetic import r_mean, r_sum

# Beyond this, a sum of squares over the most rows allowed could overflow.
MAX_RESPONSE = 1e140


@dataclass(frozen=True, eq=False)
class Plan:
    x: NDArray[np.float64]
    levels: NDArray[np.int32] | None
    synthetic: bool  # Whether the second half of x is drawn anew for each tree.
    y: NDArray[Any]  # Class codes as int32, or numbers less `centre`.
    centre: float
    xtest: NDArray[np.float64] | None
    ytest: NDArray[Any] | None
    class_count: int  # It is 0 in regression.
    class_weights: NDArray[np.float64] | None
    unit_weights: bool
    cutoff: NDArray[np.float64] | None
    mtry: int
    presorted: bool  # Whether columns stay sorted down the tree, or the drawn ones are sorted at each node.
    random_splits: bool
    nodesize: int
    node_limit: int
    replace: bool
    stratified: bool
    stratum_rows: NDArray[np.int32] | None
    stratum_starts: NDArray[np.int64]
    bag_sizes: NDArray[np.int64]
    case_weights: NDArray[np.float64] | None  # They are in the order of `stratum_rows`.
    shuffles: int  # How often each column is shuffled for permutation importance.
    local_importance: bool
    old_version: bool  # Whether to follow randomForest 4.6-12.
    predictions_only: bool  # Whether the gains, which only impurity importance needs, may be approximate.


def make_plan(
    x: Predictors,
    y: Response,
    options: Options,
    *,
    strata: Response | None,
    weights: Any,
    xtest: NDArray[np.float64] | None,
    ytest: Response | None,
    synthetic: bool,
    predictions_only: bool = False,
) -> Plan:
    regression = y.classes is None
    values, test_values, centre = y.values, None if ytest is None else ytest.values, 0.0
    if regression:
        if (largest := np.abs(values).max()) > MAX_RESPONSE:
            raise InputError(
                f"y reaches {largest:g}, but its squares would overflow past {MAX_RESPONSE:g}; rescale it"
            )
        centre = r_mean(values)
        values, test_values = values - centre, None if test_values is None else test_values - centre
    else:
        _require_a_varying_column(x.cells)
    class_weights = None if regression else _class_weights(y.values, options.classwt)
    case_weights = None if weights is None else _case_weights(weights, len(y))
    stratified = len(options.sampsize) > 1
    members, starts = None, np.array([0, len(y)], np.int64)
    if stratified:
        groups = y if strata is None else strata
        members = np.argsort(groups.values, kind="stable").astype(np.int32)
        starts = np.append(0, np.bincount(groups.values).cumsum())
        if case_weights is not None:
            case_weights = case_weights[members]
            if (
                empty := np.add.reduceat(case_weights, starts[:-1]) == 0
            ).any() and groups.classes is not None:
                raise InputError(f"weights are all zero in {listed(groups.classes[empty])}")
    if case_weights is not None and not options.replace:
        _warn_if_weights_run_out(case_weights, starts, options.sampsize)
    random_splits = options.splits == "random"
    return Plan(
        x=x.cells,
        levels=x.schema.level_counts,
        synthetic=synthetic,
        y=values,
        centre=centre,
        xtest=xtest,
        ytest=test_values,
        class_count=0 if class_weights is None else len(class_weights),
        class_weights=class_weights,
        unit_weights=class_weights is None or bool((class_weights == 1).all()),
        cutoff=None if options.cutoff is None else np.array(options.cutoff),
        mtry=options.mtry,
        presorted=not random_splits and _presorts(x, y, options.mtry),
        random_splits=random_splits,
        nodesize=options.nodesize,
        node_limit=_node_limit(options, regression),
        replace=options.replace,
        stratified=stratified,
        stratum_rows=members,
        stratum_starts=starts,
        bag_sizes=np.array(options.sampsize, np.int64),
        case_weights=case_weights,
        shuffles=(options.n_perm if regression else 1) * options.importance,
        local_importance=options.local_imp,
        old_version=options.version == "4.6-12",
        predictions_only=predictions_only,
    )


def _warn_if_weights_run_out(
    weights: NDArray[np.float64], starts: NDArray[np.int64], sizes: tuple[int, ...]
) -> None:
    if (np.add.reduceat(weights > 0, starts[:-1], dtype=np.int64) < sizes).any():
        warnings.warn(
            "sampsize exceeds the rows of positive weight, so, as in R, the last row fills up each bag",
            stacklevel=4,
        )


def _presorts(x: Predictors, y: Response, mtry: int) -> bool:
    """Every column's list is partitioned at each split, which pays only if enough of them are searched."""
    rows, columns = x.cells.shape
    fits = y.classes is None or (
        rows <= core.LIMITS["listed_rows"]
        and len(y.classes) <= core.LIMITS["listed_classes"]
        and x.schema.level_counts is None
    )
    return fits and columns <= 6 * mtry


def _node_limit(options: Options, regression: bool) -> int:
    splits = sum(options.sampsize)
    if options.version == "4.6-12":
        splits //= max(1, options.nodesize - 4) if regression else options.nodesize
    return 2 * (splits if options.maxnodes is None else min(splits, options.maxnodes - 1)) + 1


def _require_a_varying_column(cells: NDArray[np.float64]) -> None:
    if (cells[0] == cells[-1]).all() and (cells == cells[0]).all():
        raise InputError("every column of x is constant, so no split can tell the classes apart")


def _class_weights(codes: NDArray[np.int32], classwt: tuple[float, ...] | None) -> NDArray[np.float64]:
    """What one row adds to its class's total: in R's order of operations, often one ulp off 1."""
    counts = np.bincount(codes)
    with np.errstate(over="ignore"):
        priors = counts / len(codes) if classwt is None else np.array(classwt) / np.cumsum(classwt)[-1]
    if not priors.all():
        raise InputError(f"classwt {classwt} is too large or too uneven to be turned into shares")
    return priors * len(codes) / counts


def _case_weights(weights: Any, rows: int) -> NDArray[np.float64]:
    values = np.asarray(weights)
    if values.shape != (rows,) or values.dtype.kind not in "biuf":
        raise InputError(f"weights must be {rows} numbers, one per row")
    values = values.astype(np.float64)
    if len(bad := np.flatnonzero(~(np.isfinite(values) & (values >= 0)))):
        raise InputError(
            f"weights has {values[bad[0]]} in row {bad[0]}, but each must be finite and not negative"
        )
    if not 0 < (total := r_sum(values)) < np.inf:
        raise InputError(f"weights must have a positive, finite sum, not {total}")
    return values / total
