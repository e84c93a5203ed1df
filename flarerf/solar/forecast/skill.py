"""A model's skill on later records, beside persistence, climatology and logistic regression."""

import numpy as np
from numpy.typing import NDArray

from flarerf.evaluation.bootstrap import bootstrap_interval
from flarerf.evaluation.folds import Rows
from flarerf.evaluation.logistic import chance_of, fit_standardised
from flarerf.evaluation.probabilities import Floats, ranked_areas, ranks_of, reliability, skill
from flarerf.evaluation.scores import class_scores, count_confusions
from flarerf.solar.forecast.card import EVENTS, Score, Skill
from flarerf.solar.forecast.features import KEYWORDS, YESTERDAY
from flarerf.solar.forecast.model import ForecastModel
from flarerf.solar.samples.daily import RANKS

MODEL = "this model"


def measure_skill(
    model: ForecastModel, features: Floats, events: NDArray[np.bool_], groups: Rows, train: Rows, test: Rows
) -> tuple[tuple[Skill, ...], dict[str, tuple[tuple[float, float, int], ...]]]:
    """The scores, and the model's reliability. Alarms are raised above an event's rate in `train`."""
    rates = events[train].mean(axis=0)
    methods = {MODEL: model.chances(features[test])}
    plain = features[:, : len(KEYWORDS)]
    if model.history:
        methods["keywords alone"] = model.keywords.chances(plain[test])
        yesterday = np.nan_to_num(features[:, [YESTERDAY]])
        plain = np.hstack([plain, yesterday])
    lines = [fit_standardised(plain[train], happened, ridge=1) for happened in events[train].T]
    methods["logistic regression"] = np.column_stack([chance_of(line, plain[test]) for line in lines])
    if model.history:
        methods["persistence"] = (yesterday[test] >= [RANKS[event] for event in EVENTS]).astype(float)
    methods["climatology"] = np.tile(rates, (len(test), 1))

    skills, curves = [], {}
    for at, event in enumerate(EVENTS):
        chances = np.column_stack([method[:, at] for method in methods.values()])
        scores = _scores(events[test, at], chances, rates[at], groups[test], model.card.seed)
        skills += [Skill(event, name, *own) for name, own in zip(methods, scores, strict=True)]
        curves[event] = tuple(reliability(events[test, at], chances[:, 0], bins=5).itertuples(False, None))
    return tuple(skills), curves


def _scores(
    events: NDArray[np.bool_], chances: Floats, rate: float, groups: Rows, seed: int
) -> list[list[Score]]:
    """For each column of `chances`: TSS, HSS, Brier skill and ROC area."""
    happened = np.broadcast_to(events[:, None], chances.shape)
    alarms, ranks, errors = chances > rate, ranks_of(chances), (chances - happened) ** 2

    def score(rows: Rows) -> Floats:
        counted = class_scores([count_confusions(events[rows], own, 2) for own in alarms[rows].T])
        brier = skill(errors[rows].sum(axis=0), ((rate - events[rows]) ** 2).sum())
        areas = ranked_areas(happened[rows], ranks[rows])
        return np.column_stack([counted["tss"][:, 1], counted["hss"][:, 1], brier, areas])

    figures = np.dstack([score(np.arange(len(events))), *bootstrap_interval(score, groups, seed=seed)])
    return [[Score(*own) for own in method] for method in figures.round(4).tolist()]
