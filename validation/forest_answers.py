"""flarerf's side of the jobs of the forest and its tools. answers.R has R's, with the same names."""

from collections.abc import Callable
from typing import Any

import numpy as np

import flarerf as fr
from validation.case import Answers

_TALLY = ["predicted", "votes", "err.rate", "confusion", "mse", "rsq", "proximity"]
JOBS: dict[str, Callable[..., Answers]] = {}


def job(function: Callable[..., Answers]) -> Callable[..., Answers]:
    JOBS[function.__name__] = function
    return function


def prefixed(prefix: str, values: Answers) -> Answers:
    return {f"{prefix} {name}": value for name, value in values.items()}


def node_table(forest: fr.Forest) -> Any:
    trees = [forest.get_tree(k).to_numpy(np.float64) for k in range(forest.ntree)]
    return np.vstack(
        [np.column_stack([[k] * len(tree), np.arange(len(tree)) + 1, tree]) for k, tree in enumerate(trees)]
    )


def _tally(part: Any) -> Answers:
    return {} if part is None else {name: getattr(part, name.replace(".", "_")) for name in _TALLY}


def _predictions(forest: fr.Forest, new: Any) -> Answers:
    found = {
        "classes": forest.predict(new),
        "nodes": forest.predict_nodes(new),
        "proximity": forest.predict_proximity(new[:50]),
        "all": (each := forest.predict_all(new)),
    }
    if forest.classes is not None:
        found["all"] = forest.classes.get_indexer(each.ravel()).reshape(each.shape) + 1
        found |= {"shares": forest.predict_proba(new), "votes": forest.predict_votes(new)}
    return prefixed("predict", found)


def whole_forest(forest: fr.Forest, new: Any) -> Answers:
    out_of_bag = _tally(forest.out_of_bag) | {"times": forest.oob_times}
    if forest.task == "unsupervised":
        del out_of_bag["predicted"]  # R reports none
    return {
        "trees": node_table(forest),
        "inbag": forest.inbag,
        "coefs": forest.coefs,
        **prefixed("out-of-bag", out_of_bag),
        "importance": forest.importance(),
        "unscaled": forest.importance(scale=False),
        "importance_sd": forest.importance_sd,
        "local_importance": forest.local_importance,
        **({} if forest.task == "unsupervised" else _predictions(forest, new)),
    }


def _combined(forest: fr.Forest, new: Any, sound: list[str]) -> Answers:
    """Of the tallies, only those named in `sound` are meant to equal R's."""
    found = whole_forest(forest, new) | prefixed("test", _tally(forest.test))
    return {
        name: found[name] for name in found if not name.startswith(("out-of-bag ", "test ")) or name in sound
    }


def _selection(found: Any) -> Answers:
    return {"n_var": found.n_var, "error_cv": found.error_cv, "predicted": found.predicted}


def _folds(found: list[Any]) -> Answers:
    return {"sizes": list(map(len, found)), "rows": np.concatenate(found) + 1}


@job
def random_forest(x: Any, y: Any, options: Answers, new: Any, cutoff: Any = None) -> Answers:
    forest = fr.random_forest(x, y, **options)
    return {
        **whole_forest(forest, new),
        **prefixed("test", _tally(forest.test)),
        "predict for xtest": forest.predict(options["xtest"]) if forest.coefs and forest.test else None,
        "printed": str(forest),
        "tree_size": fr.tree_size(forest),
        "tree_nodes": fr.tree_size(forest, terminal=False),
        "var_used": fr.var_used(forest),
        "var_used_by_tree": fr.var_used(forest, by_tree=True),
        "margin": fr.margin(forest) if forest.task == "classification" and forest.oob_times.all() else None,
        "predict with cutoff": None if cutoff is None else forest.predict(new, cutoff=cutoff, seed=7),
    }


@job
def per_tree_streams(x: Any, y: Any, options: Answers) -> Answers:
    forest = fr.random_forest(x, y, **options | {"keep_inbag": True}, streams="per-tree", threads=3)
    return {
        "trees": node_table(forest),
        "inbag": forest.inbag,
        "votes": forest.out_of_bag.vote_counts if y is not None else None,
        "stream": "not compared: R's loop seeds it anew",
        "permutation": forest.importances.drops,
    }


@job
def combine(x: Any, y: Any, options: Answers, new: Any, sizes: list[int], sound: list[str]) -> Answers:
    forests = [fr.random_forest(x, y, **options | {"ntree": size}) for size in sizes]
    return _combined(fr.combine(*forests, seed=options["seed"]), new, sound)


@job
def grow(x: Any, y: Any, options: Answers, new: Any, how_many: int, sound: list[str]) -> Answers:
    again = {name: options.get(name) for name in ("xtest", "weights", "strata", "seed")}
    return _combined(fr.grow(fr.random_forest(x, y, **options), how_many, x, **again), new, sound)


@job
def read_rds(x: Any, y: Any, options: Answers, new: Any, path: str, made_by: str) -> Answers:
    found = whole_forest(fr.read_rds(path), new) | {"stream": "not compared: it is not saved"}
    if made_by == "combine":
        del found["out-of-bag confusion"]  # R drops it
    return found


@job
def outlier(x: Any, y: Any, options: Answers) -> Answers:
    forest = fr.random_forest(x, y, **options)
    by_class = None if forest.task == "regression" else fr.outlier(forest)
    return {"by_class": by_class, "overall": fr.outlier(forest.proximity)}


@job
def class_center(x: Any, y: Any, options: Answers, n_nbr: int | None) -> Answers:
    centres = fr.class_center(x, y, fr.random_forest(x, y, **options), n_nbr, seed=options["seed"])
    return {"centres": centres, "classes": "\n".join(centres.index)}


@job
def mds(x: Any, y: Any, options: Answers, k: int) -> Answers:
    forest = fr.random_forest(x, y, **options)
    points, weights = fr.mds(forest, k).to_numpy(), (fr.mds(forest, k + 1).to_numpy() ** 2).sum(axis=0)
    separate = (-np.diff(weights) > 1e-4).all()
    return {"mds products": points @ points.T if separate else None, "mds weights": weights[:k]}


@job
def partial_dependence(x: Any, y: Any, options: Answers, **settings: Any) -> Answers:
    found = fr.partial_dependence(fr.random_forest(x, y, **options), x, **settings)
    grid = found.index if found.index.dtype.kind == "f" else np.arange(len(found)) + 1
    return {"grid": grid, "dependence": found}


@job
def na_roughfix(x: Any, y: Any, options: Answers) -> Answers:
    return {"filled": fr.na_roughfix(x)}


@job
def rf_impute(x: Any, y: Any, options: Answers, iter: int) -> Answers:
    return {"filled": fr.rf_impute(x, y, iter=iter, **options)}


@job
def tune_rf(x: Any, y: Any, options: Answers, **settings: Any) -> Answers:
    found = fr.tune_rf(x, y, **settings, **options)
    return {"mtry": found.mtry, "predicted": found.predicted} if settings["do_best"] else {"errors": found}


@job
def create_folds(x: Any, y: Any, options: Answers, **settings: Any) -> Answers:
    return _folds(fr.create_folds(y, **settings, **options))


@job
def create_multi_folds(x: Any, y: Any, options: Answers, **settings: Any) -> Answers:
    return _folds(fr.create_multi_folds(y, **settings, **options))


@job
def rfcv(x: Any, y: Any, options: Answers, **settings: Any) -> Answers:
    return _selection(fr.rfcv(x, y, **settings, **options))


@job
def rfcv_recursive(x: Any, y: Any, options: Answers, **settings: Any) -> Answers:
    return _selection(fr.rfcv(x, y, scale="step", recursive=True, **settings, **options))


@job
def tune(x: Any, y: Any, options: Answers, **settings: Any) -> Answers:
    found = fr.tune(x, y, **settings, **options)
    best = list(found.best_parameters.values())
    return {"performances": found.performances, "best": best, "predicted": found.best_model.predicted}
