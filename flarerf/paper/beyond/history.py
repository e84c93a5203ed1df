"""Each sample's earlier flares, and its flare index, from NOAA's catalogues.

A sample's history depends on its own region and day alone. The table's other rows are never consulted:
they were chosen by the region's lifetime class, so they would give it away. For the same reason
Table 5's region corrections are not applied.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.errors import FlarerfError, InputError
from flarerf.paper.samples import Samples
from flarerf.solar.catalogues.catalogue import Catalogue
from flarerf.solar.catalogues.formats import XRS_REPORT, full_region
from flarerf.solar.catalogues.sources import SAMPLE_SOURCES, load_catalogue
from flarerf.solar.samples.daily import HISTORY_COLUMNS, class_ranks, label_records
from flarerf.tables import find_column, read_header, read_table

DAY_COLUMNS = ("Flare Date", "date", "T_REC")
LEAST_COVERAGE = 0.9


class NoHistoryError(FlarerfError):
    """The samples' earlier flares cannot be looked up."""


@dataclass(frozen=True, eq=False)
class History:
    predictors: pd.DataFrame  # classes as ranks, and the rest as logarithms
    uncovered: int  # samples whose past week has a gap in the catalogues; such a period counts as quiet
    flare_index: NDArray[np.float64]  # of the sample's own day, so never a predictor; NaN in a gap
    class_seen: NDArray[np.bool_]  # whether the past week already held a flare of the sample's class


def find_history(samples: Samples) -> History:
    """Raises `NoHistoryError`, with the reason, if the table or the catalogues do not allow it."""
    try:
        records = _records(samples)
        days = pd.date_range(records["T_REC"].min(), records["T_REC"].max())
        # The paper's own catalogue, so that its figures do not depend on which others are at hand.
        sources = SAMPLE_SOURCES if samples.source == "user" else [XRS_REPORT]
        history = history_from(samples, load_catalogue(days, sources=sources))
    except FlarerfError as error:
        raise NoHistoryError(str(error)) from None
    if history.uncovered > (1 - LEAST_COVERAGE) * len(records):
        raise NoHistoryError(
            f"the flare catalogues at hand lack the week before {history.uncovered:,} "
            f"of the {len(records):,} samples"
        )
    return history


def history_from(samples: Samples, catalogue: Catalogue) -> History:
    labelled = label_records(_records(samples), catalogue)
    predictors = pd.DataFrame({name: _as_numbers(labelled[name]) for name in HISTORY_COLUMNS})
    own_rank = class_ranks(pd.Series(samples.y))
    return History(
        predictors=predictors.fillna(0),
        uncovered=int(predictors.isna().any(axis="columns").sum()),
        flare_index=labelled["flare_index"].to_numpy(float),
        class_seen=predictors["past_class_7d"].to_numpy() >= own_rank,
    )


def _records(samples: Samples) -> pd.DataFrame:
    """Each sample's region, and the midnight that begins its day: before its record and its flare."""
    if "region" not in samples.flares:
        raise InputError("the table has no column of regions")
    regions = pd.to_numeric(samples.flares["region"], errors="coerce").astype(float)
    if not (regions.between(1, 99_999) & (regions % 1 == 0)).all():
        raise InputError("not every sample has a NOAA region number")
    days = _days(samples)
    if days.hasnans:
        raise InputError("not every sample has a date")
    return pd.DataFrame(
        {"T_REC": days.dt.normalize(), "NOAA_ARS": full_region(regions).astype(int).astype(str)}
    )


def _days(samples: Samples) -> pd.Series:
    if "start" in samples.flares:
        return samples.flares["start"]
    if samples.path and (name := find_column(read_header(samples.path), *DAY_COLUMNS)):
        return read_table(samples.path, dates=[name])[name]
    raise InputError("the table has no column of dates")


def _as_numbers(column: pd.Series) -> pd.Series:
    if "class" in str(column.name):
        return pd.Series(class_ranks(column), column.index)
    # Rounding hides the last bits, which differ between maths libraries.
    return pd.Series(np.log1p(10 * column.astype(float)).round(9))
