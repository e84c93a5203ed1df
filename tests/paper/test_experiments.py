import json
import shutil
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from flarerf.errors import InputError
from flarerf.paper.experiments import list_jobs
from flarerf.paper.protocol import FULL, Protocol
from flarerf.paper.results import results_json
from flarerf.paper.run import run_experiments
from flarerf.paper.samples import authors_samples, simulated_samples
from flarerf.paper.study import Study

SMALL = Protocol(ntree=4, data_sets=2).with_repeats(1)
# Rscript validation/paper.R flaringar_original_data.csv tests/recorded/paper ntree=20
# The folder 4.6-12 is from the same under R 3.3.2, started as validation/test_paper.py starts it.
RECORDED = Path(__file__).parents[1] / "recorded/paper"


@pytest.fixture(scope="module")
def samples():
    return simulated_samples()


@pytest.fixture(scope="module")
def findings(samples):
    return run_experiments(samples, SMALL, workers=1)


def test_the_default_jobs_are_among_the_full_runs_and_no_two_share_a_seed(samples):
    default, full = (list_jobs(Study(samples, protocol, extensions=True)) for protocol in (Protocol(), FULL))
    assert set(default) < set(full)
    runs = [
        *map(astuple, full),
        *((name, at + 1, 0) for name in ("multiclass", "binary") for at in range(100)),
    ]
    assert len({protocol.job_seed(*run) for run in runs for protocol in (FULL, Protocol(seed=2))}) == 2 * len(
        runs
    )
    assert FULL.job_seed("binary", 17, 3) == 12_017_003


@pytest.mark.parametrize(
    "setting", [{"seed": -1}, {"repeats": 1000}, {"data_sets": 0}, {"ntree": 2.5}, {"r_version": "3.3"}]
)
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
    run_experiments(samples, replace(SMALL, r_version="4.6-12"), checkpoints=tmp_path)
    run_experiments(replace(samples, x=samples.x.assign(TOTUSJZ=1.0)), SMALL, checkpoints=tmp_path)
    assert results_json(run_experiments(samples, SMALL, checkpoints=tmp_path)) == results_json(findings)
    assert len(list(tmp_path.iterdir())) == 5


def test_a_version_1_checkpoint_is_resumed_whole(samples, findings, tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).with_name("checkpoints_v1"), tmp_path / "checkpoints")
    monkeypatch.setattr("flarerf.paper.run.run_job", lambda *_: pytest.fail("a stored job ran again"))
    assert results_json(run_experiments(samples, SMALL, checkpoints=folder)) == results_json(findings)


def test_results_from_before_the_midpoint_fix_are_not_resumed_where_it_applies(samples, tmp_path, capsys):
    samples = replace(samples, x=samples.x.assign(EPSZ=np.resize([9.1, np.nextafter(9.1, 10)], 845)))
    run_experiments(samples, SMALL, checkpoints=tmp_path)
    (path,) = tmp_path.iterdir()
    header, *lines = path.read_text().split("\n")
    path.write_text("\n".join([header, *(json.dumps(json.loads(line)[:2]) for line in lines)]))
    run_experiments(samples, SMALL, checkpoints=tmp_path, progress=True)
    assert "0 of 12 jobs resumed" in capsys.readouterr().err


def test_the_authors_data_gives_tables_1_and_2(outside_data):
    findings = run_experiments(authors_samples(), SMALL)
    means, rho = findings.class_means, findings.correlations
    assert ((means["mean"] - means["paper"]).abs() <= 0.05).all()
    differing = rho[(rho["rho"] - rho["paper"]).abs() > 0.005]
    assert differing[["row", "column"]].to_numpy().tolist() == [["TOTFZ", "MEANPOT"]]
    assert findings.pearson["r"].abs().agg(["min", "max"]).round(2).tolist() == [0.78, 0.98]


@pytest.mark.parametrize(("r_version", "folder"), [("4.7", RECORDED), ("4.6-12", RECORDED / "4.6-12")])
def test_jobs_give_the_confusion_matrices_that_r_recorded(outside_data, r_version, folder):
    findings = run_experiments(authors_samples(), replace(SMALL, ntree=20, r_version=r_version))
    for experiment, runs in findings.runs.items():
        pd.testing.assert_frame_equal(runs, pd.read_csv(folder / f"runs_{experiment}.csv"))
    for name, column in [("importance", "gini"), ("rfcv", "error"), ("tuning", "error")]:
        recorded = pd.read_csv(folder / f"{name}.csv")[column].map(float.fromhex)
        assert getattr(findings, name)[column].tolist() == recorded.tolist()
