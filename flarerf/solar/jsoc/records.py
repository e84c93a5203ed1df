"""SHARP and Lorentz records as numbers, and the first good one of each day."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from flarerf._util.progress import track
from flarerf.solar import remote
from flarerf.solar.jsoc.client import CADENCE, UNKNOWN_KEYWORD, Jsoc
from flarerf.solar.parameters import LORENTZ_NAMES, NAMES, QUALITY_LIMIT, SHARP_NAMES, parse_quality
from flarerf.solar.regions import by_region

SHARP_SERIES, LORENTZ_SERIES = "hmi.sharp_cea_720s", "cgem.lorentz"
NRT_SERIES = "hmi.sharp_cea_720s_nrt"
# A patch joins the definitive series only when its passage across the disc has ended.
_PASSAGE = pd.Timedelta(days=15)
_BATCHES_AT_ONCE = 8
_KEYS = ["HARPNUM", "T_REC"]
_DESCRIPTION = ["QUALITY", "NOAA_AR", "NOAA_ARS", "LON_FWT"]


def fetch_records(
    jsoc: Jsoc,
    *batches: pd.DatetimeIndex,
    lorentz: bool = True,
    series: str = SHARP_SERIES,
    extra: Sequence[str] = (),
) -> pd.DataFrame:
    """All patches at the times in `batches`. `good` marks valid parameters with QUALITY below 65536.

    Near-real-time series number their patches differently, so use them with `lorentz=False`.
    """
    sharp, forces = [], [pd.DataFrame(columns=[*_KEYS, *LORENTZ_NAMES], dtype=object)]
    for times in batches:
        sharp.append(jsoc.query(series, times, [*_KEYS, *_DESCRIPTION, *SHARP_NAMES, *extra]))
        if lorentz and len(sharp[-1]):
            forces.append(jsoc.query(LORENTZ_SERIES, times, [*_KEYS, *LORENTZ_NAMES]))
    records = _parsed(pd.concat(sharp, ignore_index=True))
    if lorentz:
        records = records.merge(_parsed(pd.concat(forces, ignore_index=True)), on=_KEYS, how="left")

    def usable(names: Sequence[str]) -> np.ndarray:
        valid = np.isfinite(records[list(names)].to_numpy()).all(axis=1)
        return valid & (records["QUALITY"].to_numpy() < QUALITY_LIMIT)

    return records.assign(
        date=records["T_REC"].dt.normalize(),
        shared_patch=records["NOAA_ARS"].str.contains(",").astype(bool),
        good_sharp=usable(SHARP_NAMES),
        good=usable(NAMES if lorentz else SHARP_NAMES),
    )


def _parsed(text: pd.DataFrame) -> pd.DataFrame:
    def parse(name: str) -> pd.Series:
        values = text[name]
        if name == "T_REC":
            return pd.to_datetime(values.str[:19], format="%Y.%m.%d_%H:%M:%S").astype("datetime64[us]")
        if name == "NOAA_ARS":
            return values.where(values != "MISSING", "").str.replace(" ", "")
        if name == "QUALITY":
            return values.map(parse_quality).astype("int64")
        numbers = values.mask(values.isin(["MISSING", UNKNOWN_KEYWORD])).astype(float)
        return numbers.fillna(0).astype("int64") if name in ("HARPNUM", "NOAA_AR") else numbers

    return pd.DataFrame({name: parse(name) for name in text.columns}).drop_duplicates(_KEYS, keep="last")


def complete_days(jsoc: Jsoc, days: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Those of `days` for which the definitive series has every patch. Its last two weeks have only some."""
    today = pd.Timestamp(remote.utc_now()).normalize()
    settled = today - remote.SETTLING_TIME
    if days[-1] <= settled:
        return days
    times = pd.date_range(max(days[0], settled), today) + CADENCE
    newest = _parsed(jsoc.query(SHARP_SERIES, times, _KEYS))["T_REC"].max()
    return days[(days <= settled) | (days <= newest - _PASSAGE)]


def slots_of(first_day: pd.Timestamp, last_day: pd.Timestamp) -> pd.DatetimeIndex:
    return pd.date_range(first_day + CADENCE, last_day + pd.Timedelta(days=1) - CADENCE, freq=CADENCE)


def first_of_each(records: pd.DataFrame, subject: str) -> pd.DataFrame:
    """The first good record of each "HARPNUM" or "region" and day, or else the least faulty one."""
    # 00:00 TAI is still the day before in UTC, the time of the catalogues.
    records = records[records["T_REC"] > records["date"]]
    order = {"good": False, "good_sharp": False, "T_REC": True}
    if subject == "region":  # A region can lie in several patches.
        records = records.assign(leads=records["region"] == records["NOAA_AR"])
        order |= {"leads": False, "AREA_ACR": False}
    ranked = records.sort_values([*order, "HARPNUM"], ascending=[*order.values(), True])
    return ranked.drop_duplicates([subject, "date"]).drop(columns="leads", errors="ignore")


def _periods(days: pd.DatetimeIndex, length: str) -> Sequence[pd.DatetimeIndex]:
    """Whole calendar weeks or months, so that builds over different spans share the cache."""
    return [pd.date_range(period.start_time, period.end_time) for period in days.to_period(length).unique()]


def first_patch_records(jsoc: Jsoc, days: pd.DatetimeIndex, *, lorentz: bool = True) -> pd.DataFrame:
    """One record for each patch and day: the first good one, or else one that is not `good`."""
    weeks = [
        first_of_each(fetch_records(jsoc, slots_of(week[0], week[-1]), lorentz=lorentz), "HARPNUM")
        for week in track(_periods(days, "W"), "JSOC, by week")
    ]
    records = pd.concat(weeks)
    return records[records["date"].isin(days)].sort_values(["date", "HARPNUM"], ignore_index=True)


def first_region_records(jsoc: Jsoc, wanted: pd.DataFrame, *, lorentz: bool = True) -> pd.DataFrame:
    """As `first_patch_records`, for each `region` and `date` in `wanted` that has any record.

    The day's first slot nearly always serves, so the whole day is fetched only where it does not.
    """
    wanted = wanted[["region", "date"]].drop_duplicates().astype({"region": "int64"})

    def fetch(batches: list[pd.DatetimeIndex], title: str) -> list[pd.DataFrame]:
        groups = [batches[at : at + _BATCHES_AT_ONCE] for at in range(0, len(batches), _BATCHES_AT_ONCE)]
        replies = (fetch_records(jsoc, *group, lorentz=lorentz) for group in track(groups, title))
        return [first_of_each(by_region(records).merge(wanted), "region") for records in replies]

    months = _periods(pd.DatetimeIndex(wanted["date"]), "M")
    early = pd.concat(fetch([month + CADENCE for month in months], "JSOC, first records"))
    unserved = wanted.merge(early[early["good"]], how="left")
    days = unserved.loc[unserved["good"].isna(), "date"].drop_duplicates()
    later = fetch([slots_of(day, day) for day in days], "JSOC, whole days")
    return first_of_each(pd.concat([early, *later]), "region")
