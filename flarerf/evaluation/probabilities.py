"""Scores of forecast probabilities: are they sharp, do they rank the rows, and do they mean what they say?"""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from flarerf._util.checks import whole_number
from flarerf.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Floats = NDArray[np.float64]


def brier_skill(events: ArrayLike, chances: ArrayLike, climatology: ArrayLike) -> float:
    """The share of `climatology`'s squared error that `chances` remove: 1 is perfect, and 0 is no better.

    `climatology` is the event's rate in the *training* rows: one number, or one for each row.
    """
    happened, forecast = _checked(events, chances)
    if np.ndim(climatology) == 0:
        climatology = np.full(len(happened), climatology)
    reference = _checked(happened, climatology, "climatology")[1]
    return float(skill(((forecast - happened) ** 2).sum(), ((reference - happened) ** 2).sum()))


def skill(error: Any, reference: Any) -> Floats:
    """The share of the reference's error that is gone; NaN where it has none."""
    return 1 - error / np.where(reference > 0, reference, np.nan)


def roc_area(events: ArrayLike, chances: ArrayLike) -> float:
    """How often an event has a higher probability than a non-event, ties as half. NaN unless both occur."""
    happened, forecast = _checked(events, chances)
    if happened.all() or not happened.any():
        return np.nan
    return float(roc_placements(happened, forecast)[happened].mean())


def roc_placements(events: NDArray[np.bool_], probabilities: Floats) -> Floats:
    """Each row's share of the other outcome's rows against which it is rightly ranked, with ties as half.

    Their mean over the events is the ROC area, and so is their mean over the other rows (DeLong et al.
    1988). To first order, a resample's area is the sum of its two means less the whole sample's area, so a
    bootstrap needs only sums. Placements are 0 unless both outcomes occur.
    """
    rank = np.unique(probabilities, return_inverse=True)[1]
    others, hits = np.bincount(2 * rank + events, minlength=2 * rank.max() + 2).reshape(-1, 2).T
    others_below = (others.cumsum() - others / 2) / max(others.sum(), 1)
    hits_above = (hits.sum() - hits.cumsum() + hits / 2) / max(hits.sum(), 1)
    return np.where(events, others_below[rank], hits_above[rank])


def reliability(events: ArrayLike, chances: ArrayLike, *, bins: int = 10) -> pd.DataFrame:
    """For each equal step of probability with rows: their mean `chance`, observed `frequency` and number."""
    happened, forecast = _checked(events, chances)
    edges = np.linspace(0, 1, whole_number("bins", bins, highest=1000) + 1)
    table = pd.DataFrame({"chance": forecast, "frequency": happened})
    steps = table.groupby(np.searchsorted(edges[1:-1], forecast))
    return steps.mean().assign(rows=steps.size()).reset_index(drop=True)


def plot_reliability(
    events: ArrayLike, chances: ArrayLike, *, bins: int = 10, ax: "Axes | None" = None, **look: Any
) -> "Axes":
    """A reliability diagram, with larger dots for more rows. `look`, such as `label`, goes to `ax.plot`."""
    from flarerf.forest.tools.plots import axis_or_new

    ax, table = axis_or_new(ax), reliability(events, chances, bins=bins)
    if not ax.lines:
        ax.plot([0, 1], [0, 1], color="0.6", linewidth=1)
    (line,) = ax.plot(table["chance"], table["frequency"], **{"linewidth": 1, **look})
    ax.scatter(table["chance"], table["frequency"], 5 * table["rows"] ** 0.4, color=line.get_color())
    ax.set(xlabel="Forecast probability", ylabel="Observed frequency")
    return ax


def _checked(
    events: ArrayLike, chances: ArrayLike, name: str = "chances"
) -> tuple[NDArray[np.bool_], Floats]:
    try:
        happened, forecast = np.asarray(events, np.float64), np.asarray(chances, np.float64)
    except (ValueError, TypeError):
        raise InputError(f"events must be True or False, as in y == 'X', and {name} numbers") from None
    if happened.ndim != 1 or not len(happened) or happened.shape != forecast.shape:
        raise InputError(
            f"events and {name} need one value for each row, not shapes {happened.shape} and {forecast.shape}"
        )
    for what, values, valid, wanted in [
        ("events", happened, (happened == 0) | (happened == 1), "True or False"),
        (name, forecast, (forecast >= 0) & (forecast <= 1), "from 0 to 1"),
    ]:
        if not valid.all():
            raise InputError(f"{what} must be {wanted}, but row {valid.argmin()} is {values[valid.argmin()]}")
    return happened == 1, forecast
