"""The text that R prints for a forest."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from flarerf.forest.options import Options
from flarerf.forest.tally import Tally

_DIGITS = 7


def summary(
    task: str, options: Options, out_of_bag: Tally, test: Tally | None, coefs: tuple[float, float] | None
) -> str:
    lines = [
        _line("Type of random forest", task),
        _line("Number of trees", options.ntree),
        _line("No. of variables tried at each split", options.mtry),
        "",
        *_scores(out_of_bag, test=False),
        *(_scores(test, test=True) if test else []),
    ]
    if coefs:
        intercept, slope = map(_number, coefs)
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
    return _numbers([value])[0]


def _numbers(values: Collection[float]) -> list[str]:
    """As R shows a column: in the narrower notation, with the digits that its most demanding number needs."""
    shown = [f"{value:.{_DIGITS - 1}e}".split("e") for value in values if np.isfinite(value)]
    places = [(len(mantissa.rstrip("0").partition(".")[2]), int(exponent)) for mantissa, exponent in shown]
    fixed = max([0, *(digits - exponent for digits, exponent in places)])
    scientific = max([0, *(digits for digits, _ in places)])
    notations = [[f"{value:z.{form}}" for value in values] for form in (f"{fixed}f", f"{scientific}e")]
    texts = min(notations, key=lambda column: max(map(len, column)))
    return [text.replace("nan", "NaN").replace("inf", "Inf") for text in texts]


def _table(confusion: pd.DataFrame) -> Iterator[str]:
    labels = ["", *map(str, confusion.index)]
    width = max(map(len, labels))
    columns = [[label.ljust(width) for label in labels]]
    for name, values in zip(confusion.columns, confusion.to_numpy().T, strict=True):
        # With many classes, a column holds few distinct counts, and each is formatted once.
        places, distinct = pd.factorize(values, use_na_sentinel=False)
        texts = [str(name), *_numbers(distinct)]
        width = max(map(len, texts))
        padded = np.array([text.rjust(width) for text in texts], object)
        columns.append([padded[0], *padded[places + 1].tolist()])
    return map(" ".join, zip(*columns, strict=True))
