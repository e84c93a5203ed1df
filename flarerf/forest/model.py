"""A fitted forest."""

from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._engine import core
from flarerf._util.checks import flag, whole_number
from flarerf.errors import InputError
from flarerf.forest.importance import Importances, drop_names
from flarerf.forest.options import Options
from flarerf.forest.per_class import checked_cutoff
from flarerf.forest.predictors import Schema
from flarerf.forest.proximity import proximity, require_room_for_proximity
from flarerf.forest.response import Response
from flarerf.forest.summary import summary
from flarerf.forest.tally import Tally
from flarerf.forest.tree_table import tree_table
from flarerf.forest.trees import Trees
from flarerf.r.stream import RRandom, as_stream


class _OutOfBag:
    """An attribute of the forest that its out-of-bag tally holds."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, forest: "Forest | None", owner: type) -> Any:
        return self if forest is None else getattr(forest.out_of_bag, self.name)


@dataclass(frozen=True, eq=False, repr=False)
class Forest:
    """What `random_forest` returns. Nothing changes it after the fit, so threads can share it.

    `predicted`, `votes`, `err_rate`, `confusion`, `mse`, `rsq` and `proximity` are out of bag, as in R;
    `test` has the same for the test set.
    """

    task: str  # "classification", "regression" or "unsupervised"
    schema: Schema
    classes: pd.Index | None
    options: Options
    trees: Trees | None  # None with keep_forest=False
    out_of_bag: Tally
    test: Tally | None
    importances: Importances
    inbag: NDArray[np.int32] | None  # rows by trees: the times each row was drawn
    seed: int | None  # None if the fit was given a stream
    stream: RRandom  # as the fit left it; predictions settle tied votes from a copy
    coefs: tuple[float, float] | None = None  # the intercept and slope of corr_bias
    fingerprints: dict[str, int] = field(default_factory=dict)  # of the tables that it was fitted on

    predicted = _OutOfBag()
    votes = _OutOfBag()
    err_rate = _OutOfBag()
    confusion = _OutOfBag()
    mse = _OutOfBag()
    rsq = _OutOfBag()
    proximity = _OutOfBag()

    @property
    def ntree(self) -> int:
        return self.options.ntree

    @property
    def mtry(self) -> int:
        return self.options.mtry

    @property
    def oob_times(self) -> NDArray[np.int32]:
        return self.out_of_bag.answers

    def importance(
        self, *, type: int | None = None, which_class: Any = None, scale: bool = True
    ) -> pd.DataFrame:
        """R's `importance()`: `type` 1 is by permutation, 2 by impurity; `scale` divides by the SD.

        `which_class` is R's `class`: with `type=1`, it gives that class's measure instead of the overall one.
        """
        return self.importances.table(self.schema.names, self.classes, type, which_class, scale)

    @property
    def importance_sd(self) -> pd.DataFrame | None:
        """The standard errors of the permutation importances."""
        errors = self.importances.drop_errors
        return (
            None
            if errors is None
            else pd.DataFrame(errors, self.schema.names, drop_names(self.classes), copy=True)
        )

    @property
    def local_importance(self) -> pd.DataFrame | None:
        """Columns down and training rows across, as in R."""
        local = self.importances.local
        return None if local is None else pd.DataFrame(local, self.schema.names, copy=True)

    def get_tree(self, k: int = 0, *, label_var: bool = False) -> pd.DataFrame:
        """R's `getTree(forest, k + 1)`, numbered from 1 as there.

        `label_var` gives the names of columns and classes, and the levels that a factor sends left.
        """
        k = whole_number("k", k, lowest=0, highest=self.ntree - 1)
        return tree_table(self.kept_trees(), k, self.schema, self.classes, flag("label_var", label_var))

    def predict(
        self, new: Any, *, cutoff: Any = None, seed: int | RRandom | None = None, threads: int | None = None
    ) -> pd.Categorical | NDArray[np.float64]:
        """Classes or numbers for new rows.

        Tied votes fall as in R's first `predict()` after the fit, or else after `seed`. As in R, a stream
        is not advanced.
        """
        if self.classes is None:
            if cutoff is not None:
                raise InputError("cutoff is for classification, but this is a regression forest")
            means = self.kept_trees().totals(self.schema.encode(new), 0, threads) / self.ntree
            return means if self.coefs is None else self.coefs[0] + self.coefs[1] * means
        cutoff = np.array(self.options.cutoff) if cutoff is None else checked_cutoff(cutoff, self.classes)
        votes = self._vote_counts(new, threads)
        winners = np.empty(len(votes), np.int32)
        stream = self.stream if seed is None else as_stream(seed)
        core.choose_classes(votes, self.ntree, cutoff, stream.words, winners)
        return Response(winners, self.classes).decoded()

    def predict_proba(self, new: Any, *, threads: int | None = None) -> pd.DataFrame:
        """Each class's share of the votes."""
        return pd.DataFrame(self._vote_counts(new, threads) / self.ntree, _index_of(new), self.classes)

    def predict_votes(self, new: Any, *, threads: int | None = None) -> pd.DataFrame:
        """Each class's count of votes."""
        return pd.DataFrame(self._vote_counts(new, threads).astype(np.int64), _index_of(new), self.classes)

    def predict_all(self, new: Any, *, threads: int | None = None) -> NDArray[Any]:
        """Rows by trees: each tree's answer."""
        answers = self.kept_trees().answers(self._leaves(new, threads))
        return answers if self.classes is None else self.classes.to_numpy()[answers.astype(np.intp)]

    def predict_nodes(self, new: Any, *, threads: int | None = None) -> NDArray[np.int32]:
        """Rows by trees: the leaf that each row reaches, by its number in `get_tree`."""
        return self._leaves(new, threads) + np.int32(1)

    def predict_proximity(self, new: Any, *, threads: int | None = None) -> NDArray[np.float64]:
        """The share of trees in which each two new rows reach the same leaf."""
        cells = self.schema.encode(new)
        require_room_for_proximity(len(cells), len(cells))
        return proximity(self.kept_trees().leaves(cells, threads))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole forest to one file, atomically. `flarerf.load` opens it."""
        from flarerf.forest.io.storage import save

        save(self, path)

    def kept_trees(self) -> Trees:
        if self.trees is None:
            raise InputError("this forest has no trees: it was grown with keep_forest=False")
        return self.trees

    def _leaves(self, new: Any, threads: int | None) -> NDArray[np.int32]:
        return self.kept_trees().leaves(self.schema.encode(new), threads)

    def _vote_counts(self, new: Any, threads: int | None) -> NDArray[np.float64]:
        if self.classes is None:
            raise InputError("a regression forest has no votes; use predict or predict_all")
        return self.kept_trees().totals(self.schema.encode(new), len(self.classes), threads)

    def __str__(self) -> str:
        """What R prints for a forest."""
        return summary(self)

    def __repr__(self) -> str:
        return (
            f"<Forest: {self.task}, {self.ntree} trees, {len(self.schema.names)} columns, mtry={self.mtry}>"
        )


def _index_of(new: Any) -> pd.Index | None:
    return new.index if isinstance(new, pd.DataFrame) else None
