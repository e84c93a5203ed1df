"""The NOAA regions that a patch holds."""

import pandas as pd

_LOWEST_NOAA_REGION = 1000


def by_region(records: pd.DataFrame) -> pd.DataFrame:
    """One row for each record and each `region` in its NOAA_ARS. The index still tells the record."""
    regions = records["NOAA_ARS"].astype(object).fillna("").astype(str).str.split(",")
    rows = records.assign(region=regions).explode("region")
    return rows[rows["region"] != ""].astype({"region": "int64"})


def listed_numbers(cells: pd.Series) -> pd.Series:
    """Each number in text such as "AR 11158" or "11158,11160", under its cell's index."""
    codes, distinct = pd.factorize(cells)
    lists = pd.Series(distinct, dtype=object).str.findall(r"(?<![\d.])\d+|(?<=\D\.)\d+")
    found: pd.Series = lists.explode().dropna().astype(float)
    if (found[found > 0] >= _LOWEST_NOAA_REGION).all():
        found = found[found > 0]  # catalogues write 0 for "no region"
    return (
        pd.DataFrame({"code": codes}, cells.index).join(found.rename("number"), on="code")["number"].dropna()
    )
