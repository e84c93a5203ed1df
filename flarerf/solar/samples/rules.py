"""The five rules of Liu et al. 2017, section 2. Each takes a table of flares and returns one."""

import os
from dataclasses import dataclass
from importlib.resources import as_file, files

import pandas as pd

from flarerf.errors import InputError
from flarerf.solar.classes import LETTERS
from flarerf.solar.regions import full_region
from flarerf.tables import find_column, read_header, read_table


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The choices that the paper's wording leaves open."""

    longitude_limit: float = 70
    keep_unlocated: bool = False
    """Keep C, M and X flares that lack a position, even if their file gives others one."""
    check_patch_longitude: bool = True
    """Hold the C, M and X flares that were kept without a position to the limit, by their patch's."""
    allow_late_record: bool = False
    """Accept a record that was taken after the flare began."""

    def __post_init__(self) -> None:
        if not 0 < self.longitude_limit <= 90:
            raise InputError(
                f"the longitude limit must be above 0 and at most 90, not {self.longitude_limit}"
            )


# Table 5 has no flare beyond 68 degrees, and passes over some at 69 and 70.
PAPER_RULES = Rules(longitude_limit=68, check_patch_longitude=False, allow_late_record=True)


def read_corrections(path: str | os.PathLike[str]) -> pd.DataFrame:
    """A table of a flare's `start` and its true `region`, and optionally the catalogue's `listed_region`."""
    regions = ["region", *(["listed_region"] if find_column(read_header(path), "listed_region") else [])]
    table = read_table(path, columns=["start", *regions], dates=["start"], numbers=regions)
    table = table.reindex(columns=["start", "listed_region", "region"])
    valid = table["start"].notna() & table["region"].between(0, 99_999)
    valid &= (table[regions].fillna(0) % 1 == 0).all(axis="columns")
    if not valid.all():
        raise InputError(f"{path}: correction {int(valid.argmin()) + 1} needs a start and a region number")
    return table.assign(
        region=full_region(table["region"]), listed_region=full_region(table["listed_region"])
    )


def paper_corrections(*, errata: bool) -> pd.DataFrame:
    """The flares that Table 5 gives to another region than goes-xrs-report does.

    SWPC's lists confirm six of these edits. The other nine, which they contradict, come with `errata` only.
    """
    with as_file(files("flarerf.data") / "region_corrections.csv") as path:
        edits = read_corrections(path).assign(erratum=read_table(path)["erratum"])
    return edits if errata else edits[~edits["erratum"]]


def match_corrections(flares: pd.DataFrame, corrections: pd.DataFrame) -> pd.DataFrame:
    """The corrections that fit a flare, indexed by the flare. A later one overrides an earlier one."""
    listed = pd.DataFrame({"start": flares["start"].dt.floor("min"), "was": flares["region"].astype(float)})
    pairs = corrections.assign(start=corrections["start"].dt.floor("min"))
    pairs = pairs.merge(listed.reset_index(names="flare"))
    pairs = pairs[pairs["listed_region"].isna() | (pairs["listed_region"] == pairs["was"])]
    return pairs.drop_duplicates("flare", keep="last").set_index("flare")


def correct_regions(flares: pd.DataFrame, corrections: pd.DataFrame) -> pd.DataFrame:
    """Rule 5: give flares their true region. The listed position goes with the listed region."""
    fits = match_corrections(flares, corrections)
    fits = fits[fits["region"] != fits["was"]]
    corrected = flares.index.isin(fits.index)
    return flares.assign(
        region=flares["region"].mask(corrected, fits["region"].astype("Int64")),
        longitude=flares["longitude"].mask(corrected),
        position_expected=flares["position_expected"] & ~corrected,
        corrected=corrected,
    )


def highest_class(flares: pd.DataFrame) -> pd.DataFrame:
    """Rule 1: keep the flares of each region's highest class letter, if that is B or above."""
    rank = flares["goes_class"].str[0].map(LETTERS.index).astype(int)
    return flares[(rank == rank.groupby(flares["region"]).transform("max")) & (rank > 0)]


def _is_b(flares: pd.DataFrame) -> pd.Series:
    return flares["goes_class"].str.startswith("B").astype(bool)


def within_longitude(flares: pd.DataFrame, rules: Rules) -> pd.DataFrame:
    """Rule 2: C, M and X flares need a position within the limit, if their file gives positions at all."""
    excused = flares["longitude"].isna() & (rules.keep_unlocated | ~flares["position_expected"])
    return flares[_is_b(flares) | excused | (flares["longitude"].abs() <= rules.longitude_limit)]


def last_of_day(flares: pd.DataFrame) -> pd.DataFrame:
    """Rule 4: keep the last flare of each region and day."""
    return flares.sort_values("start", kind="stable").drop_duplicates(["region", "date"], keep="last")


def valid_parameters(flares: pd.DataFrame, records: pd.DataFrame) -> pd.DataFrame:
    """Rule 3: join each flare to its region's first good record of the day, and drop those without one."""
    return flares.astype({"region": "int64"}).merge(records[records["good"]], on=["region", "date"])


def patch_within_longitude(samples: pd.DataFrame, rules: Rules) -> pd.DataFrame:
    """Rule 2 again, for the flares that have no position of their own."""
    judged = _is_b(samples) | samples["longitude"].notna()
    return samples[judged | (samples["LON_FWT"].abs() <= rules.longitude_limit)]


def record_before_flare(samples: pd.DataFrame) -> pd.DataFrame:
    """Drop samples that were measured after their flare began."""
    # TAI is 34 to 37 s ahead of UTC, so a flare that starts in T_REC's own minute starts after it.
    return samples[samples["T_REC"] <= samples["start"]]
