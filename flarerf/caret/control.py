"""How `train` and `rfe` resample."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from flarerf._util.checks import flag, one_of, whole_number
from flarerf.caret.partitions import create_data_partition, create_resample, require_share
from flarerf.caret.summaries import Summary, default_summary
from flarerf.errors import InputError
from flarerf.evaluation.folds import Rows, create_folds
from flarerf.forest.response import Response
from flarerf.r.stream import RRandom

_DESCRIPTIONS = {
    "boot": "Bootstrapped ({number} reps)",
    "cv": "Cross-Validated ({number} fold)",
    "repeatedcv": "Cross-Validated ({number} fold, repeated {repeats} times)",
    "LOOCV": "Leave-One-Out Cross-Validation",
    "LGOCV": "Repeated Train/Test Splits Estimated ({number} reps, {percent:g}%)",
}
WITHOUT_RESAMPLES = ("oob", "none")
TRIAL_ROWS = 10


@dataclass(frozen=True, eq=False)
class Control:
    """What `train_control` and `rfe_control` return."""

    method: str
    number: int
    repeats: int
    p: float
    index: Any
    collation: str
    search: str = "grid"
    sampling: str | None = None
    class_probs: bool = False
    summary_function: Summary = default_summary
    save_predictions: str = "none"

    def __str__(self) -> str:
        number = (
            len(self.index) if self.index is not None and self.method in ("boot", "LGOCV") else self.number
        )
        description = _DESCRIPTIONS.get(self.method, "None")
        return description.format(number=number, repeats=self.repeats, percent=round(100 * self.p, 1))

    def resamples(self, y: Response, stream: RRandom) -> dict[str, Rows]:
        """The training rows of each resample, under caret's name for it. Its test rows are all the others."""
        if self.method in WITHOUT_RESAMPLES:
            return {}
        if self.index is not None:
            named = self.index if isinstance(self.index, Mapping) else _numbered("Resample", self.index)
            return {str(name): _checked_rows(rows, len(y)) for name, rows in named.items()}
        if self.method == "boot":
            return _numbered("Resample", create_resample(y, self.number, seed=stream))
        if self.method == "LGOCV":
            return _numbered("Resample", create_data_partition(y, self.number, self.p, seed=stream))
        k = len(y) if self.method == "LOOCV" else self.number
        partitions = [
            _numbered("Fold", create_folds(y, k, return_train=True, collation=self.collation, seed=stream))
            for _ in range(self.repeats)
        ]
        if self.method != "repeatedcv":
            return partitions[0]
        repeats = _numbered("Rep", partitions).items()
        return {f"{fold}.{repeat}": rows for repeat, folds in repeats for fold, rows in folds.items()}


def train_control(
    method: str = "boot",
    number: int | None = None,
    repeats: int | None = None,
    *,
    p: float = 0.75,
    search: str = "grid",
    sampling: str | None = None,
    class_probs: bool = False,
    summary_function: Summary = default_summary,
    save_predictions: bool | str = False,
    index: Any = None,
    collation: str = "en",
) -> Control:
    """caret's `trainControl`.

    Args:
        method: "boot", "cv", "repeatedcv", "LOOCV", "LGOCV" (repeated splits), "oob" or "none".
        number: The number of folds, by default 10, or of resamples, by default 25.
        repeats: How often "repeatedcv" draws its folds.
        p: The share of rows that "LGOCV" trains on.
        search: "grid" spaces the values of `mtry` evenly, and "random" draws them.
        sampling: "down" or "up" makes the classes of each fit's training rows equally large.
        class_probs: Give the summary function each class's share of the votes too.
        summary_function: `default_summary`, `two_class_summary`, or a function like them.
        save_predictions: Keep the test rows' predictions in `pred`: "all" or True, or "final" for the best
            setting's.
        index: Your own training rows for each resample, from 0, as a list or by name.
        collation: How R sorts the classes' labels: "en" in an English locale, or "C".
    """
    one_of("method", method, [*_DESCRIPTIONS, *WITHOUT_RESAMPLES])
    require_share("p", p)
    if repeats is not None and method != "repeatedcv":
        warnings.warn('repeats is ignored, as in caret, since the method is not "repeatedcv"', stacklevel=2)
    if not callable(summary_function):
        raise InputError("summary_function must be a function, such as caret.two_class_summary")
    if isinstance(save_predictions, bool):
        save_predictions = "all" if save_predictions else "none"
    folds = method in ("cv", "repeatedcv")
    return Control(
        method,
        (10 if folds else 25) if number is None else whole_number("number", number, lowest=1 + folds),
        1 if repeats is None or method != "repeatedcv" else whole_number("repeats", repeats),
        p,
        index,
        collation,
        one_of("search", search, ["grid", "random"]),
        None if sampling is None else one_of("sampling", sampling, ["down", "up"]),
        flag("class_probs", class_probs),
        summary_function,
        one_of("save_predictions", save_predictions, ["all", "final", "none"]),
    )


def rfe_control(
    method: str = "boot",
    number: int | None = None,
    repeats: int = 1,
    *,
    p: float = 0.75,
    index: Any = None,
    collation: str = "en",
) -> Control:
    """caret's `rfeControl(functions = rfFuncs)`. The options are those of `train_control`."""
    one_of("method", method, list(_DESCRIPTIONS))
    control = train_control(method, number, p=p, index=index, collation=collation)
    return replace(control, repeats=whole_number("repeats", repeats)) if method == "repeatedcv" else control


def as_control(name: str, control: Any) -> Control:
    if not isinstance(control, Control | None):
        raise InputError(
            f"{name} must come from caret.train_control or caret.rfe_control, not be {control!r}"
        )
    return control or train_control()


def held_out(training: Rows, rows: int) -> Rows:
    return np.flatnonzero(np.bincount(training, minlength=rows) == 0)


def spend_trial_draws(y: Response, stream: RRandom, *, among: int, probabilities: bool) -> None:
    """caret tries its summary function on made-up predictions. The fits must start after those draws."""
    size = min(TRIAL_ROWS, len(y))
    for _ in range(2):
        stream.sample(among, size)
    if probabilities and y.classes is not None:
        stream.runif(size * len(y.classes))


def _numbered(prefix: str, items: Sequence[Any]) -> dict[str, Any]:
    digits = len(str(len(items)))
    return {f"{prefix}{number:0{digits}}": item for number, item in enumerate(items, 1)}


def _checked_rows(given: Any, count: int) -> Rows:
    rows = np.asarray(given)
    if (
        rows.ndim != 1
        or rows.dtype.kind not in "iu"
        or not len(rows)
        or rows.min() < 0
        or rows.max() >= count
    ):
        raise InputError(f"index must hold a list of rows for each resample, from 0 to {count - 1:,}")
    return rows.astype(np.int64)
