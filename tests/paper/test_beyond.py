from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import flarerf as fr
from flarerf.evaluation.logistic import chance_of, fit_logistic
from flarerf.forest.response import Response
from flarerf.paper.beyond.bench import Bench, Trial
from flarerf.paper.beyond.candidates import best_for_tss
from flarerf.paper.beyond.history import history_from
from flarerf.paper.beyond.trials import search
from flarerf.paper.experiments import Study
from flarerf.paper.protocol import Protocol
from flarerf.paper.samples import simulated_samples
from flarerf.solar.catalogues.sources import load_catalogue


@pytest.fixture(scope="module")
def bench():
    return Bench(Study(simulated_samples(), Protocol(ntree=12)), extensions=False)


def test_grouped_trials_keep_each_region_on_one_side(bench):
    regions = bench.study.samples.flares["region"].to_numpy()
    for scheme, shared in [("grouped", False), ("random", True)]:
        splits = bench.splits(bench.study.y, np.arange(100, 800), scheme, fr.RRandom(1))
        assert [bool(set(regions[train]) & set(regions[test])) for train, test in splits] == [shared] * 10


def test_the_nested_search_never_sees_the_test_rows_labels_or_each_other(bench):
    x, y = bench.study.x, bench.study.y
    train, test = bench.splits(y, np.arange(len(y)), "grouped", fr.RRandom(1))[0]
    hidden = Response(np.where(np.isin(np.arange(len(y)), test), 0, y.values).astype(np.int32), y.classes)
    winner, answers = search(bench, x, y, train, test, "grouped", fr.RRandom(2))
    same_winner, fewer = search(bench, x, hidden, train, test[::2], "grouped", fr.RRandom(2))
    assert winner == same_winner
    assert {name: list(codes[::2]) for name, codes in answers.items()} == {
        n: list(c) for n, c in fewer.items()
    }


def test_a_samples_history_uses_no_later_flare(outside_data, tmp_path):
    samples, cut = simulated_samples(), pd.Timestamp("2014-10-24")
    catalogue = load_catalogue(pd.date_range("2010-05-01", "2016-12-31"), sources=["goes-xrs-report"])
    blinded = replace(catalogue, flares=catalogue.flares[catalogue.flares["start"] < cut])
    whole, early = (history_from(samples, flares).predictors for flares in (catalogue, blinded))
    known = (samples.flares["start"].dt.normalize() <= cut).to_numpy()
    pd.testing.assert_frame_equal(whole[known], early[known])
    assert whole[known].any().all() and not whole[~known].equals(early[~known])


def test_trials_of_other_regions_are_not_resumed(bench):
    samples = bench.study.samples
    shifted = replace(samples, flares=samples.flares.assign(region=np.roll(samples.flares["region"], 1)))
    other, trial = (
        Bench(Study(shifted, bench.study.protocol), extensions=False),
        Trial("binary", "grouped", 1),
    )
    assert other.job_name(trial) != bench.job_name(trial)


def test_a_rare_class_wins_with_a_smaller_chance():
    assert list(best_for_tss(np.array([[0.8, 0.2], [0.95, 0.05]]), np.array([0.9, 0.1]))) == [1, 0]


def test_logistic_regression_equals_scikit_learns():
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 3))
    events = x[:, 0] + random.normal(size=200) > 1
    peer = LogisticRegression(C=1 / 5, tol=1e-12).fit(x, events).predict_proba(x)[:, 1]
    np.testing.assert_allclose(chance_of(fit_logistic(x, events, ridge=5), x), peer, atol=1e-6)
