"""Which of a record's values raise or lower its forecast most."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from flarerf.solar.forecast.features import FEATURES, HISTORY_FEATURES, KEYWORDS, LIMB_FEATURES, features_of
from flarerf.solar.forecast.model import ForecastModel, log_odds
from flarerf.solar.parameters import PARAMETERS

EARLIER_FLARES, LIMB = "Earlier flares", "Position near the limb"
_SMALLEST_FACTOR = 1.15
_MEANINGS = {parameter.name: parameter.meaning for parameter in PARAMETERS}


class Driver(NamedTuple):
    name: str
    factor: float  # by which it multiplies the odds of a flare of at least M
    meaning: str | None
    value: str  # a keyword's value beside a typical one


def drivers_of(record: pd.DataFrame, model: ForecastModel, most: int = 3) -> list[Driver]:
    """What most raises one usable record's forecast above a typical region's, or lowers it below.

    Each keyword in turn is set to a typical region's value, the history to no flares, and the position to
    the centre of the disc. The keywords rise and fall together, so this tells what the model uses, not what
    causes flares.
    """
    own = features_of(record)[0]
    typical = features_of(pd.DataFrame([{name: keyword.typical for name, keyword in KEYWORDS.items()}]))[0]
    typical[HISTORY_FEATURES] = 0 * own[HISTORY_FEATURES]  # An unknown history stays unknown.
    groups = {name: [FEATURES.index(name)] for name in KEYWORDS}
    groups |= {EARLIER_FLARES: HISTORY_FEATURES, LIMB: LIMB_FEATURES}
    changed = np.tile(own, (len(groups), 1))
    for row, columns in zip(changed, groups.values(), strict=True):
        row[columns] = typical[columns]
    odds = log_odds(model.probabilities(np.vstack([own, typical, changed]))[:, 1])
    direction = np.sign(odds[0] - odds[1])
    effects = pd.Series(direction * (odds[0] - odds[2:]), list(groups)).nlargest(most)
    strong = effects[effects > np.log(_SMALLEST_FACTOR)]
    return [
        Driver(name, np.exp(direction * strong[name]), _MEANINGS.get(name), _against_typical(name, record))
        for name in strong.index
    ]


def _against_typical(name: str, record: pd.DataFrame) -> str:
    if name not in KEYWORDS:
        return ""
    value, typical = (
        f"{number:,.0f}" if 100 <= number < 1e6 else f"{number:.3g}"
        for number in (record[name].iloc[0], KEYWORDS[name].typical)
    )
    return f"{value} (typical: {typical})"
