"""NOAA region numbers and longitudes, as catalogues and users write them."""

import re

import pandas as pd

THOUSANDS = "(1\\d)[,. '\u00a0\u202f](\\d{3})"  # as a spreadsheet may show region 11158
_LOWEST_NOAA_REGION = 1000


def full_region(numbers: pd.Series) -> pd.Series:
    """NOAA region numbers of the SDO era, which catalogues cut to four digits. Zero is no region."""
    return numbers.where(numbers >= 10_000, numbers + 10_000).where(numbers > 0)


def signed_longitude(degrees: pd.Series) -> pd.Series:
    """Degrees west from -180 to 180, where some files write 6° east as 354. Fill values become NaN."""
    return degrees.mask(degrees > 180, degrees - 360).where(degrees.between(-180, 360))


def place_of(position: object) -> tuple[int, int] | tuple[None, None]:
    """The degrees north and west of a position such as "S12W47", if it is one."""
    if not (parts := re.fullmatch(r"([NS])(\d\d)([EW])(\d\d)", str(position))):
        return None, None
    return int(parts[2]) * (-1 if parts[1] == "S" else 1), int(parts[4]) * (-1 if parts[3] == "E" else 1)


def by_region(records: pd.DataFrame) -> pd.DataFrame:
    """One row for each record and each `region` in its NOAA_ARS. The index still tells the record."""
    regions = records["NOAA_ARS"].astype(object).fillna("").astype(str).str.split(",")
    rows = records.assign(region=regions).explode("region")
    return rows[rows["region"] != ""].astype({"region": "int64"})


def listed_numbers(cells: pd.Series) -> pd.Series:
    """Each number in text such as "AR 11158" or "11158,11160", under its cell's index."""
    codes, distinct = pd.factorize(cells)
    texts = pd.Series(distinct, dtype=object).str.replace(f"^{THOUSANDS}$", r"\1\2", regex=True)
    lists = texts.str.replace(r"[.,]0+$", "", regex=True).str.findall(r"\d+")
    found: pd.Series = lists.explode().dropna().astype(float).rename("number")
    if (found[found > 0] >= _LOWEST_NOAA_REGION).all():
        found = found[found > 0]  # catalogues write 0 for "no region"
    return pd.DataFrame({"code": codes}, cells.index).join(found, on="code")["number"].dropna()
