"""Train the forecast model that comes with flarerf, from the files in the folder FLARERF_DATA.

Run `make forecast-model`. docs/forecast.md says where the files come from.
"""

import os
from pathlib import Path

from flarerf.solar.forecast import ForecastModel, read_records, train_model
from flarerf.solar.forecast.history import with_history
from flarerf.solar.forecast.model import SHIPPED_MODEL

DATA = (
    "SDO/HMI SHARP keywords at 00:12 TAI each day, quiet regions included, from JSOC through Lucas Pauker's "
    "hmi-time-series-analysis (MIT licence); flares from NOAA SWPC's event lists"
)


def train(folder: Path) -> ForecastModel:
    records = read_records(folder / "sharp_daily_2010-2019.csv", labelled=True)
    records = with_history(records, "operational", [folder / "swpc-events/swpc_xra_parsed_2010-2025.csv"])
    return train_model(records, data=DATA, test_from="2015-01-01")


if __name__ == "__main__":
    train(Path(os.environ["FLARERF_DATA"])).save(SHIPPED_MODEL)
    print(f"Wrote {SHIPPED_MODEL}.")
