"""From patches' probabilities to a row for each day's whole disc."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.evaluation.probabilities import Floats
from flarerf.solar.catalogues.catalogue import Catalogue
from flarerf.solar.forecast.card import EVENTS
from flarerf.solar.forecast.features import patches_of
from flarerf.solar.forecast.model import ForecastModel
from flarerf.solar.samples.daily import DISC_COLUMNS, DISC_HISTORY_COLUMNS, disc_flares

# A patch's record may be this much later than the others', as after a calibration or an eclipse.
SAME_TIME = pd.Timedelta(hours=3)
# Added to the patches' expected flares before the logarithm, so that a disc without patches has one.
_BACKGROUND = {"C": 0.1, "M": 0.01}


def is_first_of_day(records: pd.DataFrame) -> NDArray[np.bool_]:
    """Whether each record is its patch's first of that day. One without a patch or region always is."""
    rows = records.reset_index(drop=True).sort_values("T_REC", kind="stable")
    keys = pd.DataFrame({"patch": patches_of(rows), "day": rows["T_REC"].dt.normalize()})
    return np.asarray((~keys.duplicated() | keys["patch"].isna()).sort_index())


def daily_starts(records: pd.DataFrame) -> pd.Series:
    """When the whole-disc window that each record serves begins: at the latest record that serves it.

    A patch's later records of the day serve none, nor do patches that appear hours after most others.
    """
    times = records["T_REC"].where(is_first_of_day(records))
    commonest = (
        times.value_counts().sort_index().sort_values(ascending=False, kind="stable").index.to_series()
    )
    by_day = commonest.groupby(commonest.dt.normalize()).first()
    usual = by_day.reindex(times.dt.normalize()).set_axis(records.index)
    times = times.where(times <= usual + SAME_TIME)
    return times.groupby(times.dt.normalize()).transform("max")


def disc_table(
    records: pd.DataFrame,
    probabilities: Floats,
    starts: pd.Series,
    catalogue: Catalogue | None,
    window: pd.Timedelta,
    empty: Iterable[pd.Timestamp] = (),
) -> pd.DataFrame:
    """A row for each of `starts`, and for each `empty` time, at which no patch has a record.

    `expected_C` and so on are the expected numbers of flares in all patches, if flares come independently.
    `DISC_COLUMNS` come from the catalogue, or else from the records, as `flarerf build --daily` gives them.
    """
    patches = pd.DataFrame(probabilities, columns=list(EVENTS))
    key = pd.DatetimeIndex(starts)
    expected = (1 - patches).clip(lower=1e-6).apply(np.log).mul(-1).groupby(key).sum().add_prefix("expected_")
    table = expected.assign(patches=patches.groupby(key).size())
    table = table.reindex(table.index.union(pd.DatetimeIndex(list(empty))), fill_value=0)
    if catalogue:
        flares = disc_flares(table.index.to_series(), catalogue, window)
    else:
        stated = records.reindex(columns=list(DISC_COLUMNS)).set_axis(key)
        flares = stated[records["T_REC"].to_numpy() == key].groupby(level=0).first()
    return table.join(flares).rename_axis("start").reset_index()


def has_history(table: pd.DataFrame) -> NDArray[np.bool_]:
    return np.asarray(table[list(DISC_HISTORY_COLUMNS)].notna().all(axis="columns"))


def disc_features(table: pd.DataFrame, *, history: bool) -> list[Floats]:
    """For C and for M: the patches' expected flares and, with `history`, the whole Sun's flare indices."""
    past = [np.log1p(10 * table[name].to_numpy(float)) for name in DISC_HISTORY_COLUMNS if history]
    return [
        np.column_stack([np.log(table[f"expected_{event}"] + rest), *past])
        for event, rest in _BACKGROUND.items()
    ]


def by_patches_alone(table: pd.DataFrame) -> Floats:
    """The probability of a flare in any patch that has a record."""
    return -np.expm1(-table.filter(like="expected_").to_numpy(float))


def disc_probabilities(model: ForecastModel, table: pd.DataFrame) -> tuple[Floats, NDArray[np.object_]]:
    """Rows by `EVENTS`, and what each row is based on."""
    result, bases = by_patches_alone(table), np.full(len(table), "recorded patches only", object)
    for history, part in [(False, model.disc), (True, model.disc_history)]:
        rows = has_history(table) | (not history)
        if part:
            result[rows] = part.probabilities(disc_features(table[rows], history=history))
            bases[rows] = "patches and earlier flares" if history else "patches"
    # The whole disc holds the recorded patches, so its probability is at least theirs.
    return np.maximum(result, by_patches_alone(table)), bases
