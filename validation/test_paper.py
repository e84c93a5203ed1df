"""`flarerf reproduce` against paper.R, run live with the `Rscript` on PATH and with R 3.3.2."""

import os
import subprocess
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd
import pytest

from flarerf.paper.protocol import CURRENT_R, PAPERS_R, Protocol
from flarerf.paper.run import run_experiments, write_outputs
from flarerf.paper.samples import authors_samples, read_samples, simulated_samples
from flarerf.solar.downloads import UnavailableError
from validation.r_process import old_rscript

SCRIPT = Path(__file__).with_name("paper.R")
# R 3.3.2 has no caret or e1071 to be had, so it borrows these functions from today's R.
LEND_FUNCTIONS = """
functions <- mget(c("tune", "tune.control", "classAgreement"), asNamespace("e1071"))
functions$createFolds <- caret::createFolds
saveRDS(lapply(functions, `environment<-`, globalenv()), "functions.rds", version = 2)
writeLines('invisible(list2env(readRDS("functions.rds"), globalenv()))', ".Rprofile")
"""


def run_r(r_version, arguments, folder):
    if r_version == CURRENT_R:
        subprocess.run(["Rscript", SCRIPT, *arguments], cwd=folder, check=True)
        return
    subprocess.run(["Rscript", "-e", LEND_FUNCTIONS], cwd=folder, check=True)
    # The variables that rpy2 sets would send the old R to the new one's libraries.
    clean = {name: os.environ[name] for name in ("PATH", "HOME")}
    subprocess.run([old_rscript(), SCRIPT, *arguments], cwd=folder, env=clean, check=True)


def assert_same_as_r(samples, protocol, folder):
    # Hexadecimal, because R does not round every decimal number correctly.
    described = {
        "Flare Class": samples.flares["goes_class"],
        "Flare Date": "",
        "AR": samples.flares["region"],
    }
    pd.DataFrame(described).join(samples.x.map(float.hex)).to_csv(folder / "samples.csv", index=False)
    settings = [f"{name}={value}" for name, value in asdict(protocol).items() if name != "r_version"]
    run_r(protocol.r_version, ["samples.csv", "r", *settings], folder)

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


@pytest.mark.parametrize("r_version", [CURRENT_R, PAPERS_R])
def test_many_small_jobs_with_a_large_seed_equal_rs(tmp_path, r_version):
    protocol = Protocol(seed=899_999_999, ntree=10, data_sets=5, repeats=3, rfcv_repeats=2, tuning_repeats=1)
    assert_same_as_r(simulated_samples(), replace(protocol, r_version=r_version), tmp_path)


def test_a_users_table_with_other_class_counts_equals_r(tmp_path):
    samples = simulated_samples()
    samples.flares.join(samples.x)[19::3].to_csv(tmp_path / "mine.csv", index=False)
    assert_same_as_r(
        read_samples(tmp_path / "mine.csv"), Protocol(ntree=20, data_sets=3).with_repeats(1), tmp_path
    )
