"""The earlier flares of records' regions."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import pandas as pd

from flarerf.errors import InputError
from flarerf.solar.catalogues.formats import NCEI_REPORT, SWPC_EVENTS
from flarerf.solar.catalogues.sources import load_catalogue
from flarerf.solar.classes import Scale
from flarerf.solar.samples.daily import HISTORY, HISTORY_COLUMNS, label_records

# The old reports leave over half of the flares without a region, which would make regions look quiet.
_SOURCES = (SWPC_EVENTS, NCEI_REPORT)


def with_history(records: pd.DataFrame, scale: str, catalogues: Sequence[Path] = ()) -> pd.DataFrame:
    """Add the history from these files or folders, or else from NOAA's. It is unknown without a region."""
    if "T_REC" not in records or "NOAA_ARS" not in records:
        raise InputError("earlier flares can be looked up only for records with a time and a NOAA region")
    known = records.loc[records["T_REC"].notna() & (records["NOAA_ARS"] != ""), ["T_REC", "NOAA_ARS"]]
    if known.empty:
        return records
    days = pd.date_range(known["T_REC"].min() - max(HISTORY.values()), known["T_REC"].max(), normalize=True)
    catalogue = load_catalogue(
        days, paths=catalogues, sources=_SOURCES, scale=cast(Scale, scale), margin=pd.Timedelta(days=0)
    )
    history = label_records(known, catalogue).set_axis(known.index)[list(HISTORY_COLUMNS)]
    return records.drop(columns=list(HISTORY_COLUMNS), errors="ignore").join(history)
