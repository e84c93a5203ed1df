"""Records from JSOC: those of one day, or the newest."""

import pandas as pd

from flarerf.errors import InputError
from flarerf.solar import remote
from flarerf.solar.forecast.disc import SAME_TIME
from flarerf.solar.forecast.features import patches_of
from flarerf.solar.jsoc.client import CADENCE, Jsoc
from flarerf.solar.jsoc.records import (
    NRT_SERIES,
    SHARP_SERIES,
    complete_days,
    fetch_records,
    first_of_each,
    slots_of,
)
from flarerf.solar.samples.build import span

_LOOK_BACK = [pd.Timedelta(hours=hours) for hours in (8, 48, 7 * 24)]
_LONGEST_SPOTLESS_RUN = pd.Timedelta(days=100)  # longer than any of the past century


def records_of_day(jsoc: Jsoc, day: pd.Timestamp) -> tuple[pd.DataFrame, str]:
    """Each patch's first good record of the day, and the series: the definitive one, once it is complete."""
    days, slots = span(day.date(), day.date()), slots_of(day, day)
    records, series = _fetch(jsoc, slots, SHARP_SERIES), SHARP_SERIES
    if records.empty or complete_days(jsoc, days).empty:
        some_patches = not records.empty
        records, series = _fetch(jsoc, slots, NRT_SERIES), NRT_SERIES
        if records.empty and some_patches:
            raise InputError(
                f"JSOC's definitive series has only some patches of {day:%F} so far, and its near-real-time "
                "series has none"
            )
    if records.empty and remote.utc_now() < day + _LOOK_BACK[0]:
        raise InputError(f"JSOC has no SHARP record for {day:%F} yet")
    if records.empty:
        around = pd.date_range(day - _LOOK_BACK[-1], day + _LOOK_BACK[-1]) + CADENCE
        for name in (SHARP_SERIES, NRT_SERIES):
            refuse_outage(_fetch(jsoc, around, name), day, name)
    return first_of_each(records, "HARPNUM").sort_values("HARPNUM", ignore_index=True), series


def refuse_outage(records: pd.DataFrame, day: pd.Timestamp, source: str) -> None:
    """Refuse a day without records if some patch has records on both sides of it, or if months have none."""
    before, after = records["T_REC"] < day, records["T_REC"] > day
    patches = patches_of(records)
    spans_day = patches[before].dropna().isin(patches[after]).any()
    last, following = records["T_REC"][before].max(), records["T_REC"][after].min()
    if spans_day or following - last > _LONGEST_SPOTLESS_RUN:
        raise InputError(
            f"{source} has no record between {last:%F} and {following:%F}, although the Sun had regions"
        )


def newest_records(jsoc: Jsoc) -> tuple[pd.DataFrame, str]:
    """Each current patch's newest good near-real-time record, if the last week has any; and the series."""
    now = pd.Timestamp(remote.utc_now()).floor(CADENCE)
    for length in _LOOK_BACK:
        records = _fetch(jsoc, pd.date_range(now - length + CADENCE, now, freq=CADENCE), NRT_SERIES)
        if len(records):
            break
    usable = (
        records[records["good"]] if records["good"].any() else records
    )  # An outage can spoil hours of them.
    current = records[records["T_REC"] >= usable["T_REC"].max() - SAME_TIME]
    best = current.sort_values(["HARPNUM", "good", "T_REC"]).drop_duplicates("HARPNUM", keep="last")
    return best.reset_index(drop=True), NRT_SERIES


def _fetch(jsoc: Jsoc, times: pd.DatetimeIndex, series: str) -> pd.DataFrame:
    return fetch_records(jsoc, times, lorentz=False, series=series, extra=["LAT_FWT"])
