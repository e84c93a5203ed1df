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
from flarerf.forest.model import Forest
from flarerf.r.stream import RRandom
from flarerf.workflows.dataset import Dataset
from flarerf.workflows.events import Event, alarm_level
from flarerf.workflows.splitting import Split


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one split gave. If its rows held one class, no forest grew and the defaults stay."""

    split: Split
    predicted: NDArray[Any]  # These are class codes, or numbers.
    baseline: Any  # The training rows' commonest class code, or their mean.
    shares: NDArray[np.float64]  # Test rows by classes, of which regression has none.
    climatology: NDArray[np.float64]  # Each class's share of the training rows.
    options: dict[str, Any] | None = None
    importance: pd.DataFrame | None = None
    error_curve: NDArray[np.float64] | None = None  # The out-of-bag error after each tree.
    alarm_level: float = 0.5  # The probability of the event above which an alarm is raised.


def cross_validate(
    dataset: Dataset,
    splits: Sequence[Split],
    options: Mapping[str, Any],
    stream: RRandom,
    *,
    event: Event | None = None,
    threads: int | None = None,
    advance: Callable[[int], object] = lambda trees: None,
) -> list[Outcome]:
    """Each split's forest has its own seed from `stream`. `advance` is told of each batch of trees."""
    seeds = stream.sample(MAX_INTEGER, len(splits), replace=True) + 1
    stopped = threading.Event()

    def work(dataset: Dataset, number: int) -> Outcome:
        reported = 0

        def progress(trees: int) -> None:
            nonlocal reported
            if stopped.is_set():
                raise CancelledError
            advance(trees - reported)
            reported = trees

        own = {"seed": int(seeds[number]), "threads": 1, "progress": progress}
        return _test(dataset, splits[number], {**options, **own}, event)

    jobs = {str(number): number for number in range(len(splits))}
    with thread_pool(thread_count(threads)) as pool:
        try:
            return list(run_jobs(work, dataset, jobs, workers=pool).values())
        finally:
            stopped.set()  # Otherwise Ctrl-C would wait for the forests that are growing.


def _test(dataset: Dataset, split: Split, options: dict[str, Any], event: Event | None) -> Outcome:
    x, y = dataset.x, dataset.y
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
    level = Outcome.alarm_level
    if event:
        out_of_bag = forest.votes.reindex(columns=y.classes, fill_value=0.0).to_numpy()
        level = alarm_level(known >= event.lowest, event.probabilities(out_of_bag))
    return Outcome(
        split,
        coded_like(y, forest.predict(new, threads=1)),
        baseline,
        shares,
        climatology,
        asdict(forest.options),
        overall_importance(forest),
        forest.mse if y.classes is None else forest.err_rate.iloc[:, 0].to_numpy(copy=True),
        level,
    )


def overall_importance(forest: Forest) -> pd.DataFrame:
    """`forest.importance()` without its columns by class."""
    return forest.importance().iloc[:, -2:]
