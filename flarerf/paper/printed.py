"""What Liu et al. 2017 printed, read from the package `flarerf.data`."""

import json
from importlib.resources import files
from typing import Any

import pandas as pd

STUDY = "Liu et al. (2017)"


def authors_table_source() -> dict[str, str]:
    """The `name`, `url`, `sha256` and `credit` of the authors' table."""
    return json.loads((files("flarerf.data") / "authors_table.json").read_bytes())


def table1() -> pd.DataFrame:
    """By parameter: `unit`, `scale`, `gini`, and `B_mean`, `B_sd` and so on."""
    return _read("table1.csv", index_col=0)


def table2() -> pd.DataFrame:
    """Spearman correlations; the last row is "AR Class"."""
    return _read("table2.csv", index_col=0)


def confusions() -> pd.DataFrame:
    """`mean` and `sd` by `experiment`, `predicted` and `observed`."""
    return _read("tables3-4_confusion.csv")


def scores() -> pd.DataFrame:
    """`value` and `spread` by `experiment`, `score`, `study` and `class`."""
    return _read("tables3-4_scores.csv")


def table5() -> pd.DataFrame:
    """Each sample's `start`, `region`, `goes_class` and `starred`."""
    return _read("table5.csv", parse_dates=["start"], dtype={"starred": bool})


def fisher_scores() -> pd.Series:
    """The scores behind Figure 2b, by parameter."""
    return _read("fisher_scores.csv", index_col=0)["fisher_score"]


def _read(name: str, **options: Any) -> pd.DataFrame:
    with (files("flarerf.data") / name).open("rb") as file:
        return pd.read_csv(file, **options)
