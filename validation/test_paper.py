"""`flarerf reproduce` against paper.R, run live with the `Rscript` on PATH."""

import os
import subprocess
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest

from flarerf.paper.protocol import Protocol
from flarerf.paper.run import run_experiments, write_outputs
from flarerf.paper.samples import authors_samples, read_samples, simulated_samples
from flarerf.solar.downloads import UnavailableError

SCRIPT = Path(__file__).with_name("paper.R")


def assert_same_as_r(samples, protocol, folder):
    # Hexadecimal, because R does not round every decimal number correctly.
    described = {
        "Flare Class": samples.flares["goes_class"],
        "Flare Date": "",
        "AR": samples.flares["region"],
    }
    pd.DataFrame(described).join(samples.x.map(float.hex)).to_csv(folder / "samples.csv", index=False)
    settings = [f"{name}={value}" for name, value in asdict(protocol).items() if name != "r_version"]
    subprocess.run(["Rscript", SCRIPT, folder / "samples.csv", folder / "r", *settings], check=True)

    findings = run_experiments(samples, protocol)
    write_outputs(findings, folder)
    for experiment in findings.runs:
        ours = pd.read_csv(folder / f"tables/runs_{experiment}.csv").drop(columns="data")
        pd.testing.assert_frame_equal(ours, pd.read_csv(folder / f"r/runs_{experiment}.csv"))
    for name, column in [("importance", "gini"), ("rfcv", "error"), ("tuning", "error")]:
        theirs = pd.read_csv(folder / f"r/{name}.csv")[column].map(float.fromhex)
        assert getattr(findings, name)[column].tolist() == theirs.tolist()


def test_the_default_runs_first_jobs_equal_rs(tmp_path):
    try:
        samples = authors_samples()
    except UnavailableError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
    assert_same_as_r(samples, Protocol(data_sets=1).with_repeats(1), tmp_path)


def test_many_small_jobs_with_a_large_seed_equal_rs(tmp_path):
    protocol = Protocol(seed=899_999_999, ntree=10, data_sets=5, repeats=3, rfcv_repeats=2, tuning_repeats=1)
    assert_same_as_r(simulated_samples(), protocol, tmp_path)


def test_a_users_table_with_other_class_counts_equals_r(tmp_path):
    samples = simulated_samples()
    samples.flares.join(samples.x)[19::3].to_csv(tmp_path / "mine.csv", index=False)
    assert_same_as_r(
        read_samples(tmp_path / "mine.csv"), Protocol(ntree=20, data_sets=3).with_repeats(1), tmp_path
    )
