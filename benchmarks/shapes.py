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


def coarsened(shape: Shape, *, factors: bool) -> Shape:
    """Each column cut to eight values; with `factors`, every other one is then an unordered factor."""
    whole = pd.concat([shape.x, shape.new_x], ignore_index=True)
    whole = whole.apply(lambda column: pd.qcut(column, 8, labels=False)).astype(float)
    for name in whole.columns[::2] if factors else []:
        whole[name] = pd.Categorical.from_codes((whole[name].astype(int) * 3) % 8, list("abcdefgh"))
    return replace(shape, x=whole[: len(shape.x)], new_x=whole[len(shape.x) :].reset_index(drop=True))


def digits() -> Shape:
    x, y = datasets.load_digits(return_X_y=True)
    x, y = pd.DataFrame(x).add_prefix("x"), pd.Categorical(y)
    return Shape(x[:1400], y[:1400], x[1400:], y[1400:], 300, 8)


PAPER: dict[str, Callable[[], Shape]] = {
    "Paper fold, exact weights": lambda: paper(EXACT_COUNTS),
    "Paper fold, inexact weights": paper,
}
FITS: dict[str, Callable[[], Shape]] = {
    "20,000 x 20, 4 classes, 50 trees": lambda: classes(20_000, 20, 4, 50),
    "200,000 x 30, 2 classes, 10 trees": lambda: weighted(classes(200_000, 30, 2, 10), exact=True),
    "The same, with inexact weights": lambda: weighted(classes(200_000, 30, 2, 10), exact=False),
    "500 x 5,000, 2 classes, 100 trees": lambda: classes(500, 5000, 2, 100),
    "20,000 x 20, 20 classes, 20 trees": lambda: classes(20_000, 20, 20, 20),
    "400 x 13, regression, 500 trees": lambda: numbers(400, 13, 500),
    "20,000 x 20, regression, 20 trees": lambda: numbers(20_000, 20, 20),
}
COARSE: dict[str, Callable[[], Shape]] = {
    "Tied 20,000 x 20, 4 classes, 30 trees": lambda: coarsened(classes(20_000, 20, 4, 30), factors=False),
    "Tied 20,000 x 20, regression, 20 trees": lambda: coarsened(numbers(20_000, 20, 20), factors=False),
    "Factors 20,000 x 20, 4 classes, 20 trees": lambda: coarsened(classes(20_000, 20, 4, 20), factors=True),
    "Factors 20,000 x 20, regression, 20 trees": lambda: coarsened(numbers(20_000, 20, 20), factors=True),
}
# Other proportions. The core was never profiled on the second and the third.
MORE: dict[str, Callable[[], Shape]] = {
    "Digits 1,400 x 64, 10 classes, 300 trees": digits,
    "3,000 x 8, 3 classes, 200 trees": lambda: classes(3000, 8, 3, 200),
    "5,000 x 300, 6 classes, 30 trees": lambda: classes(5000, 300, 6, 30),
    "2,000 x 150, regression, 30 trees": lambda: numbers(2000, 150, 30),
    "100,000 x 6, regression, 5 trees": lambda: numbers(100_000, 6, 5),
}
