"""From records to a table of forecasts."""

import numpy as np
import pandas as pd

from flarerf.errors import InputError
from flarerf.solar import remote
from flarerf.solar.forecast.card import EVENTS
from flarerf.solar.forecast.features import KEYWORDS, features_of, refusals
from flarerf.solar.forecast.model import ForecastModel, load_model

CHANCE_COLUMNS = [f"chance_{event}" for event in EVENTS]
_LIKELY = np.array(["below C", *EVENTS], object)


def forecast(records: pd.DataFrame, model: ForecastModel | None = None) -> pd.DataFrame:
    """A row for each record, in their order. One that cannot be forecast has the reason in `not_forecast`.

    `records` have the ten SHARP keywords in JSOC's units, as from `read_records`.
    """
    if absent := [name for name in KEYWORDS if name not in records]:
        raise InputError(f"the records have no column {absent[0]}")
    model, reasons = model or load_model(), refusals(records)
    sound = reasons == ""
    features = features_of(records[sound])
    chances = model.chances(features)
    answers = pd.DataFrame(chances, np.flatnonzero(sound), CHANCE_COLUMNS).assign(
        likely_class=_LIKELY[np.diff(chances, axis=1, prepend=1, append=0).argmin(axis=1)],
        based_on=np.where(model.uses_history(features), "keywords and earlier flares", "keywords"),
    )
    answers = answers.reindex(range(len(records))).assign(not_forecast=pd.Series(reasons).mask(sound))
    table = records.filter(["NOAA_ARS", "HARPNUM", "T_REC"])
    if "T_REC" in table:
        table = table.assign(
            age_hours=((remote.utc_now() - table["T_REC"]).dt.total_seconds() / 3600).round(1)
        )
    return pd.concat([table.reset_index(drop=True), answers], axis="columns").set_axis(records.index)
