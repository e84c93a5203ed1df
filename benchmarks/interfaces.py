"""Every public function and command, on a small and on a large table."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import flarerf as fr
from benchmarks import shapes
from benchmarks.scaling import COMMAND, run_quietly
from benchmarks.timing import Result
from flarerf.paper.samples import simulated_samples
from flarerf.sklearn import RandomForestClassifier
from validation.session import r_function, to_r

SIZES = {"300 rows": 300, "30,000 rows": 30_000}
NTREE = 50
MOST_PAIRED_ROWS = 3000  # for what needs a proximity matrix


def interfaces() -> Iterator[Result]:
    seconds: dict[str, dict[str, float]] = {}
    for size, rows in SIZES.items():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            shape = shapes.classes(rows, 12, 3, NTREE)
            for work, run in (_functions(shape) | _commands(shape)).items():
                start = time.perf_counter()
                run()
                seconds.setdefault(work, {})[size] = time.perf_counter() - start
    constants = {"FlarerfError", "InputError", "VECTOR_PATH", "Forest"}
    if untimed := set(fr.__all__) - constants - set(seconds):
        raise LookupError(f"no benchmark calls {sorted(untimed)}")
    return (Result(work, costs) for work, costs in seconds.items())


def _functions(shape: shapes.Shape) -> dict[str, Callable[[], Any]]:
    x, y, options = shape.x, shape.y, {"ntree": NTREE, "seed": 1}
    rows, few = len(x), slice(MOST_PAIRED_ROWS)
    forest = fr.random_forest(x, y, importance=True, **options)
    paired = fr.random_forest(x[few], y[few], proximity=True, **options)
    events, probabilities, groups = y == 0, forest.predict_proba(x)[0].to_numpy(), np.arange(rows) // 5
    incomplete, predicted = x.mask(np.random.default_rng(0).random(x.shape) < 0.05), forest.predict(x)
    estimator = RandomForestClassifier(ntree=NTREE, random_state=1)
    r_function("function(x, y, n) saveRDS(randomForest::randomForest(x, y, ntree=n), 'r.rds')")(
        *map(to_r, (x, y, NTREE))
    )
    arguments: dict[str, tuple[tuple[Any, ...], dict[str, Any]]] = {
        "random_forest": ((x, y), options),
        "rfcv": ((x, y), options),
        "tune": ((x, y), {"mtry": [2, 4], "cross": 3, **options}),
        "tune_rf": ((x, y), {"seed": 1}),
        "rf_impute": ((incomplete[few], y[few]), options),
        "na_roughfix": ((incomplete,), {}),
        "combine": ((forest, forest), {}),
        "grow": ((forest, NTREE, x), {"seed": 2}),
        "class_center": ((x[few], y[few], paired.proximity), {}),
        "partial_dependence": ((forest, x, "x0"), {}),
        "plot_partial_dependence": ((forest, x, "x0"), {}),
        "representative_tree": ((forest, x), {}),
        "group_folds": ((y, groups), {}),
        "time_splits": ((np.arange(rows),), {"groups": groups}),
        "brier_skill": ((events, probabilities, 0.3), {}),
        "bootstrap_interval": ((lambda drawn: probabilities[drawn].mean(), groups), {}),
        "read_rds": (("r.rds",), {}),
        "read_csv": (("table.csv",), {}),
        "as_factor": ((np.asarray(y),), {}),
        "load": (("model.frf",), {}),
        "Checkpoint": (("jobs.jsonl", rows), {}),
        "run_jobs": ((max, 0, {str(job): job for job in range(rows)}), {}),
        **dict.fromkeys(["create_folds", "create_multi_folds"], ((y,), {})),
        **dict.fromkeys(["confusion_matrix", "skill_scores"], ((y, predicted), {})),
        **dict.fromkeys(["roc_area", "reliability", "plot_reliability"], ((events, probabilities), {})),
        **dict.fromkeys(["margin", "tree_size", "var_used"], ((forest,), {})),
        **dict.fromkeys(["plot_error", "plot_importance", "plot_margin"], ((forest,), {})),
        **dict.fromkeys(["outlier", "mds", "plot_mds"], ((paired,), {})),
    }
    calls: dict[str, Callable[[], Any]] = {"Forest.save": partial(forest.save, "model.frf")}
    for name, (given, named) in arguments.items():
        axis = {"ax": Figure().subplots()} if name.startswith("plot") else {}
        calls[name] = partial(getattr(fr, name), *given, **named, **axis)
    for method in ("predict", "predict_proba", "predict_votes", "predict_all", "predict_nodes"):
        calls[f"Forest.{method}"] = partial(getattr(forest, method), x)
    return calls | {
        "Forest.predict_proximity": partial(forest.predict_proximity, x[few]),
        "Forest.importance": forest.importance,
        "Forest.get_tree": forest.get_tree,
        "RRandom": lambda: fr.RRandom(1).sample(rows),
        "scikit-learn fit": partial(estimator.fit, x, y),
        "scikit-learn predict": partial(estimator.predict, x),
    }


def _commands(shape: shapes.Shape) -> dict[str, Callable[[], Any]]:
    rows, samples = len(shape.x), simulated_samples()
    shape.x.assign(kind=shape.y.rename_categories(list("abc"))).to_csv("table.csv", index=False)
    flares = samples.x.assign(label=samples.y).sample(rows, replace=True, random_state=1, ignore_index=True)
    days = pd.Timestamp("2011-01-01") + pd.to_timedelta(np.arange(rows) // 10, "D")
    flares.assign(AR=11000 + np.arange(rows) // 5, T_REC=days).to_csv("samples.csv", index=False)
    quiet = flares["label"].astype(str).where(flares["label"] != "C", "N")
    flares.assign(AR=11000 + np.arange(rows) // 5, T_REC=days, label=quiet).to_csv("daily.csv", index=False)
    listed = {"start": days, "class": "C1.0", "region": 11000 + np.arange(rows) // 5, "satellite": "G15"}
    pd.DataFrame(listed).to_csv("flares.csv", index=False)
    growth = f"table.csv --target kind --ntree {NTREE} --seed 1"
    lines = [
        f"fit {growth} -o table.frf",
        "predict table.frf table.csv",
        f"evaluate {growth} -o scores",
        f"profile {growth}",
        "reproduce --data samples.csv --ntree 4 --data-sets 1 --repeats 1",
        "build --catalogue flares.csv --no-parameters --to 2020 -o built.csv",
        "train-forecast daily.csv --scale operational -o daily.frm",
        "forecast daily.csv -o today",
    ]
    return {f"flarerf {line.split()[0]}": partial(run_quietly, *COMMAND, *line.split()) for line in lines}
