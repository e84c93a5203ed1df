"""From records to tables of forecasts."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from flarerf.errors import InputError
from flarerf.solar import remote
from flarerf.solar.catalogues.catalogue import Catalogue
from flarerf.solar.forecast.card import EVENTS, Card
from flarerf.solar.forecast.disc import daily_starts, disc_probabilities, disc_table
from flarerf.solar.forecast.features import KEYWORDS, features_of, numbers_of, quality_of, refusals
from flarerf.solar.forecast.history import with_scale
from flarerf.solar.forecast.model import ForecastModel, load_model
from flarerf.solar.parameters import QUALITY_LIMIT
from flarerf.solar.samples.daily import window_of

PROBABILITY_COLUMNS = [f"chance_{event}" for event in EVENTS]
_LIKELY = np.array(["below C", *EVENTS], object)


def forecast(records: pd.DataFrame, model: ForecastModel | None = None) -> pd.DataFrame:
    """A row for each record, in their order. One that cannot be forecast has the reason in `not_forecast`.

    `records` have the ten SHARP keywords in JSOC's units, as from `read_records`.
    """
    model = model or load_model()
    rows = _for_model(records, model.card)
    reasons, quality = refusals(rows), quality_of(rows)
    usable = reasons == ""
    features = features_of(rows[usable])
    probabilities = model.probabilities(features)
    answers = pd.DataFrame(probabilities, np.flatnonzero(usable), PROBABILITY_COLUMNS).assign(
        likely_class=_LIKELY[np.diff(probabilities, axis=1, prepend=1, append=0).argmin(axis=1)],
        based_on=np.where(model.uses_history(features), "keywords and earlier flares", "keywords"),
    )
    table = rows.filter(["NOAA_ARS", "HARPNUM", "T_REC"])
    if "T_REC" in table:
        table["age_hours"] = ((remote.utc_now() - table["T_REC"]).dt.total_seconds() / 3600).round(1)
    table = table.join(answers).assign(
        not_forecast=pd.Series(reasons).mask(usable),
        quality=np.select([np.isnan(quality), quality < QUALITY_LIMIT], ["unknown", "good"], "poor"),
        **_context(model.card, table.get("T_REC")),
    )
    others = {"LON_FWT": "longitude", "LAT_FWT": "latitude", "flare_class": "observed_class"}
    return table.join(rows.filter(list(others)).rename(columns=others)).set_axis(records.index)


def forecast_disc(
    records: pd.DataFrame,
    model: ForecastModel | None = None,
    catalogue: Catalogue | None = None,
    *,
    start: pd.Timestamp | None = None,
    empty: Iterable[pd.Timestamp] = (),
) -> pd.DataFrame:
    """The probability of a flare anywhere on the Sun, in a row for each day of the records.

    Args:
        records: All the patches of each day, as for `forecast`.
        catalogue: The source of the whole Sun's earlier flares, and of what happened.
        start: Take the records as one view of the disc, whose window begins at this time.
        empty: Further times to forecast, at which no patch has a record.
    """
    model = model or load_model()
    if "T_REC" not in records:
        raise InputError("a forecast for the whole disc needs each record's time")
    rows = _for_model(records, model.card)
    rows = rows[refusals(rows) == ""]
    starts = daily_starts(rows).dropna() if start is None else pd.Series(start, rows.index)
    rows, window = rows.loc[starts.index], window_of(model.card.window_hours)
    catalogue = catalogue and catalogue.on_scale(model.card.class_scale)
    table = disc_table(rows, model.probabilities(features_of(rows)), starts, catalogue, window, empty)
    probabilities, bases = disc_probabilities(model, table)
    return pd.DataFrame({"window_start": table["start"], "window_end": table["start"] + window}).assign(
        patches=table["patches"],
        **dict(zip(PROBABILITY_COLUMNS, probabilities.T, strict=True)),
        based_on=bases,
        **_context(model.card, table["start"]),
        observed_class=table["disc_class"],
    )


def _for_model(records: pd.DataFrame, card: Card) -> pd.DataFrame:
    """The records on the model's scale, and without outcomes that are not known to be of its window."""
    if absent := [name for name in KEYWORDS if name not in records]:
        raise InputError(f"the records have no column {', '.join(absent)}")
    if "T_REC" in records and not pd.api.types.is_datetime64_dtype(records["T_REC"]):
        raise InputError("T_REC must hold times without a time zone, as read_records gives them")
    if not (numbers_of(records, "window_hours") == card.window_hours).all():
        records = records.drop(columns=["flare_class", "disc_class"], errors="ignore")
    return with_scale(records.reset_index(drop=True), card.class_scale)


def _context(card: Card, times: pd.Series | None) -> dict[str, Any]:
    """The columns that say how to read a row, wherever it is copied to."""
    columns: dict[str, Any] = {"class_scale": card.scale, "window_hours": card.window_hours}
    if times is not None:
        columns["in_training_period"] = times.dt.normalize().between(card.training.first, card.training.last)
    return columns
