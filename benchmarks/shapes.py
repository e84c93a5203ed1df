"""The tables that forests are timed on. Each has held-out rows too, to check the accuracy."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets

from flarerf.paper.fold import EXACT_COUNTS, FOLD_OPTIONS, INEXACT_COUNTS, paper_fold
from flarerf.paper.samples import authors_samples, simulated_samples

TEST_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Shape:
    x: pd.DataFrame
    y: Any  # a categorical, or floats
    new_x: pd.DataFrame
    new_y: Any
    ntree: int
    mtry: int

    @property
    def regression(self) -> bool:
        return not isinstance(self.y, pd.Categorical)

    @property
    def nodesize(self) -> int:
        return 5 if self.regression else 1

    def new_rows(self, count: int) -> pd.DataFrame:
        """Held-out rows, each moved a little so that none repeats."""
        random = np.random.default_rng(1)
        drawn = self.new_x.sample(count, replace=True, random_state=random, ignore_index=True)
        return drawn * random.normal(1, 0.02, drawn.shape)

    def score(self, predicted: Any) -> float:
        """Accuracy, or R². Classes are predicted as their codes."""
        if self.regression:
            return 1 - np.mean((predicted - self.new_y) ** 2) / self.new_y.var()
        return np.mean(predicted == self.new_y.codes)


def _split(cells: Any, y: Any, ntree: int, mtry: int) -> Shape:
    x = pd.DataFrame(cells).add_prefix("x")
    return Shape(
        x[TEST_ROWS:].reset_index(drop=True), y[TEST_ROWS:], x[:TEST_ROWS], y[:TEST_ROWS], ntree, mtry
    )


def paper(counts: tuple[int, ...] = INEXACT_COUNTS) -> Shape:
    source, x, y = paper_fold(counts)
    samples = authors_samples() if source == "authors" else simulated_samples()
    rest = ~samples.x.index.isin(x.index)
    return Shape(x.reset_index(drop=True), y, samples.x[rest], samples.y[rest], **FOLD_OPTIONS)


def classes(rows: int, columns: int, count: int, ntree: int) -> Shape:
    informative = max(4, min(columns // 2, 20))
    x, y = datasets.make_classification(
        rows + TEST_ROWS, columns, n_informative=informative, n_classes=count, flip_y=0.05, random_state=0
    )
    return _split(x, pd.Categorical(y), ntree, math.isqrt(columns))


def weighted(shape: Shape, *, exact: bool) -> Shape:
    """A few rows relabelled, until R's two class weights are both exactly 1, or until one is an ulp off."""
    codes, rows = shape.y.codes.copy(), len(shape.y)
    ones = iter(np.flatnonzero(codes))
    while (np.bincount(codes) / rows * rows == np.bincount(codes)).all() != exact:
        codes[next(ones)] = 0
    return replace(shape, y=pd.Categorical(codes.astype(int)))


def numbers(rows: int, columns: int, ntree: int) -> Shape:
    x, y = datasets.make_friedman1(rows + TEST_ROWS, columns, noise=1, random_state=0)
    return _split(x, y, ntree, columns // 3)


def rare_events(rows: int, columns: int, ntree: int) -> Shape:
    """Two rows in a hundred are positive, by a noisy rule, so trees are deep and lopsided."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows + TEST_ROWS, columns))
    risk = x[:, 0] + x[:, 1] * x[:, 2] + 0.5 * x[:, 3:8].sum(axis=1) + random.logistic(size=len(x))
    return _split(x, pd.Categorical((risk > np.quantile(risk, 0.98)).astype(int)), ntree, math.isqrt(columns))


def rounded(shape: Shape) -> Shape:
    """As a table is often saved: x to two decimals, and y to one."""
    return replace(shape, x=shape.x.round(2), y=shape.y.round(1))


def with_factors(shape: Shape) -> Shape:
    """Every other column becomes an unordered factor of eight levels."""
    whole = pd.concat([shape.x, shape.new_x], ignore_index=True)
    for name in whole.columns[::2]:
        whole[name] = pd.Categorical.from_codes(
            pd.qcut(whole[name], 8, labels=False) * 3 % 8, list("abcdefgh")
        )
    return replace(shape, x=whole[: len(shape.x)], new_x=whole[len(shape.x) :].reset_index(drop=True))


PAPER: dict[str, Callable[[], Shape]] = {
    "Paper fold, exact weights": lambda: paper(EXACT_COUNTS),
    "Paper fold, inexact weights": paper,
}
CLASSES: dict[str, Callable[[], Shape]] = {
    "300,001 x 24, 2% positive": lambda: weighted(rare_events(300_001, 24, 6), exact=True),
    "300,001 x 24, inexact weights": lambda: weighted(rare_events(300_001, 24, 6), exact=False),
    "200,000 x 30, 2 classes": lambda: weighted(classes(200_000, 30, 2, 10), exact=True),
    "200,000 x 30, inexact weights": lambda: weighted(classes(200_000, 30, 2, 10), exact=False),
    "20,000 x 20, 4 classes": lambda: classes(20_000, 20, 4, 50),
    "20,000 x 20, 20 classes": lambda: classes(20_000, 20, 20, 20),
    "500 x 5,000, 2 classes": lambda: classes(500, 5000, 2, 100),
}
NUMBERS: dict[str, Callable[[], Shape]] = {
    "400 x 13, rounded": lambda: rounded(numbers(400, 13, 500)),
    "50,000 x 15, rounded": lambda: rounded(numbers(50_000, 15, 10)),
    "400 x 13, continuous": lambda: numbers(400, 13, 500),
    "2,000 x 150, continuous": lambda: numbers(2000, 150, 30),
    "20,000 x 20, continuous": lambda: numbers(20_000, 20, 20),
    "100,000 x 6, continuous": lambda: numbers(100_000, 6, 5),
}
