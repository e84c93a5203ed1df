"""Train the forecast model that comes with flarerf, from the files in the folder FLARERF_DATA.

Run `make forecast-model`. docs/forecast.md says where the files come from.
"""

import os
from pathlib import Path

import pandas as pd

from flarerf.solar.catalogues.catalogue import Catalogue
from flarerf.solar.classes import Scale
from flarerf.solar.forecast import ForecastModel, load_flares, read_records, train_model, with_flares
from flarerf.solar.forecast.model import SHIPPED_MODEL

TABLES = ("sharp_daily_2010-2019.csv", "sharp_daily_with_limb_2011-2022.csv")
DATA = (
    "SDO/HMI SHARP keywords of numbered regions, quiet ones and the limb included, from JSOC through Lucas "
    "Pauker's hmi-time-series-analysis and Knyazeva and Korelov's radio-based_flare_forecasting (both MIT "
    "licence); flares from NOAA SWPC's event lists"
)


def labelled_records(folder: Path, scale: Scale) -> tuple[pd.DataFrame, Catalogue]:
    records = pd.concat([read_records(folder / name) for name in TABLES], ignore_index=True)
    catalogue = load_flares(records, [folder / "swpc-events/swpc_xra_parsed_2010-2025.csv"], scale=scale)
    return with_flares(records, catalogue), catalogue


def train(folder: Path) -> ForecastModel:
    records, catalogue = labelled_records(folder, "science")
    periods = ["2013-01-01", "2015-01-01", "2020-01-01", "2022-01-01"]
    return train_model(records, data=DATA, catalogue=catalogue, test_periods=periods)


if __name__ == "__main__":
    train(Path(os.environ["FLARERF_DATA"])).save(SHIPPED_MODEL)
    print(f"Wrote {SHIPPED_MODEL}.")
