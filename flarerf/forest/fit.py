"""`random_forest`: from a user's table and options to a fitted forest."""

import inspect
import secrets
import warnings
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from flarerf._util.checks import MAX_INTEGER, thread_count
from flarerf.errors import InputError
from flarerf.forest.bias import grow_corrected
from flarerf.forest.fingerprints import fingerprints
from flarerf.forest.growth import Progress, grow
from flarerf.forest.model import Forest
from flarerf.forest.options import settle_options
from flarerf.forest.plan import make_plan
from flarerf.forest.predictors import Predictors
from flarerf.forest.proximity import require_room_for_proximity
from flarerf.forest.response import Response, encode_response
from flarerf.forest.results import finish_importances, finish_tallies, finish_trees
from flarerf.forest.training_data import of_used_rows, require_one_per_row, training_data
from flarerf.r.stream import RRandom, as_stream


class UnknownOptionError(InputError, TypeError):
    """A keyword that the function does not take."""


def random_forest(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str = "fail",
    task: str | None = None,
    xtest: Any = None,
    ytest: Any = None,
    ntree: int = 500,
    mtry: float | None = None,
    weights: Any = None,
    replace: bool = True,
    classwt: Any = None,
    cutoff: Any = None,
    strata: Any = None,
    sampsize: Any = None,
    nodesize: int | None = None,
    maxnodes: int | None = None,
    importance: bool = False,
    local_imp: bool = False,
    n_perm: int = 1,
    proximity: bool | None = None,
    oob_prox: bool = True,
    norm_votes: bool = True,
    keep_forest: bool = True,
    corr_bias: bool = False,
    splits: str = "best",
    keep_inbag: bool = False,
    version: str = "4.7",
    seed: int | RRandom | None = None,
    streams: str = "single",
    threads: int | None = None,
    progress: Progress | None = None,
    **unknown: Any,
) -> Forest:
    """Grow the forest that R's `randomForest` grows from the same seed.

    R draws every random number from one stream, tree after tree. Permutation importance and the votes on a
    test set use draws too, so `importance=True` or `xtest` changes the later trees of a seed, as in R.

    Args:
        x: An array or a table with named columns, in which text and categorical columns are factors. Or a
            formula in R's syntax, such as "log(y) ~ . - id".
        y: Text, categorical or boolean for classification; float for regression; None for an unsupervised
            forest.
        data: The table whose columns a formula names.
        subset: With a formula, the rows to use: positions from 0, or a mask.
        na_action: "fail" refuses missing values. "omit" leaves their rows out. "roughfix" fills them with
            the training column's median or commonest level, in new data too.
        task: "classification" or "regression"; needed when `y` holds integers.
        xtest: Rows to predict as the forest grows; the results are in `forest.test`.
        ytest: Their true values.
        ntree: The number of trees.
        mtry: Columns tried at each node. By default the square root of their number; a third in regression.
        weights: Each row's chance of being drawn.
        replace: Whether bags are drawn with replacement.
        classwt: Class priors, in class order or as a mapping by label; so too `cutoff` and `sampsize`.
        cutoff: The winning class has the highest ratio of its vote share to its cutoff.
        strata: A label per row, for a `sampsize` with one size per stratum. By default the classes.
        sampsize: Draws per bag. By default the number of rows, or 63.2% of it without replacement.
        nodesize: A node of at most this many rows is a leaf. By default 1; 5 in regression.
        maxnodes: The most leaves in a tree.
        importance: Measure permutation importance.
        local_imp: Measure it for each row too.
        n_perm: Shuffles per column and tree, in regression.
        proximity: Measure how often rows share a leaf. By default only without `y`.
        oob_prox: Count only the trees in which both rows are out of bag.
        norm_votes: Report votes as shares rather than counts.
        keep_forest: Keep the trees, which prediction needs.
        corr_bias: In regression, correct predictions by a line fitted to the out-of-bag ones.
        keep_inbag: Keep how often each row was drawn for each tree.
        splits: "best" is R's search. "random" grows extremely randomised trees, which R lacks: each column
            tried gets one random cut. Their authors use every row: `replace=False, sampsize=len(x)`.
        version: The release of randomForest to equal: "4.7", or "4.6-12", current from 2015 to 2018.
        seed: As in R's `set.seed`, or a stream, which the call advances. By default a fresh seed, kept in
            `forest.seed`.
        streams: "single" is R's way and uses one core. "per-tree" seeds each tree apart and uses `threads`.
        threads: By default all cores. It never changes a result.
        progress: Called now and then with the number of finished trees; it may raise to stop the fit.
    """
    # For flarerf's own resampling, which reads only predictions: the impurity importances are then not R's.
    predictions_only = unknown.pop("_predictions_only", False)
    _refuse_unknown(unknown)
    used = training_data(x, y, data=data, subset=subset, na_action=na_action, task=task)
    weights, strata = (of_used_rows(values, used.rows, used.given_rows) for values in (weights, strata))
    synthetic = used.y is None
    proximity = synthetic if proximity is None else proximity
    given = dict(locals())
    if synthetic:
        for name in ("task", "xtest", "weights", "local_imp"):
            if given[name] is not None and given[name] is not False:
                raise InputError(f"{name} needs a y")
    real_rows = len(used.x)
    table, response = _with_synthetic_rows(used.x) if used.y is None else (used.x, used.y)
    require_one_per_row("y", response, "x", len(table))
    groups = None if strata is None else encode_response(strata, "classification", "strata")
    require_one_per_row("strata", groups, "x", len(table))
    test_cells = None if xtest is None else table.schema.encode(xtest, "xtest")
    test_rows = 0 if test_cells is None else len(test_cells)
    if not test_rows:
        if ytest is not None:
            warnings.warn("ytest is ignored without rows in xtest, as in R", stacklevel=2)
        test_cells = ytest = None
    test_response = None if ytest is None else response.encode_alike(ytest, "ytest")
    require_one_per_row("ytest", test_response, "xtest", test_rows)

    options = settle_options(given, response, table.schema, groups)
    if options.proximity:
        require_room_for_proximity(real_rows + test_rows, real_rows + test_rows)
    plan = make_plan(
        table,
        response,
        options,
        strata=groups,
        weights=weights,
        xtest=test_cells,
        ytest=test_response,
        synthetic=synthetic,
        predictions_only=predictions_only,
    )
    seed = secrets.randbelow(MAX_INTEGER) if seed is None else seed
    stream, threads = as_stream(seed), thread_count(threads)
    growing = (plan, options, stream, threads, progress or (lambda trees: None))
    with stream.exclusive():
        buffers, coefs = grow_corrected(*growing) if options.corr_bias else (grow(*growing), None)
        stream = stream.copy()
    out_of_bag, test = finish_tallies(buffers, plan, options, response, test_response, threads)
    return Forest(
        task="unsupervised" if synthetic else response.task,
        schema=table.schema,
        classes=response.classes,
        options=options,
        trees=finish_trees(buffers, plan) if options.keep_forest else None,
        out_of_bag=out_of_bag,
        test=test,
        importances=finish_importances(buffers, options),
        inbag=buffers.bag_counts.T[:real_rows]
        if options.keep_inbag and buffers.bag_counts is not None
        else None,
        seed=None if isinstance(seed, RRandom) else int(seed),
        stream=stream,
        coefs=coefs,
        fingerprints=fingerprints(
            x=table.cells[:real_rows],
            xtest=test_cells,
            weights=weights,
            strata=None if groups is None else groups.values,
        ),
        formula=x if isinstance(x, str) else None,
        row_labels=used.row_labels,
    )


def _refuse_unknown(unknown: dict[str, Any]) -> None:
    for name in unknown:
        known = [known for known in inspect.signature(random_forest).parameters if known != "unknown"]
        close = get_close_matches(_OTHER_NAMES.get(name, name.lower()), known, n=1)
        raise UnknownOptionError(
            f"there is no option {name!r}" + (f"; did you mean {close[0]!r}?" if close else "")
        )


# What scikit-learn and ranger call the same things.
_OTHER_NAMES = {
    "n_estimators": "ntree",
    "num_trees": "ntree",
    "max_features": "mtry",
    "max_leaf_nodes": "maxnodes",
    "class_weight": "classwt",
    "random_state": "seed",
    "n_jobs": "threads",
}


def _with_synthetic_rows(table: Predictors) -> tuple[Predictors, Response]:
    """Room for as many synthetic rows as real ones, as a second class. R names the two classes 1 and 2."""
    codes = np.repeat(np.array([0, 1], np.int32), len(table))
    return Predictors(np.vstack([table.cells, table.cells]), table.schema), Response(codes, pd.Index([1, 2]))
