"""Scoring forests on rows that they have not seen."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import MAX_INTEGER, thread_count
from flarerf._util.threads import thread_pool
from flarerf.errors import InputError
from flarerf.evaluation.holdout import coded_like, fit_rows
from flarerf.evaluation.runner import run_jobs
from flarerf.r.stream import RRandom
from flarerf.workflows.fitting import overall_importance
from flarerf.workflows.splitting import Split
from flarerf.workflows.training import Training


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the forest of one split gave. The last three are None if its rows held a single class."""

    split: Split
    predicted: NDArray[Any]  # class codes, or numbers
    baseline: Any  # the training rows' commonest class code, or their mean
    shares: NDArray[np.float64]  # test rows by classes, of which regression has none
    climatology: NDArray[np.float64]  # each class's share of the training rows
    options: dict[str, Any] | None = None
    importance: pd.DataFrame | None = None
    error_curve: NDArray[np.float64] | None = None  # out of bag, after each tree


def cross_validate(
    training: Training,
    splits: Sequence[Split],
    options: Mapping[str, Any],
    stream: RRandom,
    *,
    threads: int | None = None,
    advance: Callable[[int], object] = lambda trees: None,
) -> list[Outcome]:
    """Each split's forest has its own seed from `stream`. `advance` is told of each batch of trees."""
    seeds = stream.sample(MAX_INTEGER, len(splits), replace=True) + 1
    stopped = threading.Event()

    def work(training: Training, number: int) -> Outcome:
        reported = 0

        def progress(trees: int) -> None:
            nonlocal reported
            if stopped.is_set():
                raise CancelledError
            advance(trees - reported)
            reported = trees

        own = {"seed": int(seeds[number]), "threads": 1, "progress": progress}
        return _test(training, splits[number], {**options, **own})

    jobs = {str(number): number for number in range(len(splits))}
    with thread_pool(thread_count(threads)) as pool:
        try:
            return list(run_jobs(work, training, jobs, workers=pool).values())
        finally:
            stopped.set()  # or Ctrl-C would wait for the forests that are growing


def _test(training: Training, split: Split, options: dict[str, Any]) -> Outcome:
    x, y = training.x, training.y
    train = np.delete(np.arange(len(y)), split.test) if split.train is None else split.train
    try:
        forest = fit_rows(x, y, train, **options)
    except InputError as error:
        raise InputError(f"{error} (in the training rows of a fold)") from None
    new, known = x.take_rows(split.test), y.values[train]
    counts = np.zeros(0) if y.classes is None else np.bincount(known, minlength=len(y.classes))
    baseline, climatology = known.mean() if y.classes is None else counts.argmax(), counts / len(known)
    shares = np.tile(climatology, (len(new), 1))
    if forest is None:
        return Outcome(split, np.full(len(new), baseline), baseline, shares, climatology)
    if y.classes is not None:
        shares[:, counts > 0] = forest.predict_proba(new, threads=1)
    return Outcome(
        split,
        coded_like(y, forest.predict(new, threads=1)),
        baseline,
        shares,
        climatology,
        asdict(forest.options),
        overall_importance(forest),
        forest.mse if y.classes is None else forest.err_rate.iloc[:, 0].to_numpy(copy=True),
    )
