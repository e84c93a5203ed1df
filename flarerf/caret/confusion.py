"""caret's `confusionMatrix`, with its layout and statistics."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import listed, one_of, position_of
from flarerf.caret.partitions import require_share
from flarerf.caret.summaries import agreement
from flarerf.errors import InputError
from flarerf.evaluation.scores import count_confusions
from flarerf.forest.columns import r_label
from flarerf.r.factors import as_factor
from flarerf.r.printing import format_number, format_numbers, format_p_values, r_round, table_lines

_DIGITS = 4
_PREDICTIVE_VALUES = ["Sensitivity", "Specificity", "Pos Pred Value", "Neg Pred Value"]
_RETRIEVAL = ["Precision", "Recall", "F1"]
_HIDDEN_BY_MODE = {"sens_spec": _RETRIEVAL, "prec_recall": _PREDICTIVE_VALUES, "everything": []}
# R prints NaN where these divide zero by zero, but NA where one of their inputs is undefined.
_INPUTS = {
    "Pos Pred Value": ["Sensitivity", "Specificity"],
    "Neg Pred Value": ["Sensitivity", "Specificity"],
    "F1": ["Precision", "Recall"],
}


@dataclass(frozen=True, eq=False, repr=False)
class ConfusionMatrix:
    """What `confusion_matrix` returns. It prints as caret's does."""

    table: pd.DataFrame  # predictions down and the reference across
    overall: pd.Series
    by_class: Any  # a Series for the positive one of two classes; else a DataFrame with a row per class
    positive: Any  # None for more than two classes
    mode: str

    def __str__(self) -> str:
        table = self.table.rename(index=r_label, columns=r_label)
        shown = self.by_class.T.drop(_HIDDEN_BY_MODE[self.mode])
        counts = np.strings.rjust(table.to_numpy().T.astype(str), len(str(table.max(axis=None)))).tolist()
        labels = [
            str(label) if table.index.name is None else _indented(label, table) for label in table.index
        ]
        lines = ["Confusion Matrix and Statistics", ""]
        lines += table_lines(
            table.columns, counts, labels, corner=table.index.name or "", title=table.columns.name
        )
        if len(table) == 2:
            pairs = [
                *zip(shown.index, _formatted(shown), strict=True),
                ("", ""),
                ("'Positive' Class", r_label(self.positive)),
            ]
            lines += _pair_lines([*self._overall_pairs(), ("", ""), *pairs, ("", "")])
        else:
            lines += ["", "Overall Statistics", *_pair_lines(list(self._overall_pairs()))]
            lines += ["", "Statistics by Class:", ""]
            lines += table_lines(
                shown.columns, [_formatted(column) for _, column in shown.items()], shown.index
            )
        return "\n".join(lines)

    __repr__ = __str__

    def _overall_pairs(self) -> Iterator[tuple[str, str]]:
        texts = {name: format_number(r_round(value, _DIGITS)) for name, value in self.overall.items()}
        p_values = format_p_values(self.overall[["AccuracyPValue", "McnemarPValue"]].tolist(), _DIGITS)
        yield from [("", ""), ("Accuracy", texts["Accuracy"])]
        yield "95% CI", f"({texts['AccuracyLower']}, {texts['AccuracyUpper']})"
        yield "No Information Rate", texts["AccuracyNull"]
        yield from [("P-Value [Acc > NIR]", p_values[0]), ("", ""), ("Kappa", texts["Kappa"]), ("", "")]
        yield "Mcnemar's Test P-Value", p_values[1]


def confusion_matrix(
    data: Any,
    reference: Any = None,
    *,
    positive: Any = None,
    prevalence: Any = None,
    mode: str = "sens_spec",
) -> ConfusionMatrix:
    """Compare predicted classes with true ones. The predictions come first, unlike in `fr.confusion_matrix`.

    Args:
        data: The predicted classes; or, alone, a square table of counts with the predictions down.
        reference: The true classes. Rows in which either is missing are left out.
        positive: Which of two classes is the event. By default the first.
        prevalence: The event's share for the predictive values, or one per class. By default as observed.
        mode: Which statistics are printed: "sens_spec", "prec_recall" or "everything".
    """
    one_of("mode", mode, list(_HIDDEN_BY_MODE))
    table = _given_counts(data) if reference is None else _counted(data, reference)
    counts, classes = table.to_numpy(), table.columns
    if len(classes) < 2 or not counts.sum():
        raise InputError("a confusion matrix needs at least two classes, and some rows")
    event = 0 if positive is None else position_of("positive", positive, classes)
    by_class = _class_statistics(counts, _prevalences(prevalence, classes))
    if len(classes) == 2:
        return ConfusionMatrix(
            table, _overall(counts), by_class.iloc[event].rename(None), classes[event], mode
        )
    by_class.index = pd.Index([f"Class: {r_label(label)}" for label in classes])
    return ConfusionMatrix(table, _overall(counts), by_class, None, mode)


def _counted(data: Any, reference: Any) -> pd.DataFrame:
    predicted, observed = as_factor(data), as_factor(reference)
    if len(predicted) != len(observed):
        raise InputError(
            f"there are {len(predicted)} predictions, but the reference has {len(observed)} values"
        )
    classes = observed.categories
    others = predicted.categories.difference(classes, sort=False)
    # A test set may lack a class that was predicted, but probabilities or other labels are a mistake.
    if len(others) == len(predicted.categories) or (len(others) and others.dtype.kind == "f"):
        raise InputError(f"the predicted classes {listed(others)} are not among {listed(classes)}")
    classes = classes.append(others)
    codes = np.array([side.set_categories(classes).codes for side in (predicted, observed)])
    down, across = codes[:, (codes >= 0).all(axis=0)]
    counts = count_confusions(down, across, len(classes))
    return pd.DataFrame(counts, classes.rename("Prediction"), classes.rename("Reference"))


def _given_counts(data: Any) -> pd.DataFrame:
    counts = np.asarray(data)
    if (
        counts.ndim != 2
        or counts.dtype.kind not in "iu"
        or len(counts) != counts.shape[1]
        or (counts < 0).any()
    ):
        raise InputError("give the predictions and the reference, or else one square table of counts")
    table = pd.DataFrame(data)
    if table.index.tolist() != table.columns.tolist():
        raise InputError("the table must have the same classes in the same order down and across")
    return table


def _prevalences(given: Any, classes: pd.Index) -> NDArray[np.float64] | None:
    if given is None:
        return None
    shares = [given] * 2 if len(classes) == 2 else pd.Series(given).reindex(classes).tolist()
    for share in shares:
        require_share("prevalence" if len(classes) == 2 else "the prevalence of each class, by label,", share)
    return np.array(shares)


def _overall(counts: NDArray[np.int64]) -> pd.Series:
    from scipy import special

    total, right = counts.sum(), counts.trace()
    commonest = counts.sum(axis=0).max() / total
    # The interval is Clopper and Pearson's, and the test is the exact binomial one.
    return pd.Series(
        agreement(counts)
        | {
            "AccuracyLower": special.betaincinv(right, total - right + 1, 0.025) if right else 0,
            "AccuracyUpper": special.betaincinv(right + 1, total - right, 0.975) if right < total else 1,
            "AccuracyNull": commonest,
            "AccuracyPValue": special.betainc(right, total - right + 1, commonest) if right else 1,
            "McnemarPValue": special.chdtrc(len(counts) * (len(counts) - 1) / 2, _mcnemar_statistic(counts)),
        }
    )


def _mcnemar_statistic(counts: NDArray[np.int64]) -> float:
    """For more than two classes it is Bowker's. Only two get a continuity correction."""
    upper = np.triu_indices(len(counts), 1)
    differences = np.abs(counts - counts.T)[upper].astype(float)
    if len(counts) == 2 and differences.any():
        differences -= 1
    with np.errstate(invalid="ignore"):
        return float((differences**2 / (counts + counts.T)[upper]).sum())


def _class_statistics(counts: NDArray[np.int64], prevalence: NDArray[np.float64] | None) -> pd.DataFrame:
    """Each class against all the others."""
    total, hits, predicted, observed = counts.sum(), counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    share = observed / total if prevalence is None else prevalence
    with np.errstate(invalid="ignore"):
        recall, precision = hits / observed, hits / predicted
        specificity = (total - observed - predicted + hits) / (total - observed)
        true_positives, true_negatives = recall * share, specificity * (1 - share)
        statistics = {
            "Sensitivity": recall,
            "Specificity": specificity,
            "Pos Pred Value": true_positives / (true_positives + (1 - specificity) * (1 - share)),
            "Neg Pred Value": true_negatives / ((1 - recall) * share + true_negatives),
            "Precision": precision,
            "Recall": recall,
            "F1": 2 * precision * recall / (precision + recall),
            "Prevalence": share,
            "Detection Rate": hits / total,
            "Detection Prevalence": predicted / total,
            "Balanced Accuracy": (recall + specificity) / 2,
        }
    return pd.DataFrame(statistics)


def _formatted(statistics: pd.Series) -> list[str]:
    texts = [text.strip() for text in format_numbers(statistics, _DIGITS, "NA")]
    for at, name in enumerate(statistics.index):
        if texts[at] == "NA" and name in _INPUTS and statistics[_INPUTS[name]].notna().all():
            texts[at] = "NaN"
    width = max(map(len, texts))
    return [text.rjust(width) for text in texts]


def _indented(label: Any, table: pd.DataFrame) -> str:
    """R sets the labels of a table's rows in from its corner by at least two spaces."""
    widest = max(len(str(name)) for name in table.index)
    return " " * max(2, len(str(table.index.name)) - widest) + str(label)


def _pair_lines(pairs: list[tuple[str, Any]]) -> list[str]:
    names = [f"{name} :" if name else "" for name, _ in pairs]
    name_width, value_width = max(map(len, names)), max(len(str(value)) for _, value in pairs)
    return [
        f" {name:>{name_width}} {value!s:{value_width}}"
        for name, (_, value) in zip(names, pairs, strict=True)
    ]
