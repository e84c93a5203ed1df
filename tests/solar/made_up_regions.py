"""Records of made-up regions, for the tests of the forecast."""

import json

import numpy as np
import pandas as pd

from flarerf.solar.forecast.features import KEYWORDS
from flarerf.solar.samples.daily import HISTORY_COLUMNS

SMALL = dict(zip(KEYWORDS, [100, 2e22, 2e12, 10, 5e11, 2e21, 100, 3000, 2, 10], strict=True))
LARGE = dict(zip(KEYWORDS, [5000, 2e24, 9e13, 1200, 4e13, 5e22, 2000, 15000, 5, 50], strict=True))
NO_FLARES = {name: "N" if "class" in name else 0 for name in HISTORY_COLUMNS}


def daily_table(regions=150):
    """One region after another, each for four days. The large ones flare."""
    random = np.random.default_rng(1)
    size = (random.random(regions).repeat(4) + random.normal(0, 0.05, 4 * regions)).clip(0, 1)
    table = pd.DataFrame({name: SMALL[name] * (LARGE[name] / SMALL[name]) ** size for name in KEYWORDS})
    steps = np.searchsorted([0.4, 0.6, 0.8, 1.05], size + random.normal(0, 0.1, len(size)))
    label, patch = pd.Series(np.array(list("NBCMX"))[steps]), np.arange(len(size)) // 4
    return table.assign(
        **NO_FLARES | {"past_class_24h": label.groupby(patch).shift(fill_value="N")},
        label=label,
        HARPNUM=patch,
        NOAA_ARS=(11000 + patch).astype(str),
        T_REC=pd.date_range("2012-01-01 00:12", periods=len(size)),
    )


def flare_list(table):
    """A catalogue that gives `daily_table` its labels, by flares of size 8 on the operational scale."""
    flaring = table[table["label"] != "N"]
    start = flaring["T_REC"] + pd.Timedelta(hours=6)
    flares = pd.DataFrame({"start": start, "class": flaring["label"] + "8.0", "region": flaring["NOAA_ARS"]})
    ends = table["T_REC"].iloc[[0, -1]] + pd.to_timedelta([-9, 5], "D")
    return pd.concat([flares, pd.DataFrame({"start": ends, "class": "A1.0", "region": 0})])


def answers(output):
    return {row["HARPNUM"]: row for row in json.loads(output)["forecasts"]}
