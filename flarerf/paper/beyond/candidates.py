"""The models of the nested search. Every step of each sees only the training rows that it is given."""

import numpy as np

from flarerf.evaluation.folds import Rows
from flarerf.evaluation.logistic import Floats, chance_of, fit_logistic
from flarerf.forest.fit import random_forest
from flarerf.forest.predictors import Predictors
from flarerf.forest.response import Response
from flarerf.paper.protocol import MTRY
from flarerf.r.stream import RRandom

CANDIDATES = {
    "balanced_bags": "Forest, balanced bags",
    "forest": "Forest, capped bags",
    "extra_trees": "Extra trees, capped bags",
    "logistic": "Ordinal logistic regression",
    "logistic_forest": "Logistic and forest, averaged",
    "logistic_extra_trees": "Logistic and extra trees, averaged",
}
BAG_CAP = 3  # no class gives a bag more than this many times the rarest class's rows
RIDGE = 10.0


def predict_candidates(
    x: Predictors, y: Response, train: Rows, test: Rows, *, ntree: int, stream: RRandom
) -> dict[str, Rows]:
    """Each candidate's class codes for `test`."""
    known, labels, new = x.take_rows(train), y.take_rows(train).without_empty_classes(), x.take_rows(test)
    present, counts = np.unique(y.values[train], return_counts=True)
    if len(present) == 1:
        return dict.fromkeys(CANDIDATES, np.full(len(test), present[0]))

    def votes(bags: Rows, splits: str, mtry: int | None) -> Floats:
        forest = random_forest(
            known, labels, ntree=ntree, mtry=mtry, sampsize=list(bags), splits=splits, seed=stream, threads=1
        )
        return forest.predict_proba(new, threads=1).to_numpy()

    def tree_chances(splits: str) -> Floats:
        bags = np.minimum(counts, BAG_CAP * counts.min())
        weighted = votes(bags, splits, MTRY) * counts / bags  # back to the training rows' class ratio
        return weighted / weighted.sum(axis=1, keepdims=True)

    chances = {"forest": tree_chances("best"), "extra_trees": tree_chances("random")}
    chances["logistic"] = ordinal_chances(*scaled(known.cells, new.cells), labels.values)
    for trees in ("forest", "extra_trees"):
        chances[f"logistic_{trees}"] = (chances["logistic"] + chances[trees]) / 2
    answers = {"balanced_bags": votes(np.full_like(counts, counts.min()), "best", None).argmax(axis=1)}
    answers |= {name: best_for_tss(chance, counts / counts.sum()) for name, chance in chances.items()}
    return {name: present[codes] for name, codes in answers.items()}


def best_for_tss(chances: Floats, shares: Floats) -> Rows:
    """The class that adds most to the expected mean TSS, where the classes have these `shares`.

    A hit raises a class's TSS in proportion to 1 / share, and a false alarm lowers it by 1 / (1 - share).
    """
    return (chances / shares - (1 - chances) / (1 - shares)).argmax(axis=1)


def scaled(known: Floats, new: Floats) -> tuple[Floats, Floats]:
    """Both tables in standard units of the first, with its right-skewed columns on a logarithmic scale."""
    middle = np.median(known, axis=0)
    skewed = (middle > 0) & (known.max(axis=0) > 4 * middle)
    knee = np.where(skewed, middle / 10, 1)
    known, new = (np.where(skewed, np.arcsinh(cells / knee), cells) for cells in (known, new))
    spread = np.where(np.ptp(known, axis=0) > 0, known.std(axis=0), 1)
    return (known - known.mean(axis=0)) / spread, (new - known.mean(axis=0)) / spread


def ordinal_chances(known: Floats, new: Floats, codes: Rows) -> Floats:
    """Rows by classes, from one logistic regression for "above this class" per class but the last."""
    above = [chance_of(fit_logistic(known, codes > code, ridge=RIDGE), new) for code in range(codes.max())]
    falling = np.minimum.accumulate(np.column_stack(above), axis=1)
    return -np.diff(falling, axis=1, prepend=1, append=0)
