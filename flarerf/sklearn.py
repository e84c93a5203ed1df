"""scikit-learn estimators that grow R's forests, and a splitter that draws caret's folds."""

import numbers
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import MAX_INTEGER, one_of, thread_count, whole_number
from flarerf.errors import InputError
from flarerf.evaluation.folds import create_folds
from flarerf.forest.columns import named_table
from flarerf.forest.fit import random_forest
from flarerf.forest.predictors import Predictors, as_predictors
from flarerf.forest.response import Response, encode_response
from flarerf.r.stream import RRandom, as_stream

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.model_selection import BaseCrossValidator
    from sklearn.utils import check_array, check_consistent_length, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets, type_of_target
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("flarerf.sklearn needs scikit-learn 1.6 or newer: install flarerf[sklearn]") from error

__all__ = ["EXPECTED_FAILED_CHECKS", "CaretKFold", "RandomForestClassifier", "RandomForestRegressor"]

EXPECTED_FAILED_CHECKS = {
    "check_sample_weight_equivalence_on_dense_data": (
        "a row of weight 2 is drawn as often as two copies of it, but not by the same random numbers"
    )
}

_VOTES_PER_BLOCK = 1 << 20

Seed = int | RRandom | np.random.RandomState | None


def _seed(random_state: Seed) -> int | RRandom | None:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(MAX_INTEGER))
    return random_state.copy() if isinstance(random_state, RRandom) else random_state


@dataclass(kw_only=True, eq=False, repr=False)
class _Estimator(BaseEstimator):
    ntree: int = 500
    mtry: int | None = None
    replace: bool = True
    sampsize: Any = None
    nodesize: int | None = None
    maxnodes: int | None = None
    importance: bool = False
    splits: str = "best"
    streams: str = "single"
    na_action: str = "fail"
    version: str = "4.7"
    random_state: Seed = None
    n_jobs: int | None = -1

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow `forest_`. `sample_weight` is each row's chance of being drawn, as R's `weights`."""
        one_of("na_action", self.na_action, ["fail", "roughfix"])
        x = self._table(X, y=y, reset=True)
        if not _is_categorical(y):
            y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(x, y)
        if isinstance(sample_weight, numbers.Real):
            sample_weight = np.full(len(x), sample_weight)
        if sample_weight is not None and not np.asarray(sample_weight).any():
            raise InputError("every sample_weight is zero")
        options = self.get_params()
        del options["n_jobs"]
        seed = _seed(options.pop("random_state"))
        response, table = self._response(y), as_predictors(x, allow_missing=self.na_action == "roughfix")
        self.forest_ = random_forest(
            table, response, weights=sample_weight, seed=seed, threads=self._threads(), **options
        )
        return self

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the fall in impurity. `forest_.importance()` has R's measures."""
        check_is_fitted(self)
        falls = self.forest_.importances.impurity
        return falls / (falls.sum() or 1)

    def apply(self, X: Any) -> NDArray[np.int32]:
        """Rows by trees: the leaf that each row reaches."""
        new = self._new_rows(X)
        return self.forest_.predict_nodes(new, threads=self._threads())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "forest_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.na_action == "roughfix"
        return tags

    def _response(self, y: Any) -> Response:
        raise NotImplementedError

    def _table(self, X: Any, y: Any = "no_validation", *, reset: bool) -> Any:
        """A table with names becomes a DataFrame, as its text and categorical columns are factors."""
        if (table := named_table(X, "X")) is None:
            finite = "allow-nan" if self.na_action == "roughfix" else True
            table = check_array(X, estimator=self, input_name="X", ensure_all_finite=finite)
        validate_data(self, table, y, reset=reset, skip_check_array=True)
        return table

    def _new_rows(self, X: Any) -> Predictors:
        check_is_fitted(self)
        table, schema = self._table(X, reset=False), self.forest_.schema
        # scikit-learn has compared the names; those that are not text go by position.
        if isinstance(table, pd.DataFrame) and not table.columns.equals(schema.names):
            table = table.set_axis(schema.names, axis="columns")
        return Predictors(schema.encode(table, "X"), schema)

    def _threads(self) -> int:
        jobs = 1 if self.n_jobs is None else self.n_jobs
        if isinstance(jobs, numbers.Integral) and jobs < 0:
            return max(1, thread_count(None) + 1 + int(jobs))
        return whole_number("n_jobs", jobs)


def _is_categorical(y: Any) -> bool:
    return isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)


@dataclass(kw_only=True, eq=False, repr=False)
class RandomForestClassifier(ClassifierMixin, _Estimator):
    """`flarerf.random_forest` for classes, with its options; `random_state` is its `seed`.

    `classes_` is sorted, as scikit-learn needs. A categorical `y` keeps its own order in `forest_`, and in
    the lists given to `classwt`, `cutoff` and `sampsize`.
    """

    classwt: Any = None
    cutoff: Any = None

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the most votes for its cutoff. A tie goes to the first in `classes_`."""
        cells, trees = self._new_rows(X).cells, self.forest_.kept_trees()
        cutoff = np.array(self.forest_.options.cutoff)
        winners, step = np.empty(len(cells), np.intp), max(1, _VOTES_PER_BLOCK // len(cutoff))
        for start in range(0, len(cells), step):
            votes = trees.totals(cells[start : start + step], len(cutoff), self._threads())
            winners[start : start + step] = (votes / len(trees) / cutoff)[:, self._order].argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the votes."""
        new = self._new_rows(X)
        return self.forest_.predict_proba(new, threads=self._threads()).to_numpy()[:, self._order]

    @property
    def oob_score_(self) -> float:
        """The out-of-bag accuracy."""
        check_is_fitted(self)
        return 1 - self.forest_.err_rate.iloc[-1, 0]

    def _response(self, y: Any) -> Response:
        check_classification_targets(np.asarray(y))
        response = encode_response(y, "classification").without_empty_classes()
        known = np.asarray(response.classes, dtype=None if _is_categorical(y) else y.dtype)
        if len(known) < 2:
            raise InputError("classification needs at least two classes, but y holds only one class")
        self._order = np.argsort(known)
        self.classes_ = known[self._order]
        return response


@dataclass(kw_only=True, eq=False, repr=False)
class RandomForestRegressor(RegressorMixin, _Estimator):
    """`flarerf.random_forest` for numbers, with its options; `random_state` is its `seed`."""

    n_perm: int = 1
    corr_bias: bool = False

    def predict(self, X: Any) -> NDArray[np.float64]:
        new = self._new_rows(X)
        return np.asarray(self.forest_.predict(new, threads=self._threads()))

    @property
    def oob_score_(self) -> float:
        """The out-of-bag R²."""
        check_is_fitted(self)
        return self.forest_.rsq[-1]

    def _response(self, y: Any) -> Response:
        return encode_response(y, "regression")


class CaretKFold(BaseCrossValidator):
    """The folds of caret's `createFolds`, or with `n_repeats` of `createMultiFolds`.

    As is usual in scikit-learn, a `y` of whole numbers holds classes, unless `task` is "regression".
    """

    def __init__(
        self, n_splits: int = 10, *, n_repeats: int = 1, task: str | None = None, random_state: Seed = None
    ) -> None:
        self.n_splits, self.n_repeats, self.task, self.random_state = n_splits, n_repeats, task, random_state
        # caret leaves out empty folds, so `get_n_splits` must draw just what `split` will.
        self._stream = as_stream(_seed(random_state))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits * self.n_repeats if y is None else sum(1 for _ in self._iter_test_indices(X, y))

    def _iter_test_indices(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[NDArray[Any]]:
        if y is None:
            raise InputError("caret's folds are balanced by y, so split needs it")
        task = self.task or ("regression" if type_of_target(y) == "continuous" else "classification")
        response, stream = encode_response(y, task), self._stream.copy()
        for _ in range(whole_number("n_repeats", self.n_repeats)):
            yield from create_folds(response, whole_number("n_splits", self.n_splits, lowest=2), seed=stream)
