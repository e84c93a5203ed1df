"""The chance of a flare of at least C, M and X within 24 hours, for each active region."""

from flarerf.solar.forecast.chances import forecast
from flarerf.solar.forecast.model import ForecastModel, load_model
from flarerf.solar.forecast.tables import read_records
from flarerf.solar.forecast.training import train_model

__all__ = ["ForecastModel", "forecast", "load_model", "read_records", "train_model"]
