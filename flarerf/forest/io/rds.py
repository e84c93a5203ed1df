"""`read_rds`: a forest that R's randomForest grew and `saveRDS` wrote."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import whole_number
from flarerf.errors import FlarerfError, InputError
from flarerf.forest.columns import Factor
from flarerf.forest.importance import Importances
from flarerf.forest.io.consistency import check_forest
from flarerf.forest.io.r_values import RValue, parse_rds
from flarerf.forest.io.storage import with_sound_proximity
from flarerf.forest.model import Forest
from flarerf.forest.options import Options
from flarerf.forest.predictors import Schema
from flarerf.forest.response import Response
from flarerf.forest.tally import Tally
from flarerf.forest.trees import NODE, Trees
from flarerf.r.stream import RRandom, as_stream

_LEAF = -1


def read_rds(path: str | os.PathLike[str], *, seed: int | RRandom = 1) -> Forest:
    """Open R's forest without R. Nothing in the file is run or trusted.

    Tied votes fall as in R's first `predict()` after `set.seed(seed)`. Classes and levels are text, as in R.
    A formula is not evaluated: for the term `log(a)`, new data needs a column named "log(a)".
    """
    content, stream = Path(path).read_bytes(), as_stream(seed).copy()
    try:
        return with_sound_proximity(check_forest(_forest(parse_rds(content), stream)))
    except InputError as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    except FlarerfError:
        raise
    except Exception as error:  # rdata names no errors: on damaged bytes, any can come
        raise InputError(f"{path} cannot be read: it is damaged or cut short") from error


def _forest(saved: RValue, stream: RRandom) -> Forest:
    kinds = saved.attribute("class").texts() or ["plain value"]
    if "randomForest" not in kinds:
        hint = "; save its finalModel" if "train" in kinds else ""
        raise InputError(f"it holds a {kinds[0][:60]}, not a randomForest{hint}")
    (task,) = saved["type"].texts() or []
    classes = None if task == "regression" else _labels(saved["classes"].texts(), "classes")
    schema, kept = _schema(saved), saved["forest"]
    out_of_bag = _tally(saved, saved, classes, "OOB")
    importances = _importances(saved, len(schema.names))
    return Forest(
        task=task,
        schema=schema,
        classes=classes,
        options=_options(saved, classes, importances, out_of_bag),
        trees=_trees(kept, schema, classes is None) if kept else None,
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


def _labels(texts: list[str] | None, what: str) -> pd.Index:
    if not texts or len(set(texts)) < len(texts):
        raise InputError(f"its {what} are missing or repeated")
    return pd.Index(texts)


def _optional(value: RValue) -> NDArray[np.float64] | None:
    return value.doubles() if value else None


def _schema(saved: RValue) -> Schema:
    texts = saved["importance"].attribute("dimnames").items()[0].texts()
    names = _labels(texts, "column names")
    if texts == [str(number + 1) for number in range(len(names))]:  # a matrix without column names
        return Schema(pd.RangeIndex(len(names)), named=False)
    kept, factors = saved["forest"], {}
    if not kept:
        return Schema(names, named=True)
    types = saved["terms"].attribute("dataClasses")
    type_of = dict(zip(types.attribute("names").texts() or [], types.texts() or [], strict=True))
    columns = zip(names, kept["ncat"].array(), kept["xlevels"].items(), strict=True)
    for position, (name, count, stored) in enumerate(columns):
        if levels := stored.texts():
            factors[position] = Factor(_labels(levels, "levels"), ordered=bool(count == 1 < len(levels)))
        elif type_of.get(name) in ("ordered", "character"):
            factors[position] = Factor(pd.Index([]), ordered=True)
        if count != 1 and count != len(levels or []):
            raise InputError(f"the levels of column {name!r} do not agree with their count")
    return Schema(names, True, factors)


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
    )
