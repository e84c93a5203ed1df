"""The text that R prints for a forest."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from flarerf.forest.columns import r_label
from flarerf.forest.options import Options
from flarerf.forest.tally import Tally
from flarerf.r.printing import format_number, format_numbers, r_round, table_lines

_MOST_PRINTED_CELLS = 99_999  # R's max.print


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
        intercept, slope = map(format_number, coefs)
        lines += ["  Bias correction applied:", f"  Intercept:  {intercept}", f"      Slope:  {slope}"]
    return "\n".join(lines).rstrip()


def _scores(tally: Tally, test: bool) -> Iterator[str]:
    if (confusion := tally.confusion) is not None:
        counts = confusion.to_numpy()[:, :-1]
        with np.errstate(invalid="ignore"):
            error = format_number(r_round(100 * ((counts.sum() - counts.trace()) / counts.sum()), 2))
        yield _line("Test set error rate" if test else "OOB estimate of  error rate", f"{error}%", 35)
        yield "Confusion matrix:"
        shown = _MOST_PRINTED_CELLS // confusion.shape[1]
        yield from _table(confusion.iloc[:shown])
        if shown < len(confusion):
            yield f" [ omitted {len(confusion) - shown} rows; the attribute `confusion` has them all ]"
    elif tally.mse is not None and tally.rsq is not None:
        name, mse = (
            ("Test set MSE", r_round(tally.mse[-1], 2))
            if test
            else ("Mean of squared residuals", tally.mse[-1])
        )
        yield _line(name, format_number(mse), 35)
        yield _line("% Var explained", format_number(r_round(100 * tally.rsq[-1], 2)), 35)


def _line(name: str, value: object, width: int = 36) -> str:
    return f"{name:>{width}}: {value}"


def _table(confusion: pd.DataFrame) -> Iterator[str]:
    columns = []
    for values in confusion.to_numpy().T:
        # With many classes, a column holds few distinct counts, and each is formatted once.
        places, distinct = pd.factorize(values, use_na_sentinel=False)
        columns.append(np.array(format_numbers(distinct), object)[places].tolist())
    return table_lines(
        map(r_label, confusion.columns), columns, map(r_label, confusion.index), width=math.inf
    )
