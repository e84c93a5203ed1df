"""`read_rds`: a forest that R's randomForest grew, as R users save it."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import listed, whole_number
from flarerf.errors import FlarerfError, InputError
from flarerf.forest.importance import Importances
from flarerf.forest.io.consistency import check_forest
from flarerf.forest.io.r_schema import (
    caret_schema,
    distinct_labels,
    forest_schema,
    with_training_levels,
    with_unsaved_levels,
)
from flarerf.forest.io.r_serialization import parse_r_file
from flarerf.forest.io.r_values import RValue
from flarerf.forest.io.storage import with_sound_proximity
from flarerf.forest.io.tree_checks import check_trees
from flarerf.forest.model import Forest
from flarerf.forest.options import Options
from flarerf.forest.predictors import Schema
from flarerf.forest.response import Response
from flarerf.forest.tally import Tally
from flarerf.forest.trees import NODE, Trees
from flarerf.r.stream import RRandom, as_stream

_LEAF = -1
# The classes of R's objects that wrap a fitted model, and the element that holds it.
_WRAPPERS = {"train": "finalModel", "rfe": "fit", "tune": "best.model"}
_MODELS = {"randomForest", *_WRAPPERS}
_PREPROCESSORS = {"preProcess", "recipe", "prcomp", "princomp"}


def read_rds(path: str | os.PathLike[str], *, name: str | None = None, seed: int | RRandom = 1) -> Forest:
    """Open R's forest without R, from `saveRDS` or `save`. Nothing in the file is run or trusted.

    The file holds a `randomForest`, or caret's `train` or `rfe` or e1071's `tune` around one. In a workspace
    or a list with several, `name` picks one. Classes and levels are text, as in R. Tied votes fall as in R's
    first `predict()` after `set.seed(seed)`.
    """
    content, stream = Path(path).read_bytes(), as_stream(seed)
    try:
        saved = parse_r_file(content)
        forest = _unwrapped(_chosen_model(saved, name), stream)
        schema = with_training_levels(forest.schema, _training_table(saved, forest))
        return with_sound_proximity(check_forest(replace(forest, schema=schema)))
    except InputError as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    except (FlarerfError, MemoryError):
        raise
    except Exception as error:  # damaged bytes can put any type or length in any place
        raise InputError(f"{path} cannot be read: it is damaged or cut short") from error


def _chosen_model(saved: RValue, name: str | None) -> RValue:
    if saved.classes or saved.kind != "list":
        if name is not None:
            raise InputError(f"it holds a single object, so none named {name!r}")
        return saved
    objects = saved.by_name() or {str(number): item for number, item in enumerate(saved.items(), 1)}
    models = [key for key, value in objects.items() if _MODELS.intersection(value.classes)]
    if not models:
        raise InputError(f"none of its objects is a randomForest or caret's train: {listed(list(objects))}")
    if name is not None:
        if name not in models:
            raise InputError(f"it has no model named {name!r}, only {listed(models)}")
        return objects[name]
    if len(models) > 1:
        raise InputError(f"it holds several models; give the name of one of {listed(models)}")
    if steps := [key for key, value in objects.items() if _PREPROCESSORS.intersection(value.classes)]:
        raise InputError(
            f"it also holds {steps[0]!r}, a {objects[steps[0]].classes[0]}, which flarerf does not apply; "
            f"if the new data needs no such step, give the model's name, {models[0]!r}"
        )
    return objects[models[0]]


def _training_table(saved: RValue, forest: Forest) -> RValue:
    """The data frame in a workspace that holds the forest's response, row for row."""
    if saved.classes or (truth := forest.out_of_bag.truth) is None:
        return RValue()
    # R's forest holds a regression's response after centring it and adding the centre back.
    response = truth.values + (truth.classes is not None)

    def is_response(column: RValue) -> bool:
        values = column.array() if column.kind == "numbers" else np.zeros(0)
        return values.shape == response.shape and np.allclose(values, response, rtol=1e-9, atol=1e-12)

    frames = (item for item in saved.items() if "data.frame" in item.classes)
    return next((frame for frame in frames if any(map(is_response, frame.items()))), RValue())


def _unwrapped(model: RValue, stream: RRandom) -> Forest:
    if "randomForest" in model.classes:
        return _forest(model, stream)
    wrapper = next((kind for kind in model.classes if kind in _WRAPPERS), None)
    if wrapper is None:
        raise InputError(f"it holds a {(model.classes or ['plain value'])[0][:60]}, not a randomForest")
    forest = _unwrapped(model[_WRAPPERS[wrapper]], stream)
    if wrapper == "train":
        options = replace(forest.options, na_action="omit")
        return replace(forest, schema=caret_schema(model, forest.schema), options=options)
    if model["recipe"]:
        raise InputError("its data went through a recipe, which flarerf does not apply")
    return forest


def _forest(saved: RValue, stream: RRandom) -> Forest:
    (task,) = saved["type"].texts() or []
    classes = None if task == "regression" else distinct_labels(saved["classes"].texts(), "classes")
    schema, trees = forest_schema(saved), None
    if saved["forest"]:
        trees = _trees(saved["forest"], schema, classes is None)
        check_trees(trees, len(schema.names), 0 if classes is None else len(classes))
        schema = with_unsaved_levels(schema, saved, trees) if schema.named else schema
    out_of_bag = _tally(saved, saved, classes, "OOB")
    importances = _importances(saved, len(schema.names))
    return Forest(
        task=task,
        schema=schema,
        classes=classes,
        options=_options(saved, classes, importances, out_of_bag),
        trees=trees,
        out_of_bag=out_of_bag,
        test=_tally(saved["test"], saved, classes, "Test") if saved["test"] else None,
        importances=importances,
        inbag=saved["inbag"].array().astype(np.int32) if saved["inbag"] else None,
        seed=None,
        stream=stream,
        coefs=_line(*saved["coefs"].doubles()) if saved["coefs"] else None,
    )


def _line(intercept: float, slope: float) -> tuple[float, float]:
    return float(intercept), float(slope)


def _optional(value: RValue) -> NDArray[np.float64] | None:
    return value.doubles() if value else None


def _trees(kept: RValue, schema: Schema, regression: bool) -> Trees:
    """R pads each tree to one length, as a column of each of several matrices."""
    sizes, status = kept["ndbigtree"].array(), kept["nodestatus"].array()
    if sizes.shape != status.shape[1:] or not ((sizes >= 1) & (sizes <= len(status))).all():
        raise InputError("the sizes of its trees do not fit their nodes")
    used = np.arange(len(status)) < sizes[:, None]
    numbers = np.nonzero(used)[1] + 1
    splits = status.T[used] != _LEAF
    if regression:
        left, right = kept["leftDaughter"].array().T[used], kept["rightDaughter"].array().T[used]
    else:
        left, right = kept["treemap"].array().transpose(2, 0, 1)[used].T
    if (splits & ((left <= numbers) | (right != left + 1))).any():
        raise InputError("a node's daughters are not two neighbours that come after it")
    answers = kept["nodepred"].array().T[used].astype(np.float64)
    # R leaves class 0 in an empty leaf, and has no answer for a row that reaches it.
    leaf_values = answers if regression else answers - (answers != 0)
    nodes = np.empty(len(numbers), NODE)
    nodes["value"] = np.where(splits, kept["xbestsplit"].array().T[used], leaf_values)
    nodes["column"] = np.where(splits, kept["bestvar"].array().T[used] - 1, 0)
    nodes["jump"] = np.where(splits, left - numbers, 0)
    starts = np.append(0, sizes.astype(np.int64).cumsum())
    return Trees(nodes, starts, answers if regression else None, schema.level_counts)


def _importances(saved: RValue, columns: int) -> Importances:
    table = saved["importance"].doubles()
    if not saved["importanceSD"]:
        return Importances(table[:, -1])
    errors = saved["importanceSD"].doubles().reshape(columns, -1)
    return Importances(table[:, -1], table[:, :-1], errors, _optional(saved["localImportance"]))


def _response(value: RValue, classes: pd.Index | None) -> Response:
    if classes is None:
        return Response(value.doubles().ravel(), None)
    return Response(np.maximum(value.array(), 0).astype(np.int32) - 1, classes)


def _tally(part: RValue, saved: RValue, classes: pd.Index | None, name: str) -> Tally:
    """R does not save `ytest`, so a test set has no confusion matrix here."""
    ntree, proximity = saved["ntree"].array().item(), _optional(part["proximity"])
    truth = _response(part["y"], classes) if part["y"] else None
    votes = _optional(part["votes"])
    if votes is not None and not part["predicted"]:  # unsupervised
        winners = Response(np.full(len(votes), -1, np.int32), classes)
    else:
        winners = _response(part["predicted"], classes)
    answers = part["oob.times"].array()[: len(winners)] if part["oob.times"] else np.full(len(winners), ntree)
    answers = answers.astype(np.int32)
    if votes is None:
        errors = part["mse"].doubles()[:, None] if part["mse"] else None
        rsq = None if errors is None else part["rsq"].doubles().reshape(len(errors))
        return Tally(winners, truth, answers, None, errors, None, name, proximity=proximity, saved_rsq=rsq)
    totals = votes.sum(axis=1)
    shares = not np.array_equal(totals, answers) and np.allclose(totals[answers > 0], 1)
    if shares:
        votes = np.rint(np.nan_to_num(votes) * answers[:, None])
    # R's combine leaves the first forest's test errors behind.
    errors = _optional(part["err.rate"]) if saved["err.rate"] else None
    return Tally(winners, truth, answers, votes, errors, None, name, shares, proximity)


def _options(saved: RValue, classes: pd.Index | None, importances: Importances, tally: Tally) -> Options:
    """R saves few of its options. The others are set to their defaults, on which no result depends."""
    cutoff: Any = None
    if classes is not None:
        kept = saved["forest"]
        cutoff = tuple(kept["cutoff"].doubles().tolist() if kept else [1 / len(classes)] * len(classes))
    return Options(
        ntree=whole_number("ntree", saved["ntree"].array().item()),
        mtry=whole_number("mtry", saved["mtry"].array().item()),
        replace=True,
        classwt=None,
        cutoff=cutoff,
        sampsize=(len(tally.answers),),
        nodesize=5 if classes is None else 1,
        maxnodes=None,
        importance=importances.drops is not None,
        local_imp=importances.local is not None,
        n_perm=1,
        proximity=tally.proximity is not None,
        oob_prox=True,
        norm_votes=tally.norm_votes,
        keep_forest=bool(saved["forest"]),
        keep_inbag=bool(saved["inbag"]),
        streams="single",
        corr_bias=bool(saved["coefs"]),
        na_action="omit" if saved["terms"] else "fail",
    )
