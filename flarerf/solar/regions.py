"""The NOAA regions that a patch holds."""

import pandas as pd


def by_region(records: pd.DataFrame) -> pd.DataFrame:
    """One row for each record and each `region` in its NOAA_ARS. The index still tells the record."""
    regions = records["NOAA_ARS"].astype(object).fillna("").astype(str).str.split(",")
    rows = records.assign(region=regions).explode("region")
    return rows[rows["region"] != ""].astype({"region": "int64"})
