"""Score the whole-disc forecast beside the 18 methods of Leka et al. 2019, on the 731 days of 2016 and 2017.

Run `python -m scripts.score_leka_benchmark`, with the data files in the folder FLARERF_DATA.
"""

import os
from pathlib import Path

import pandas as pd

from flarerf.cli.terminal import print_table
from flarerf.evaluation.bootstrap import SumBootstrap
from flarerf.solar.forecast import forecast_disc, read_records, train_model, with_flares
from flarerf.solar.forecast.skill import rotations
from scripts.train_forecast_model import TABLES, labelled_records

OURS = "flarerf"
WITH_FORECASTERS = ("MOSWOC", "NICT", "NOAA", "SIDC")
DAYS = pd.date_range("2016-01-01", "2017-12-31")


def our_forecasts(folder: Path) -> pd.DataFrame:
    """Each UT day's probabilities, from a model on the study's scale whose labels all end before 2016."""
    records, catalogue = labelled_records(folder, "operational")
    earlier = records[records["T_REC"] + pd.Timedelta(days=1) <= DAYS[0]]
    model = train_model(earlier, catalogue=catalogue, test_periods=())
    # The records are from 00:12. Dated midnight, their history holds no flare of the day that is forecast.
    later = read_records(folder / TABLES[0]).assign(T_REC=lambda rows: rows["T_REC"].dt.normalize())
    later = with_flares(later[later["T_REC"].isin(DAYS)], catalogue)
    return forecast_disc(later, model, catalogue, empty=DAYS).set_index("window_start")


def brier_skills(folder: Path) -> pd.DataFrame:
    """For each event and method: its Brier skill against the event's rate, and the interval of our lead."""
    study = pd.read_csv(folder / "leka2019_full_disc_2016-2017.csv", parse_dates=["date"], index_col="date")
    ours, scores = our_forecasts(folder), {}
    for event, days in study.groupby("event"):
        observed = days["observed"]
        # The study counts a missing forecast, which some methods write as a negative number, as 0.
        methods = days.drop(columns=["event", "observed"]).fillna(0).clip(lower=0)
        errors = methods.assign(**{OURS: ours[f"chance_{event[0]}"]}).sub(observed, axis="index") ** 2
        bootstrap = SumBootstrap(rotations(days.index.to_series()), seed=1)
        low, high = bootstrap.interval(
            lambda lead, reference: lead / reference[:, None],
            bootstrap.sums(errors.sub(errors[OURS], axis="index")),
            bootstrap.sums((observed - observed.mean()) ** 2),
        )
        scores[event] = pd.DataFrame(
            {"skill": 1 - errors.mean() / observed.var(ddof=0), "low": low, "high": high}
        )
    return pd.concat(scores)


if __name__ == "__main__":
    table = brier_skills(Path(os.environ["FLARERF_DATA"]))
    for event in ("C1", "M1"):
        ranked = table.loc[event].sort_values("skill", ascending=False)
        rows = [
            [
                name + " (forecasters)" * (name in WITH_FORECASTERS),
                f"{skill:.3f}",
                f"{low:z.2f} to {high:z.2f}",
            ]
            for name, skill, low, high in ranked.itertuples()
        ]
        print_table([f"{event}+ (operational)", "Brier skill", "Our lead, 95% interval"], rows)
