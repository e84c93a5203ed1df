"""The probability of a flare of at least class C, M and X, for each active region and for the whole disc."""

from flarerf.solar.forecast.history import load_flares, with_flares
from flarerf.solar.forecast.model import ForecastModel, load_model
from flarerf.solar.forecast.probabilities import forecast, forecast_disc
from flarerf.solar.forecast.tables import read_records
from flarerf.solar.forecast.training import train_model

__all__ = [
    "ForecastModel",
    "forecast",
    "forecast_disc",
    "load_flares",
    "load_model",
    "read_records",
    "train_model",
    "with_flares",
]
