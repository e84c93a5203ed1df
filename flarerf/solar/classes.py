"""GOES flare classes, and the two scales on which catalogues state them."""

from typing import Literal

import numpy as np
import pandas as pd

Scale = Literal["operational", "science"]
"""Operational GOES 8-15 fluxes, which are the paper's, were multiplied by 0.7. Science fluxes are not."""

OPERATIONAL_FACTOR = 0.7
FIRST_SCIENCE_DAY = pd.Timestamp("2019-12-13")  # when GOES-16 first appears in SWPC's lists
LETTERS = "ABCMX"
QUIET = "N"  # the label of a period without a flare
LABEL_ORDER = QUIET + LETTERS
CLASS_PATTERN = rf"[{LETTERS}]\d+(?:\.\d*)?"
TYPED_SIZE = r" ?(\d+([.,]\d*)?)?"  # what may follow the letter in a user's table
BASE_FLUX = dict(zip(LETTERS, (1e-8, 1e-7, 1e-6, 1e-5, 1e-4), strict=True))


def flux_of(goes_class: str) -> float:
    """The peak flux in W/m² of a class such as "M1.2"."""
    return float(f"{goes_class[1:]}e{LETTERS.index(goes_class[0]) - 8}")


def class_of(flux: pd.Series) -> pd.Series:
    """Classes such as "M1.2", truncated as NOAA does; missing where the flux is."""
    known = flux.dropna()
    # Rounding first keeps 0.7 x 1e-5 from being truncated to C6.9.
    tenths = np.floor(np.round(known.to_numpy(float) * 1e9, 6))
    decade = np.searchsorted([1e2, 1e3, 1e4, 1e5], tenths, side="right")
    names = [f"{LETTERS[at]}{size // 10**at / 10:.1f}" for size, at in zip(tenths, decade, strict=True)]
    return pd.Series(names, index=known.index, dtype=object).reindex(flux.index)


def scale_of_satellite(number: int) -> Scale:
    """The scale of SWPC's real-time classes from GOES satellite `number`."""
    return "operational" if number <= 15 else "science"


def scale_of_dates(times: pd.Series) -> pd.Series:
    """The scale of NOAA's real-time classes at these times, for lists that name no satellite."""
    return (times >= FIRST_SCIENCE_DAY).map({True: "science", False: "operational"})


def on_scale(flux: pd.Series, listed_scale: pd.Series | str, scale: str) -> pd.Series:
    factor = OPERATIONAL_FACTOR if scale == "operational" else 1 / OPERATIONAL_FACTOR
    return flux * np.where(listed_scale == scale, 1, factor)
