"""Each sample's earlier flares, and its flare index, from NOAA's catalogues.

A sample's history depends on its own region and day alone. The table's other rows are never consulted:
they were chosen by the region's lifetime class, so they would give it away. For the same reason
Table 5's region corrections are not applied to earlier flares.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.errors import InputError
from flarerf.evaluation.folds import Rows
from flarerf.paper.samples import Samples
from flarerf.solar.catalogues.catalogue import Catalogue
from flarerf.solar.catalogues.formats import XRS_REPORT
from flarerf.solar.catalogues.sources import SAMPLE_SOURCES, load_catalogue
from flarerf.solar.classes import BASE_FLUX
from flarerf.solar.columns import solar_column
from flarerf.solar.regions import full_region
from flarerf.solar.samples.daily import HISTORY_COLUMNS, class_ranks, label_records
from flarerf.tables import read_header, read_table

LEAST_COVERAGE = 0.9


@dataclass(frozen=True, eq=False)
class History:
    """Each sample's flares before its day, and on it."""

    predictors: pd.DataFrame  # Classes are ranks, and the other columns are logarithms.
    uncovered: int  # The samples whose past week has uncovered days. Such a period counts as quiet.
    flare_index: NDArray[np.float64]  # It is of the sample's own day, and NaN if that day is uncovered.
    class_seen: NDArray[np.bool_]  # Whether the past week already held a flare of the sample's class.

    @property
    def indexed_rows(self) -> Rows:
        return np.flatnonzero(self.flare_index > 0)

    @property
    def log_flare_index(self) -> NDArray[np.float64]:
        # Rounding hides the last bits, which differ between maths libraries.
        return np.log10(np.where(self.flare_index > 0, self.flare_index, 1)).round(9)


def find_history(samples: Samples) -> History:
    """Raises a `FlarerfError` with the reason, if the table or the catalogues do not allow it."""
    records = _records(samples)
    days = pd.date_range(records["T_REC"].min(), records["T_REC"].max())
    # The paper's samples get the paper's catalogue, so their figures do not depend on what else is at hand.
    sources = SAMPLE_SOURCES if samples.source == "user" else [XRS_REPORT]
    history = history_from(samples, load_catalogue(days, sources=sources))
    if history.uncovered > (1 - LEAST_COVERAGE) * len(records):
        raise InputError(
            f"the flare catalogues at hand lack the week before {history.uncovered:,} "
            f"of the {len(records):,} samples"
        )
    return history


def history_from(samples: Samples, catalogue: Catalogue) -> History:
    labelled = label_records(_records(samples), catalogue)
    predictors = pd.DataFrame({name: _as_numbers(labelled[name]) for name in HISTORY_COLUMNS})
    return History(
        predictors=predictors.fillna(0),
        uncovered=int(predictors.isna().any(axis="columns").sum()),
        flare_index=_index_with_own_flare(samples, labelled, catalogue.flares),
        class_seen=predictors["past_class_7d"].to_numpy() >= class_ranks(pd.Series(samples.y)),
    )


def _index_with_own_flare(
    samples: Samples, labelled: pd.DataFrame, flares: pd.DataFrame
) -> NDArray[np.float64]:
    """The day's flare index, in which the sample's own flare counts once, whatever the catalogue says of it.

    If the catalogue lists that flare under another region or none, it is added. If it cannot be found by its
    start, the index is at least its size.
    """
    # The authors' table leaves out the point, as in X54 for X5.4. For a true X17, that still gives a minimum.
    typed = samples.flares["goes_class"].astype(str).str[1:].str.strip().str.replace(",", ".")
    size: pd.Series = typed.replace("", "1").astype(float) / np.where(typed.str.fullmatch(r"\d\d+"), 10, 1)
    own = size.to_numpy() * [BASE_FLUX[letter] / BASE_FLUX["C"] for letter in samples.y]
    index = labelled["flare_index"].to_numpy(float)
    if "start" not in samples.flares:
        return np.maximum(index, own).round(6)
    start, regions = samples.flares["start"], labelled["NOAA_ARS"].astype(int)
    listed = pd.MultiIndex.from_arrays([start, regions]).isin(
        list(zip(flares["start"], flares["region"], strict=True))
    )
    elsewhere = start.map(flares.groupby("start")["flux"].max()).to_numpy(float) / BASE_FLUX["C"]
    counted = np.where(np.isnan(elsewhere), np.maximum(index, own), index + elsewhere)
    return np.where(listed, index, counted).round(6)


def _records(samples: Samples) -> pd.DataFrame:
    """Each sample's region, and the midnight that begins its day: before its record and its flare."""
    if "region" not in samples.flares:
        raise InputError("the table has no column of regions")
    regions = pd.to_numeric(samples.flares["region"], errors="coerce").astype(float)
    # NOAA's numbers have had four digits or five since before SDO's launch.
    if not (regions.between(1000, 99_999) & (regions % 1 == 0)).all():
        raise InputError("not every sample has one NOAA region number")
    days = _days(samples)
    if days.hasnans:
        raise InputError("not every sample has a date")
    return pd.DataFrame(
        {"T_REC": days.dt.normalize(), "NOAA_ARS": full_region(regions).astype(int).astype(str)}
    )


def _days(samples: Samples) -> pd.Series:
    if "start" in samples.flares:
        return samples.flares["start"]
    if samples.path and (name := solar_column(read_header(samples.path), "time")):
        return read_table(samples.path, dates=[name])[name]
    raise InputError("the table has no column of dates")


def _as_numbers(column: pd.Series) -> pd.Series:
    if "class" in str(column.name):
        return pd.Series(class_ranks(column), column.index)
    # Rounding hides the last bits, which differ between maths libraries.
    return pd.Series(np.log1p(10 * column.astype(float)).round(9))
