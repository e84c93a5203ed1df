"""Opening a forest's model file."""

import os
from dataclasses import replace

import numpy as np

from flarerf.forest.io.consistency import check_forest
from flarerf.forest.model import FOREST_FILE, Forest
from flarerf.forest.records.files import load_record


def load(path: str | os.PathLike[str]) -> Forest:
    """Open a forest that `Forest.save` or `flarerf fit` wrote. Nothing in the file is run or trusted."""
    return load_record(path, Forest, FOREST_FILE, lambda forest: with_sound_proximity(check_forest(forest)))


def with_sound_proximity(forest: Forest) -> Forest:
    """R and format 1 divide a regression's test proximity by `ntree` twice, and zero its diagonal."""
    test = forest.test
    if (
        forest.classes is not None
        or test is None
        or test.proximity is None
        or test.proximity.diagonal().any()
    ):
        return forest
    # A combined forest has no error curve, and the sizes of its parts, by which each was divided, are lost.
    shares = None
    if forest.out_of_bag.errors is not None:
        shares = np.rint(test.proximity * forest.ntree**2) / forest.ntree
        np.fill_diagonal(shares, 1)
    return replace(forest, test=replace(test, proximity=shares))
