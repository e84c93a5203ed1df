"""Real tables: R's own, mlbench's, and the paper's flare samples."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from flarerf.paper.samples import authors_samples
from validation.r_process import ask
from validation.tables import NEW_ROWS, CaseRng, Table, split_table

_MOST_ROWS = 2500
# The package and the column to predict.
DATA_SETS = {
    "iris": ("datasets", "Species"),
    "mtcars": ("datasets", "mpg"),
    "imports85": ("randomForest", "price"),
    "BostonHousing": ("mlbench", "medv"),
    "BreastCancer": ("mlbench", "Class"),
    "DNA": ("mlbench", "Class"),
    "Glass": ("mlbench", "Type"),
    "HouseVotes84": ("mlbench", "Class"),
    "Ionosphere": ("mlbench", "Class"),
    "LetterRecognition": ("mlbench", "lettr"),
    "Satellite": ("mlbench", "classes"),
    "Servo": ("mlbench", "Class"),
    "Sonar": ("mlbench", "Class"),
    "Soybean": ("mlbench", "Class"),
    "Vehicle": ("mlbench", "Class"),
    "Vowel": ("mlbench", "Class"),
    "Zoo": ("mlbench", "type"),
    "flares": ("", ""),
}


def real_table(rng: CaseRng, name: str) -> Table:
    """Its complete rows, shuffled."""
    x, y = _load(name)
    rows = rng.permutation(len(x))[:_MOST_ROWS]
    if isinstance(y, pd.Categorical):
        # The rows held back must not take a whole class with them.
        rows = np.append(rows, rng.choice(rows, NEW_ROWS))
        return split_table(x.iloc[rows], y[rows].remove_unused_categories(), name)
    return split_table(x.iloc[rows], y[rows], name)


@cache
def _load(name: str) -> tuple[pd.DataFrame, Any]:
    if name == "flares":
        samples = authors_samples()
        return samples.x, samples.y
    package, target = DATA_SETS[name]
    table = pd.DataFrame(ask("data_set", name, package)).drop(columns="Id", errors="ignore").dropna()
    y = table.pop(target)
    return table, y.array if isinstance(y.dtype, pd.CategoricalDtype) else y.to_numpy()
