"""The tree that best stands for its forest."""

from typing import Any

import numpy as np

from flarerf.forest.model import Forest

_ANSWERS_AT_ONCE = 2_000_000


def representative_tree(forest: Forest, x: Any, *, threads: int | None = None) -> int:
    """The index of the tree whose predictions for `x` differ least, on average, from the other trees'.

    Classes differ by 1 or 0, and numbers by their squared distance. The first of equals wins.
    """
    cells, trees = forest.schema.encode(x, "x"), forest.kept_trees()
    distances = np.zeros(forest.ntree)
    block = max(1, _ANSWERS_AT_ONCE // forest.ntree)
    for start in range(0, len(cells), block):
        answers = trees.answers(trees.leaves(cells[start : start + block], threads))
        # Comparing with the row's mean or vote counts ranks the trees as comparing all pairs would.
        if forest.classes is None:
            distances += ((answers - answers.mean(axis=1, keepdims=True)) ** 2).sum(axis=0)
        else:
            votes = answers.astype(np.intp) + len(forest.classes) * np.arange(len(answers))[:, None]
            distances -= np.bincount(votes.ravel())[votes].sum(axis=0)
    return int(np.argmin(distances))
