import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from flarerf.errors import InputError
from flarerf.paper.protocol import FULL, Protocol
from flarerf.paper.results import results_json
from flarerf.paper.run import run_experiments
from flarerf.paper.samples import authors_samples, simulated_samples

SMALL = Protocol(ntree=4, data_sets=2).with_repeats(1)
# Rscript validation/paper.R flaringar_original_data.csv tests/recorded/paper ntree=20
RECORDED = Path(__file__).parents[1] / "recorded/paper"


@pytest.fixture(scope="module")
def samples():
    return simulated_samples()


@pytest.fixture(scope="module")
def findings(samples):
    return run_experiments(samples, SMALL, workers=1)


def test_the_default_jobs_are_among_the_full_runs_and_no_two_share_a_seed():
    assert set(Protocol().jobs()) < set(FULL.jobs())
    names = {(job.experiment, job.data_set, repeat) for job in FULL.jobs() for repeat in (0, job.repeat)}
    seeds = {replace(FULL, seed=seed).job_seed(*name) for name in list(names)[:500] for seed in (1, 2)}
    assert len(seeds) == 1000
    assert len({FULL.job_seed(*name) for name in names}) == len(names)
    assert FULL.job_seed("binary", 17, 3) == 12_017_003


@pytest.mark.parametrize("setting", [{"seed": -1}, {"repeats": 1000}, {"data_sets": 0}, {"ntree": 2.5}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        Protocol(**setting)


def test_each_experiment_scores_the_rows_that_the_paper_does(findings):
    rows = findings.confusions.groupby(["experiment", "observed"])["mean"].sum()
    assert rows["multiclass"].tolist() == [128, 142, 142, 23]
    assert rows["natural_ratio"].tolist() == rows["unbalanced"].tolist() == [128, 552, 142, 23]
    assert rows["binary"].tolist() == [165, 165]
    assert findings.tree.filter(like="rows_")[findings.tree["left"] == 0].sum().tolist() == [
        128,
        142,
        142,
        23,
    ]


def test_results_do_not_depend_on_the_thread_count(samples, findings):
    assert results_json(run_experiments(samples, SMALL, workers=3)) == results_json(findings)


def test_more_repeats_add_runs_and_change_none(samples, findings):
    longer = run_experiments(samples, replace(SMALL, repeats=2, data_sets=3))
    kept = longer.runs["multiclass"].query("repeat == 1 and data_set <= 2").reset_index(drop=True)
    pd.testing.assert_frame_equal(kept, findings.runs["multiclass"])


def test_a_checkpoint_of_other_data_or_settings_is_never_mixed_in(samples, findings, tmp_path):
    run_experiments(samples, replace(SMALL, seed=2), checkpoints=tmp_path)
    run_experiments(samples, replace(SMALL, ntree=2), checkpoints=tmp_path)
    run_experiments(replace(samples, x=samples.x.assign(TOTUSJZ=1.0)), SMALL, checkpoints=tmp_path)
    assert results_json(run_experiments(samples, SMALL, checkpoints=tmp_path)) == results_json(findings)
    assert len(list(tmp_path.iterdir())) == 4


def test_a_version_1_checkpoint_is_resumed_whole(samples, findings, tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).with_name("checkpoints_v1"), tmp_path / "checkpoints")
    monkeypatch.setattr("flarerf.paper.run.run_job", lambda *_: pytest.fail("a stored job ran again"))
    assert results_json(run_experiments(samples, SMALL, checkpoints=folder)) == results_json(findings)


def test_the_authors_data_gives_tables_1_and_2(outside_data):
    findings = run_experiments(authors_samples(), SMALL)
    means, rho = findings.class_means, findings.correlations
    assert ((means["mean"] - means["paper"]).abs() <= 0.05).all()
    differing = rho[(rho["rho"] - rho["paper"]).abs() > 0.005]
    assert differing[["row", "column"]].to_numpy().tolist() == [["TOTFZ", "MEANPOT"]]


def test_jobs_give_the_confusion_matrices_that_r_recorded(outside_data):
    findings = run_experiments(authors_samples(), replace(SMALL, ntree=20))
    for experiment, runs in findings.runs.items():
        pd.testing.assert_frame_equal(runs, pd.read_csv(RECORDED / f"runs_{experiment}.csv"))
    for name, column in [("importance", "gini"), ("rfcv", "error"), ("tuning", "error")]:
        recorded = pd.read_csv(RECORDED / f"{name}.csv")[column].map(float.fromhex)
        assert getattr(findings, name)[column].tolist() == recorded.tolist()
