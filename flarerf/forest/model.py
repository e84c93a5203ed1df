"""A fitted forest."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import flag, one_of, whole_number
from flarerf.errors import InputError
from flarerf.forest.importance import Importances, drop_names
from flarerf.forest.options import Options
from flarerf.forest.per_class import checked_cutoff, require_plain_order
from flarerf.forest.predictors import Schema
from flarerf.forest.proximity import proximity, require_room_for_proximity
from flarerf.forest.read_only import CopiedField, freeze_arrays
from flarerf.forest.records.container import FileFormat
from flarerf.forest.records.files import save_record
from flarerf.forest.summary import summary
from flarerf.forest.tally import Tally
from flarerf.forest.tree_table import tree_table
from flarerf.forest.trees import Trees
from flarerf.r.arithmetic import r_mean
from flarerf.r.stream import RRandom, as_stream

FOREST_FILE = FileFormat(b"\x89flarerf", version=2, holds="a forest")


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
    # As the fit left it. Predictions settle tied votes from it.
    stream: RRandom = CopiedField()  # type: ignore[assignment]  # noqa: RUF009
    coefs: tuple[float, float] | None = None  # the intercept and slope of corr_bias, for centred values
    fingerprints: dict[str, int] = field(default_factory=dict)  # of the tables that it was fitted on
    formula: str | None = None  # as it was typed, for the reader; predictions go by the schema
    row_labels: pd.Index | None = None  # of the training rows, after a formula or if any were left out

    err_rate = _OutOfBag()
    confusion = _OutOfBag()
    mse = _OutOfBag()
    rsq = _OutOfBag()
    proximity = _OutOfBag()

    def __post_init__(self) -> None:
        freeze_arrays(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        freeze_arrays(self)

    @property
    def predicted(self) -> Any:
        predicted = self.out_of_bag.predicted
        return predicted if self.formula is None else pd.Series(predicted, _copy_of(self.row_labels))

    @property
    def votes(self) -> Any:
        votes = self.out_of_bag.votes
        return votes if votes is None or self.row_labels is None else votes.set_axis(self.row_labels.copy())

    @property
    def ntree(self) -> int:
        return self.options.ntree

    @property
    def mtry(self) -> int:
        return self.options.mtry

    @property
    def oob_times(self) -> NDArray[np.int32]:
        return self.out_of_bag.answers.copy()

    @property
    def fills(self) -> dict[Hashable, Any] | None:
        """With `na_action="roughfix"`, the number or level that replaces a missing value in each column."""
        schema = self.schema.variables or self.schema
        if schema.fills is None:
            return None
        return {
            name: schema.factors[at].levels[int(fill) - 1] if at in schema.factors else fill
            for at, (name, fill) in enumerate(zip(schema.names, schema.fills, strict=True))
        }

    def missing_cells(self, new: Any) -> pd.DataFrame:
        """Rows by columns: the cells of `new` that are missing or, with `fills`, hold an unseen level."""
        schema = self.schema.variables or self.schema
        return pd.DataFrame(
            np.isnan(schema.unfilled_cells(new, "the new data")), _index_of(new), schema.names.copy()
        )

    def importance(
        self, *, type: int | None = None, which_class: Any = None, scale: bool = True
    ) -> pd.DataFrame:
        """R's `importance()`: `type` 1 is by permutation, 2 by impurity; `scale` divides by the SD.

        `which_class` is R's `class`: with `type=1`, it gives that class's measure instead of the overall one.
        """
        return self.importances.table(self.schema.names.copy(), self.classes, type, which_class, scale)

    @property
    def importance_sd(self) -> pd.DataFrame | None:
        """The standard errors of the permutation importances."""
        errors = self.importances.drop_errors
        return (
            None
            if errors is None
            else pd.DataFrame(errors, self.schema.names.copy(), drop_names(self.classes), copy=True)
        )

    @property
    def local_importance(self) -> pd.DataFrame | None:
        """Columns down and training rows across, as in R."""
        local = self.importances.local
        if local is None:
            return None
        return pd.DataFrame(local, self.schema.names.copy(), _copy_of(self.row_labels), copy=True)

    def get_tree(self, k: int = 0, *, label_var: bool = False) -> pd.DataFrame:
        """R's `getTree(forest, k + 1)`, numbered from 1 as there.

        `label_var` gives the names of columns and classes, and the levels that a factor sends left.
        """
        k = whole_number("k", k, lowest=0, highest=self.ntree - 1)
        return tree_table(self.kept_trees(), k, self.schema, self.classes, flag("label_var", label_var))

    def predict(
        self,
        new: Any,
        *,
        cutoff: Any = None,
        ties: str = "random",
        seed: int | RRandom | None = None,
        threads: int | None = None,
    ) -> Any:
        """Classes as a categorical, or numbers. A forest from a formula gives a Series with the rows' labels.

        Tied votes fall as in R's first `predict()` after the fit, or else after `seed`. As in R, a stream
        is not advanced. With `ties="first"` they go to the first class, whatever the other rows are.
        """
        one_of("ties", ties, ["random", "first"])
        cells, complete = self._complete_rows(new)
        if self.classes is None:
            if cutoff is not None:
                raise InputError("cutoff is for classification, but this is a regression forest")
            means = self.kept_trees().totals(cells, 0, threads) / self.ntree
            predicted: Any = _spread(self.corrected(means), complete, np.nan)
        else:
            require_plain_order("cutoff", cutoff, self.out_of_bag.truth)
            cutoff = np.array(self.options.cutoff) if cutoff is None else checked_cutoff(cutoff, self.classes)
            stream = None if ties == "first" else vars(self)["stream"] if seed is None else as_stream(seed)
            old_version = self.options.version == "4.6-12"
            winners = self.kept_trees().winners(cells, cutoff, stream, threads, old_version=old_version)
            predicted = pd.Categorical.from_codes(
                _spread(winners, complete, -1), dtype=self._class_type, validate=False
            )
        return predicted if self.formula is None else pd.Series(predicted, _index_of(new))

    def predict_proba(self, new: Any, *, threads: int | None = None) -> pd.DataFrame:
        """Each class's share of the votes."""
        cells, complete = self._complete_rows(new)
        shares = self._vote_counts(cells, threads)
        shares /= self.ntree
        return pd.DataFrame(
            _spread(shares, complete, np.nan), _index_of(new), _copy_of(self.classes), copy=False
        )

    def predict_votes(self, new: Any, *, threads: int | None = None) -> pd.DataFrame:
        """Each class's count of votes."""
        cells, complete = self._complete_rows(new)
        counts = self._vote_counts(cells, threads).astype(np.int64)
        return pd.DataFrame(
            _spread(counts, complete, np.nan), _index_of(new), _copy_of(self.classes), copy=False
        )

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
        if self.schema.names.to_flat_index().hasnans:
            raise InputError("a model file cannot hold a column without a name")
        save_record(self, path, FOREST_FILE)

    def kept_trees(self) -> Trees:
        if self.trees is None:
            raise InputError("this forest has no trees: it was grown with keep_forest=False")
        return self.trees

    def _leaves(self, new: Any, threads: int | None) -> NDArray[np.int32]:
        return self.kept_trees().leaves(self.schema.encode(new), threads)

    def _complete_rows(self, new: Any) -> tuple[NDArray[np.float64], NDArray[np.bool_] | None]:
        """The cells of the rows that can be answered, and a mask of them unless that is every row.

        As in R, a forest from a formula has no answer for a row with a missing value.
        """
        self.kept_trees()
        allowed = self.formula is not None or self.options.na_action == "omit"
        cells = self.schema.encode(new, allow_missing=allowed)
        if allowed and not (complete := ~np.asarray(np.isnan(cells).any(axis=1))).all():
            return cells[complete], complete
        return cells, None

    def corrected(self, means: NDArray[np.float64]) -> NDArray[np.float64]:
        """Mean answers of the trees, after the line of `corr_bias` if there is one."""
        if self.coefs is None:
            return means
        return self.coefs[0] + self.coefs[1] * (means - self._centre) + self._centre

    @cached_property
    def _class_type(self) -> pd.CategoricalDtype:
        return pd.CategoricalDtype(_copy_of(self.classes))

    @cached_property
    def _centre(self) -> float:
        """The mean of `y`. A forest combined from several tables keeps only the means of its bags."""
        if self.out_of_bag.truth is not None:
            return r_mean(self.out_of_bag.truth.values)
        trees = self.kept_trees()
        return r_mean(np.asarray(trees.means)[trees.starts[:-1]])

    def _vote_counts(self, cells: NDArray[np.float64], threads: int | None) -> NDArray[np.float64]:
        if self.classes is None:
            raise InputError("a regression forest has no votes; use predict or predict_all")
        return self.kept_trees().totals(cells, len(self.classes), threads)

    def __str__(self) -> str:
        """What R prints for a forest."""
        return summary(self.task, self.options, self.out_of_bag, self.test, self.coefs)

    def __repr__(self) -> str:
        return (
            f"<Forest: {self.task}, {self.ntree} trees, {len(self.schema.names)} columns, mtry={self.mtry}>"
        )


def _spread(answers: NDArray[Any], complete: NDArray[np.bool_] | None, missing: float) -> NDArray[Any]:
    """The answers of the complete rows, in their places among all rows."""
    if complete is None:
        return answers
    spread = np.full((len(complete), *answers.shape[1:]), missing)
    spread[complete] = answers
    return spread


def _copy_of(labels: pd.Index | None) -> pd.Index | None:
    """A table shares the index that it is given, and naming its axis would rename the forest's."""
    return None if labels is None else labels.copy()


def _index_of(new: Any) -> pd.Index | None:
    return new.index.copy() if isinstance(new, pd.DataFrame) else None
