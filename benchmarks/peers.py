"""Each forest, set up alike: one core, fully grown trees and the same mtry.

Tables are converted before any clock starts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import flarerf as fr
from benchmarks.shapes import Shape
from validation.session import r_function, to_r

OURS = "flarerf"


@dataclass(frozen=True)
class Contender:
    fit: Callable[[], Any]
    predict: Callable[[Any, Any], Any]  # from a model and a converted table
    convert: Callable[[pd.DataFrame], Any]
    decode: Callable[[Any], Any] = np.asarray  # predictions, as class codes or numbers


def _codes(shape: Shape) -> Any:
    return shape.y if shape.regression else shape.y.codes.astype(np.int64)


def _numeric(table: pd.DataFrame) -> Any:
    """A factor becomes its codes, for the forests that have no factors."""
    return np.column_stack([c.cat.codes if c.dtype == "category" else c for _, c in table.items()]).astype(
        float
    )


def flarerf(shape: Shape, **options: Any) -> Contender:
    options = {"ntree": shape.ntree, "mtry": shape.mtry, "seed": 1, "threads": 1} | options
    return Contender(
        lambda: fr.random_forest(shape.x, shape.y, **options),
        lambda forest, new: forest.predict(new, threads=options["threads"]),
        lambda table: table,
        lambda predicted: predicted if shape.regression else predicted.codes,
    )


def in_r(shape: Shape, call: str, prediction: str = "predict(model, new)") -> Contender:
    arguments = [to_r(value) for value in (shape.x, shape.y, shape.ntree, shape.mtry, shape.nodesize)]
    fit = r_function(f"function(x, y, ntree, mtry, nodesize) {{ set.seed(1); {call} }}")
    return Contender(
        lambda: fit(*arguments),
        r_function(f"function(model, new) as.double(unclass({prediction}))"),
        to_r,
        lambda predicted: np.array(predicted) - (not shape.regression),
    )


def random_forest_of_r(shape: Shape, more: str = "") -> Contender:
    return in_r(shape, f"randomForest::randomForest(x, y, ntree=ntree, mtry=mtry{more})")


def ranger(shape: Shape) -> Contender:
    return in_r(
        shape,
        "ranger::ranger(x=x, y=y, num.trees=ntree, mtry=mtry, min.node.size=nodesize, num.threads=1, "
        "verbose=FALSE, respect.unordered.factors='order')",
        "predict(model, new, num.threads=1, verbose=FALSE)$predictions",
    )


def _estimator(shape: Shape, module: Any, family: str) -> Contender:
    kind = getattr(module, family + ("Regressor" if shape.regression else "Classifier"))
    x, y = _numeric(shape.x), _codes(shape)
    options = {"max_features": shape.mtry, "min_samples_split": shape.nodesize + 1}
    return Contender(
        lambda: kind(shape.ntree, n_jobs=1, random_state=1, **options).fit(x, y), kind.predict, _numeric
    )


def scikit_learn(shape: Shape, family: str = "RandomForest") -> Contender:
    from sklearn import ensemble

    return _estimator(shape, ensemble, family)


def intelex(shape: Shape) -> Contender:
    from sklearnex import ensemble

    return _estimator(shape, ensemble, "RandomForest")


def ydf(shape: Shape) -> Contender:
    import ydf

    def convert(table: pd.DataFrame) -> dict[str, Any]:
        return {name: c.to_numpy(str if c.dtype == "category" else float) for name, c in table.items()}

    learner = ydf.RandomForestLearner(
        "y",
        task=ydf.Task.REGRESSION if shape.regression else ydf.Task.CLASSIFICATION,
        num_trees=shape.ntree,
        num_candidate_attributes=shape.mtry,
        max_depth=-1,
        min_examples=(shape.nodesize + 1) // 2,  # in each child
        compute_oob_performances=False,
        num_threads=1,
    )
    table = convert(shape.x) | {"y": _codes(shape)}
    return Contender(
        lambda: learner.train(table, verbose=0),
        lambda model, new: (model.predict if shape.regression else model.predict_class)(new, num_threads=1),
        convert,
        lambda predicted: predicted.astype(float),
    )


def pyfru(shape: Shape) -> Contender:
    import pyfru

    kind = pyfru.RandomForestRegressor if shape.regression else pyfru.RandomForestClassifier
    y = pd.Series(shape.y if shape.regression else pd.Categorical(_codes(shape).astype(str)))

    def fit() -> Any:
        model = kind(trees=shape.ntree, tries=shape.mtry, seed=1, threads=1)
        model.fit(shape.x, y)
        return model

    return Contender(fit, kind.predict, lambda table: table, lambda predicted: np.asarray(predicted, float))


PEERS: dict[str, Callable[[Shape], Contender]] = {
    "R": random_forest_of_r,
    "ranger": ranger,
    "scikit-learn": scikit_learn,
    "YDF": ydf,
    "pyfru": pyfru,
    "intelex": intelex,
}
# It tries only the edges of 256 bins, which loses nothing where a column has no more values.
BINNED = "intelex"
