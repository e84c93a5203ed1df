from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import flarerf as fr
from flarerf.evaluation.scores import class_scores
from flarerf.forest.response import Response
from flarerf.paper.candidates import best_for_tss
from flarerf.paper.experiments import job_name
from flarerf.paper.extension_tables import _tss_interval
from flarerf.paper.extensions import search
from flarerf.paper.history import history_from
from flarerf.paper.protocol import Job, Protocol
from flarerf.paper.samples import read_samples, simulated_samples
from flarerf.paper.study import Study, confusion
from flarerf.solar.catalogues.sources import load_catalogue
from flarerf.solar.classes import flux_of


@pytest.fixture(scope="module")
def study():
    return Study(simulated_samples(), Protocol(ntree=12))


@pytest.fixture
def catalogue(outside_data):
    return load_catalogue(pd.date_range("2010-05-01", "2016-12-31"), sources=["goes-xrs-report"])


def test_grouped_folds_keep_each_region_on_one_side(study):
    regions = study.samples.flares["region"].to_numpy()
    for kind, shared in [("grouped", False), ("random", True)]:
        splits = study.splits(study.y, np.arange(100, 800), kind, fr.RRandom(1))
        assert [bool(set(regions[train]) & set(regions[test])) for train, test in splits] == [shared] * 10


def test_the_nested_search_never_sees_the_test_rows_labels_or_each_other(study):
    x, y = study.x, study.y
    train, test = study.splits(y, np.arange(len(y)), "grouped", fr.RRandom(1))[0]
    hidden = Response(np.where(np.isin(np.arange(len(y)), test), 0, y.values).astype(np.int32), y.classes)
    winner, answers = search(study, x, y, train, test, "grouped", fr.RRandom(2))
    same_winner, fewer = search(study, x, hidden, train, test[::2], "grouped", fr.RRandom(2))
    assert winner == same_winner
    assert {name: list(codes[::2]) for name, codes in answers.items()} == {
        n: list(c) for n, c in fewer.items()
    }


def test_a_samples_history_uses_no_later_flare(catalogue):
    samples, cut = simulated_samples(), pd.Timestamp("2014-10-24")
    blinded = replace(catalogue, flares=catalogue.flares[catalogue.flares["start"] < cut])
    whole, early = (history_from(samples, flares).predictors for flares in (catalogue, blinded))
    known = (samples.flares["start"].dt.normalize() <= cut).to_numpy()
    pd.testing.assert_frame_equal(whole[known], early[known])
    assert whole[known].any().all() and not whole[~known].equals(early[~known])


def test_a_samples_own_flare_counts_once_in_its_flare_index(catalogue):
    samples = simulated_samples()
    index = pd.Series(history_from(samples, catalogue).flare_index, samples.flares["start"])
    own = samples.flares["goes_class"].map(flux_of).to_numpy() * 1e6
    assert not (index < own - 1e-6).any()
    assert index[samples.y == "X"].notna().all()
    assert index["2014-10-24 21:07"] == 310 + 16.3  # The catalogue gives this X3.1 no region.
    assert index["2013-11-19 10:14"] == 100  # It gives this X1.0 another region.
    assert 220 <= index["2011-02-15 01:44"] < 2 * 220  # It has this X2.2 right.


@pytest.mark.parametrize(("typed", "expected"), [("X", 100), ("X31", 310), ("x 3,1", 310), ("X3.", 300)])
def test_without_start_times_the_flare_index_is_at_least_the_samples_class(
    catalogue, tmp_path, typed, expected
):
    samples = simulated_samples()
    flares, row = samples.flares, 20
    assert flares["start"][row] == pd.Timestamp("2014-10-24 21:07")
    table = samples.x.assign(
        label=flares["goes_class"], NOAA=flares["region"], timestamp=flares["start"].dt.date
    )
    table.loc[row, "label"] = typed
    table.to_csv(tmp_path / "own.csv")
    assert history_from(read_samples(tmp_path / "own.csv"), catalogue).flare_index[row] == expected


def test_samples_that_share_a_region_of_a_patch_are_one_group(study):
    names = [f"{12000 + row}" for row in range(len(study.y))]
    names[:3] = "11158", "11158,11160", "AR 11160"
    samples = replace(study.samples, flares=study.samples.flares.assign(region=names))
    assert Study(samples, study.protocol).regions[:4].tolist() == [0, 0, 0, 1]


def test_regions_numbered_from_1_make_groups_but_have_no_history(study):
    samples = replace(study.samples, flares=study.samples.flares.assign(region=study.regions + 1))
    assert Study(samples, study.protocol, extensions=True).skipped == dict.fromkeys(
        ("history", "flare_index"), "not every sample has one NOAA region number"
    )


def test_a_gains_interval_is_that_of_resampling_regions(study):
    random, y = np.random.default_rng(0), study.y
    worse, better = (
        np.where(random.random((2, len(y))) < share, y.values, random.integers(4, size=(2, len(y))))
        for share in (0.4, 0.5)
    )
    worse[0, 300:600] = better[0, 300:600] = -1

    def gain(rows):
        a, b = ([confusion(y, run, rows[run[rows] >= 0]) for run in runs] for runs in (better, worse))
        return (class_scores(a)["tss"] - class_scores(b)["tss"]).mean()

    expected = fr.bootstrap_interval(gain, study.regions, seed=1)
    assert _tss_interval(study, better, worse)[:, -1] == pytest.approx(expected)


def test_jobs_on_other_regions_are_not_resumed(study):
    samples = study.samples
    shifted = replace(samples, flares=samples.flares.assign(region=np.roll(samples.flares["region"], 1)))
    for experiment in ("grouped_binary", "nested"):
        job = Job(experiment, 1, 1, "grouped")
        assert job_name(Study(shifted, study.protocol), job) != job_name(study, job)


def test_a_rare_class_wins_with_a_smaller_probability():
    assert list(best_for_tss(np.array([[0.8, 0.2], [0.95, 0.05]]), np.array([0.9, 0.1]))) == [1, 0]
