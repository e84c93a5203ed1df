"""The event "this class or a higher one", which `evaluate --at-least` scores."""

from dataclasses import dataclass, replace
from shlex import quote
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import listed
from flarerf.errors import InputError
from flarerf.evaluation.probabilities import Floats
from flarerf.forest.response import Response
from flarerf.workflows.arguments import label_named
from flarerf.workflows.dataset import Dataset


@dataclass(frozen=True)
class Event:
    label: Any
    lowest: int  # The event is this class code or a higher one.

    def probabilities(self, shares: Floats) -> Floats:
        # Rounding makes equal counts of votes equal, however they are spread over the classes.
        return shares[..., self.lowest :].sum(axis=-1).round(12)


def define_event(dataset: Dataset, typed: str) -> tuple[Dataset, Event]:
    """The data with its classes from lowest to highest, and the event."""
    classes, name = dataset.y.classes, dataset.target
    if classes is None:
        raise InputError(f"--at-least needs classes, but {name!r} is read for regression")
    scale = classes.tolist()
    if not dataset.ordered_target and set(scale) <= set(dataset.solar.class_order):
        scale = list(dataset.solar.class_order)
    elif not dataset.ordered_target and pd.to_numeric(pd.Series(classes), errors="coerce").hasnans:
        raise InputError(
            f"--at-least needs the order of the classes {listed(classes)}; "
            f"list them from lowest to highest, as in --ordered {quote(f'{name}=low,high')}"
        )
    ordered = pd.Index([label for label in scale if label in classes])
    if (label := label_named(typed.strip(), scale)) not in scale:
        raise InputError(f"--at-least must be one of {listed(ordered[1:])}, not {typed!r}")
    lowest = int(ordered.isin(scale[: scale.index(label)]).sum())
    if not 0 < lowest < len(ordered):
        raise InputError(f"{'no' if lowest else 'every'} row is at least {label}, so that cannot be scored")
    codes = ordered.get_indexer(classes).astype(np.int32)[dataset.y.values]
    return replace(dataset, y=Response(codes, ordered)), Event(label, lowest)


def alarm_level(events: NDArray[np.bool_], probabilities: Floats) -> float:
    """The probability above which alarms give these rows their best TSS. Rows without one do not count."""
    known = ~np.isnan(probabilities)
    levels, rank = np.unique(probabilities[known], return_inverse=True)
    others, hits = np.bincount(2 * rank + events[known], minlength=2 * len(levels)).reshape(-1, 2).T
    if not (hits.any() and others.any()):
        return 0.5
    return float(levels[np.argmax(others.cumsum() / others.sum() - hits.cumsum() / hits.sum())])
