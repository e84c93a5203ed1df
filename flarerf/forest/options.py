"""The options of a forest, with R's defaults filled in and every value checked."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import (
    MAX_CLASSES,
    MAX_ROWS,
    MAX_TREES,
    flag,
    is_number,
    listed,
    one_of,
    whole_number,
)
from flarerf.errors import InputError
from flarerf.forest.per_class import checked_cutoff, per_label, positive_per_class, require_plain_order
from flarerf.forest.predictors import Schema
from flarerf.forest.response import Response

VERSIONS = ["4.7", "4.6-12"]
_MOST_LEVELS_IN_4_6_12 = 31


@dataclass(frozen=True)
class Options:
    """What a forest was grown with. Tuples are in the order of the classes or strata."""

    ntree: int
    mtry: int
    replace: bool
    classwt: tuple[float, ...] | None
    cutoff: tuple[float, ...] | None
    sampsize: tuple[int, ...]
    nodesize: int
    maxnodes: int | None
    importance: bool
    local_imp: bool
    n_perm: int
    proximity: bool
    oob_prox: bool
    norm_votes: bool
    keep_forest: bool
    keep_inbag: bool
    streams: str
    corr_bias: bool = False
    splits: str = "best"
    version: str = "4.7"  # the release of R's randomForest whose forest is grown
    na_action: str = "fail"


def settle_options(given: Mapping[str, Any], y: Response, schema: Schema, strata: Response | None) -> Options:
    """`given` holds the arguments of `random_forest`."""
    classes = y.classes
    if classes is None:
        for name in ("classwt", "cutoff", "strata"):
            if given[name] is not None:
                warnings.warn(f"{name} is ignored in regression, as in R", stacklevel=3)
    else:
        _check_classes(y.values, classes)
        for name, groups in [("classwt", y), ("cutoff", y), ("sampsize", y if strata is None else strata)]:
            require_plain_order(name, given[name], groups)
    flags = {
        name: flag(name, given[name])
        for name in (
            "replace",
            "importance",
            "local_imp",
            "proximity",
            "oob_prox",
            "norm_votes",
            "keep_forest",
            "keep_inbag",
            "corr_bias",
        )
    }
    flags["importance"] |= flags["local_imp"]
    flags["corr_bias"] &= classes is None
    nodesize, maxnodes = given["nodesize"], given["maxnodes"]
    return Options(
        ntree=whole_number("ntree", given["ntree"], highest=MAX_TREES),
        mtry=_mtry(given["mtry"], len(schema.names), classes is None),
        classwt=_classwt(given["classwt"], classes),
        cutoff=_cutoff(given["cutoff"], classes),
        sampsize=_sampsize(given["sampsize"], y, strata, flags["replace"]),
        nodesize=(5 if classes is None else 1) if nodesize is None else whole_number("nodesize", nodesize),
        # One leaf cannot classify: R would draw new bags for ever.
        maxnodes=None
        if maxnodes is None
        else whole_number("maxnodes", maxnodes, lowest=1 if classes is None else 2),
        n_perm=whole_number("n_perm", given["n_perm"], highest=10_000),
        splits=one_of("splits", given["splits"], ["best", "random"]),
        streams=one_of("streams", given["streams"], ["single", "per-tree"]),
        version=_version(given, schema),
        na_action=given["na_action"],
        **flags,
    )


def _version(given: Mapping[str, Any], schema: Schema) -> str:
    version = one_of("version", given["version"], VERSIONS)
    if version == "4.6-12":
        if given["weights"] is not None:
            raise InputError("randomForest 4.6-12 has no weights")
        if given["synthetic"]:
            raise InputError("randomForest 4.6-12 grows unsupervised forests wrongly; use version='4.7'")
        if schema.level_counts is not None and (large := schema.level_counts > _MOST_LEVELS_IN_4_6_12).any():
            raise InputError(
                f"randomForest 4.6-12 splits factors of over {_MOST_LEVELS_IN_4_6_12} levels wrongly, "
                f"such as column {listed(schema.names[large])}; use version='4.7'"
            )
    return version


def _check_classes(codes: NDArray[np.int32], classes: pd.Index) -> None:
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"y has {len(classes):,} classes, over the limit of {MAX_CLASSES:,}; is it a regression?"
        )
    if not (counts := np.bincount(codes, minlength=len(classes))).all():
        raise InputError(
            f"y has no rows of class {listed(classes[counts == 0])}; drop it with remove_unused_categories()"
        )
    if len(classes) < 2:
        raise InputError(f"classification needs at least two classes, but y holds only {listed(classes)}")


def default_mtry(columns: int, regression: bool) -> int:
    return max(columns // 3, 1) if regression else math.isqrt(columns)


def _mtry(mtry: Any, columns: int, regression: bool) -> int:
    if mtry is None:
        return default_mtry(columns, regression)
    if not (is_number(mtry) and not math.isnan(mtry)):
        raise InputError(f"mtry must be a number from 1 to {columns}, not {mtry!r}")
    usable = round(min(max(mtry, 1), columns))
    if not 1 <= mtry <= columns:
        warnings.warn(f"mtry={mtry} is outside 1 to {columns}; using {usable}, as R does", stacklevel=4)
    return usable


def _classwt(classwt: Any, classes: pd.Index | None) -> tuple[float, ...] | None:
    if classwt is None or classes is None:
        return None
    return tuple(positive_per_class("classwt", classwt, classes).tolist())


def _cutoff(cutoff: Any, classes: pd.Index | None) -> tuple[float, ...] | None:
    if classes is None:
        return None
    if cutoff is None:
        return (1 / len(classes),) * len(classes)
    return tuple(checked_cutoff(cutoff, classes).tolist())


def _sampsize(sampsize: Any, y: Response, strata: Response | None, replace: bool) -> tuple[int, ...]:
    rows = len(y)
    if sampsize is None:
        return (rows if replace else math.ceil(0.632 * rows),)
    if not isinstance(sampsize, Mapping) and np.size(sampsize) == 1:
        fewest = 1 if y.classes is None else 2
        size = np.asarray(sampsize).item()
        return (whole_number("sampsize", size, lowest=fewest, highest=MAX_ROWS if replace else rows),)
    groups, kind = (y, "class") if strata is None else (strata, "stratum")
    if y.classes is None or groups.classes is None:
        raise InputError("regression takes a single sampsize")
    counts = np.bincount(groups.values, minlength=len(groups.classes))
    sizes = per_label("sampsize", sampsize, groups.classes, kind)
    for label, size, count in zip(groups.classes, sizes, counts, strict=True):
        if whole_number(f"sampsize for {kind} {label!r}", size) > count:
            raise InputError(f"sampsize asks for {size} rows of {kind} {label!r}, which has only {count}")
    return tuple(map(int, sizes))
