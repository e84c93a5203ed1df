"""Records from JSOC: those of one day, or the newest."""

import pandas as pd

from flarerf.errors import InputError
from flarerf.solar import remote
from flarerf.solar.jsoc.client import CADENCE, Jsoc
from flarerf.solar.jsoc.records import SHARP_SERIES, fetch_records, first_of_each, slots_of
from flarerf.solar.samples.build import span

NRT_SERIES = "hmi.sharp_cea_720s_nrt"
_LOOK_BACK = [pd.Timedelta(hours=hours) for hours in (8, 48, 7 * 24)]
_FRESH = pd.Timedelta(hours=3)  # outlasts an eclipse of the spacecraft


def records_of_day(jsoc: Jsoc, day: pd.Timestamp) -> tuple[pd.DataFrame, str]:
    """Each patch's first good record of the day, and the series: the definitive one, once it has that day."""
    span(day.date(), day.date())
    for series in (SHARP_SERIES, NRT_SERIES):
        records = fetch_records(jsoc, slots_of(day, day), lorentz=False, series=series)
        if len(records):
            return first_of_each(records, "HARPNUM").sort_values("HARPNUM", ignore_index=True), series
    raise InputError(f"JSOC has no SHARP record for {day:%F}")


def newest_records(jsoc: Jsoc) -> tuple[pd.DataFrame, str]:
    """Each current patch's newest good near-real-time record, and the series."""
    now = pd.Timestamp(remote.utc_now()).floor(CADENCE)
    for length in _LOOK_BACK:
        times = pd.date_range(now - length + CADENCE, now, freq=CADENCE)
        records = fetch_records(jsoc, times, lorentz=False, series=NRT_SERIES)
        if len(records):
            current = records[records["T_REC"] >= records["T_REC"].max() - _FRESH]
            best = current.sort_values(["HARPNUM", "good", "T_REC"]).drop_duplicates("HARPNUM", keep="last")
            return best.reset_index(drop=True), NRT_SERIES
    raise InputError(f"JSOC has no near-real-time SHARP record from the last {_LOOK_BACK[-1].days} days")
