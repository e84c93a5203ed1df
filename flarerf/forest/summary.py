"""The text that R prints for a forest."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from flarerf.forest.tally import Tally

if TYPE_CHECKING:
    from flarerf.forest.model import Forest

_DIGITS = 7


def summary(forest: "Forest") -> str:
    lines = [
        _line("Type of random forest", forest.task),
        _line("Number of trees", forest.ntree),
        _line("No. of variables tried at each split", forest.mtry),
        "",
        *_scores(forest.out_of_bag, test=False),
        *(_scores(forest.test, test=True) if forest.test else []),
    ]
    if forest.coefs:
        intercept, slope = map(_number, forest.coefs)
        lines += ["  Bias correction applied:", f"  Intercept:  {intercept}", f"      Slope:  {slope}"]
    return "\n".join(lines).rstrip()


def _scores(tally: Tally, test: bool) -> Iterator[str]:
    if (confusion := tally.confusion) is not None:
        counts = confusion.to_numpy()[:, :-1]
        with np.errstate(invalid="ignore"):
            error = _number(round(100 * ((counts.sum() - counts.trace()) / counts.sum()), 2))
        yield _line("Test set error rate" if test else "OOB estimate of  error rate", f"{error}%", 35)
        yield "Confusion matrix:"
        yield from _table(confusion)
    elif tally.mse is not None and tally.rsq is not None:
        name, mse = (
            ("Test set MSE", round(tally.mse[-1], 2))
            if test
            else ("Mean of squared residuals", tally.mse[-1])
        )
        yield _line(name, _number(mse), 35)
        yield _line("% Var explained", _number(round(100 * tally.rsq[-1], 2)), 35)


def _line(name: str, value: object, width: int = 36) -> str:
    return f"{name:>{width}}: {value}"


def _number(value: float) -> str:
    """With the fewest digits that show seven significant ones, in the shorter notation."""
    if not np.isfinite(value):
        return str(value).replace("nan", "NaN").replace("inf", "Inf")
    mantissa, exponent = f"{value:z.{_DIGITS - 1}e}".split("e")
    mantissa = mantissa.rstrip("0")
    decimals = max(0, len(mantissa.partition(".")[2]) - int(exponent))
    return min(f"{value:z.{decimals}f}", f"{mantissa.rstrip('.')}e{exponent}", key=len)


def _table(confusion: pd.DataFrame) -> Iterator[str]:
    *counts, errors = confusion.to_numpy().T
    # As in R, a column has the decimals that its most demanding number needs.
    decimals = max(
        len(np.format_float_positional(error, _DIGITS, fractional=False).partition(".")[2].rstrip("0"))
        for error in errors
    )
    cells = [[f"{count:.0f}" for count in column] for column in counts]
    cells.append([f"{error:.{decimals}f}".replace("nan", "NaN") for error in errors])
    columns = [[str(name), *column] for name, column in zip(confusion.columns, cells, strict=True)]
    labels = ["", *map(str, confusion.index)]
    label_width, widths = max(map(len, labels)), [max(map(len, column)) for column in columns]
    for label, *row in zip(labels, *columns, strict=True):
        yield " ".join([label.ljust(label_width), *map(str.rjust, row, widths)])
