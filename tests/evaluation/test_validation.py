import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.sparse import coo_array, csgraph
from sklearn import calibration, metrics

import flarerf as fr
from flarerf.evaluation import selection, tuning
from flarerf.evaluation.bootstrap import MOST_BLOCKS, SumBootstrap
from flarerf.evaluation.groups import linked_groups
from flarerf.evaluation.probabilities import roc_placements

FORECASTS = st.lists(st.tuples(st.booleans(), st.integers(0, 7).map(lambda step: step / 7) | st.floats(0, 1)))


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 15))), st.integers(2, 12), st.integers(0, 99)
)
def test_grouped_folds_share_out_every_row_and_split_no_group(rows, k, seed):
    y, groups = map(np.array, zip(*rows, ("a", 20), ("a", 21), strict=True))
    folds = fr.group_folds(y, groups, k, seed=seed)
    assert len(folds) == min(k, len(set(groups)))
    assert sorted(np.concatenate(folds)) == list(range(len(y)))
    assert sum(len(set(groups[fold])) for fold in folds) == len(set(groups))
    trains = fr.group_folds(y, groups, k, return_train=True, seed=seed)
    assert all(
        set(train) == set(range(len(y))) - set(test) for train, test in zip(trains, folds, strict=True)
    )


def test_ten_uneven_groups_give_ten_folds():
    groups = np.repeat(range(10), [500, *[1] * 9])
    assert sorted(map(len, fr.group_folds(groups * 0.5, groups, 10, seed=1))) == [*[1] * 9, 500]


def test_grouped_folds_spread_a_rare_class_and_differ_by_seed():
    groups = np.repeat(range(50), range(1, 51))
    y = np.where(groups % 10 == 3, "rare", "common")
    draws = [fr.group_folds(y, groups, 5, seed=seed) for seed in (1, 2)]
    assert [len(set(groups[fold][y[fold] == "rare"])) for fold in draws[0]] == [1] * 5
    assert not {tuple(fold) for fold in draws[0]} & {tuple(fold) for fold in draws[1]}


@given(st.lists(st.integers(0, 30), min_size=1), st.integers(1, 6))
def test_time_splits_train_on_the_past_of_other_groups(times, periods):
    times = np.array([*times, *range(-len(times) - 6, 0)])
    groups = np.where(times < 0, times, times // 4)
    splits = fr.time_splits(times, periods, groups=groups)
    for train, test in splits:
        assert set(train) == set(np.flatnonzero((times < times[test].min()) & ~np.isin(groups, groups[test])))
    tested = np.concatenate([test for _, test in splits])
    assert sorted(tested) == list(np.flatnonzero(times >= times[tested].min()))


def test_time_splits_at_given_dates():
    days = ["2016-01-01", "2014-12-31 23:59", "2015-01-01", "2015-06-01"]
    splits = fr.time_splits(days, ["2016", "2015"])
    assert [(list(train), list(test)) for train, test in splits] == [([1], [2, 3]), ([1, 2, 3], [0])]


@given(st.lists(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 9))), max_size=3))
def test_linked_groups_are_connected_components(kinds):
    links = [(row, 20 + 10 * at + label) for at, pairs in enumerate(kinds) for row, label in pairs]
    graph = coo_array((np.ones(len(links)), np.array(links, int).reshape(-1, 2).T), shape=(50, 50))
    labels = [
        pd.Series([label for _, label in pairs], np.array([row for row, _ in pairs], int)) for pairs in kinds
    ]
    expected = csgraph.connected_components(graph, directed=False)[1][:20]
    assert list(linked_groups(20, labels)) == list(pd.factorize(expected)[0])


@pytest.mark.parametrize(
    ("module", "fitter", "run"),
    [
        (selection, "fit_rows", lambda *data, **options: fr.rfcv(*data, ntree=3, **options)),
        (tuning, "predict_rows", lambda *data, **options: fr.tune(*data, ntree=[3], cross=5, **options)),
    ],
)
def test_selection_and_tuning_keep_groups_whole(monkeypatch, module, fitter, run):
    groups, trained, real = np.arange(60) // 6, [], getattr(module, fitter)

    def spy(x, y, rows, *more, **options):
        trained.append(np.bincount(groups[rows], minlength=10))
        return real(x, y, rows, *more, **options)

    monkeypatch.setattr(module, fitter, spy)
    run(fr.RRandom(1).runif(120).reshape(60, 2), list("ab" * 30), groups=groups, seed=1)
    assert {tuple(sorted(counts)) for counts in trained} == {(0, 0, *[6] * 8)}


@given(FORECASTS, st.floats(0.01, 0.99))
def test_scores_of_chances_agree_with_scikit_learn(pairs, rate):
    events, chances = map(np.array, zip(*pairs, (True, 0.3), (False, 0.3), strict=True))
    errors = [metrics.brier_score_loss(events, p) for p in (chances, np.full(len(events), rate))]
    assert fr.brier_skill(events, chances, rate) == pytest.approx(1 - errors[0] / errors[1])
    assert fr.roc_area(events, chances) == pytest.approx(metrics.roc_auc_score(events, chances))
    table = fr.reliability(events, chances, bins=5)
    np.testing.assert_allclose(
        table[["frequency", "chance"]].T, calibration.calibration_curve(events, chances, n_bins=5), atol=1e-12
    )
    assert table["rows"].sum() == len(events)


def test_scores_that_need_both_outcomes_are_nan_without():
    assert np.isnan(fr.roc_area([True, True], [0.1, 0.2]))
    assert np.isnan(fr.brier_skill([False], [0.1], 0))


def test_the_reliability_diagram_draws_the_table():
    ax = fr.plot_reliability([0, 1, 1, 1], [0.25, 0.25, 0.75, 0.75], ax=Figure().subplots())
    assert ax.lines[-1].get_xydata().tolist() == [[0.25, 0.5], [0.75, 1]]


def test_copies_within_a_group_do_not_narrow_an_interval():
    values = np.random.default_rng(0).normal(size=400)
    copies, half_width = values.repeat(9), 1.96 * values.std() / 20

    def interval(groups):
        return fr.bootstrap_interval(
            lambda rows: copies[rows].mean() - values.mean(), groups, resamples=4000, seed=1
        )

    assert interval(np.arange(3600) // 9) == pytest.approx([-half_width, half_width], rel=0.1)
    assert interval(np.arange(3600)) == pytest.approx([-half_width / 3, half_width / 3], rel=0.1)


def test_resampling_sums_gives_the_interval_of_resampling_rows():
    rng = np.random.default_rng(0)
    values, codes, groups = rng.normal(size=(500, 2)), rng.integers(3, size=500), rng.integers(40, size=500)
    bootstrap = SumBootstrap(groups, seed=1)
    by_sums = bootstrap.interval(
        lambda totals, counts: totals / counts[:, :2], bootstrap.sums(values), bootstrap.counts(codes, 3)
    )
    by_rows = fr.bootstrap_interval(
        lambda rows: values[rows].sum(axis=0) / np.bincount(codes[rows])[:2], groups, seed=1
    )
    assert by_sums == pytest.approx(by_rows)


def test_pooling_many_groups_into_blocks_keeps_the_interval():
    values = np.sort(np.random.default_rng(0).normal(size=10 * MOST_BLOCKS))
    copies, half_width = values.repeat(3) - values.mean(), 1.96 * values.std() / len(values) ** 0.5
    bootstrap = SumBootstrap(np.arange(len(copies)) // 3, seed=1)
    ends = bootstrap.interval(lambda total: total / len(copies), bootstrap.sums(copies), resamples=4000)
    assert ends == pytest.approx([-half_width, half_width], rel=0.1)


def test_placements_give_the_roc_area_and_its_interval():
    rng = np.random.default_rng(0)
    events = rng.random(1000) < 0.2
    shares = np.round(0.7 * rng.random(1000) + 0.3 * events, 1)
    area, placements = fr.roc_area(events, shares), roc_placements(events, shares)
    assert [placements[events].mean(), placements[~events].mean()] == pytest.approx([area, area])
    bootstrap = SumBootstrap(np.arange(1000), seed=1)
    sums = bootstrap.counts(events, 2, placements), bootstrap.counts(events, 2)
    ends = bootstrap.interval(lambda totals, counts: (totals / counts).sum(axis=1) - area, *sums)
    exact = fr.bootstrap_interval(lambda rows: fr.roc_area(events[rows], shares[rows]), range(1000), seed=1)
    assert ends == pytest.approx(exact, abs=0.002)


def test_resamples_without_a_score_do_not_count():
    ends = fr.bootstrap_interval(lambda rows: [1 if 0 in rows else np.nan, np.nan], list("abc"), seed=1)
    np.testing.assert_array_equal(ends, [[1, np.nan]] * 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fr.group_folds(list("ab"), [1, 1]), "one group"),
        (lambda: fr.group_folds(list("ab"), [1]), "one label for each row"),
        (lambda: fr.group_folds(list("ab"), [1, None]), "no label in row 1"),
        (lambda: fr.time_splits([1, 1, 1], 2), "earliest time"),
        (lambda: fr.time_splits([1, np.nan]), "no value in row 1"),
        (lambda: fr.time_splits(["03/04/2011", "04/03/2011"], 1), "such as 2015-01-31"),
        (lambda: fr.time_splits(["2014-01-01", "2016-01-01"], [2015]), "must be dates"),
        (lambda: fr.time_splits(["2014-01-01", "2016-01-01"], 2015), "number of test periods"),
        (lambda: fr.time_splits([1, 2], [2], groups=[7, 7]), "no rows to train on"),
        (lambda: fr.roc_area(["X", "M"], [0, 1]), "True or False"),
        (lambda: fr.roc_area([0, 2], [0, 1]), "row 1 is 2"),
        (lambda: fr.reliability([0, 1], [0, 50]), "from 0 to 1"),
        (lambda: fr.brier_skill([0, 1], [0, 1], [0.5]), "one value for each row"),
        (lambda: fr.bootstrap_interval(len, [1, 2], level=95), "between 0 and 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(fr.InputError, match=message):
        call()
