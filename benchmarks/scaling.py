"""What a second core gains, what a million rows cost, and how soon flarerf starts."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import peers, shapes
from benchmarks.peers import OURS
from benchmarks.timing import Result, race
from flarerf.evaluation.runner import run_jobs
from flarerf.paper.experiments import run_job
from flarerf.paper.protocol import Job, Protocol
from flarerf.paper.samples import simulated_samples
from flarerf.paper.study import Study

COMMAND = [sys.executable, "-c", "from flarerf.cli import main; main()"]
# Each prints its seconds and peak memory, from a process of its own.
_MEASURE = """
import json, re, sys, time, numpy
{setup}
x, y = (numpy.load(f"{{sys.argv[1]}}/{{name}}.npy") for name in "xy")
start = time.perf_counter()
{fit}
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(json.dumps([time.perf_counter() - start, int(peak) / 1024]))
"""
_LARGE_FITS = {
    OURS: _MEASURE.format(
        setup="from flarerf import random_forest",
        fit="random_forest(x, y, task='classification', ntree=20, mtry=5, seed=1, threads=1)",
    ),
    "scikit-learn": _MEASURE.format(
        setup="from sklearn.ensemble import RandomForestClassifier",
        fit="RandomForestClassifier(20, max_features=5, random_state=1).fit(x, y)",
    ),
}


def run_quietly(*command: Any, **options: Any) -> bytes:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, **options).stdout


def two_cores() -> Iterator[Result]:
    paper, large = shapes.paper(), shapes.classes(20_000, 20, 4, 100)
    forest, new = peers.flarerf(paper).fit(), paper.new_rows(100_000)
    study = Study(simulated_samples(), Protocol())
    jobs = {str(number): Job("multiclass", number, 1) for number in range(1, 5)}
    works = {
        "per-tree streams, paper fold, 5,000 trees": lambda cores: peers.flarerf(
            paper, streams="per-tree", ntree=5000, threads=cores
        ).fit(),
        "per-tree streams, 20,000 x 20": lambda cores: peers.flarerf(
            large, streams="per-tree", threads=cores
        ).fit(),
        "predict 100,000 rows": lambda cores: forest.predict(new, threads=cores),
        "the paper's jobs": lambda cores: run_jobs(run_job, study, jobs, workers=cores),
    }
    for work, run in works.items():
        yield Result(f"Two cores: {work}", race({OURS: partial(run, 2), "one core": partial(run, 1)})[0])


def million_rows() -> Iterator[Result]:
    shape, measured = shapes.classes(1_000_000, 30, 2, 20), {}
    with tempfile.TemporaryDirectory() as folder:
        for rows in (100_000, 1_000_000):
            part = shapes.weighted(replace(shape, x=shape.x[:rows], y=shape.y[:rows]), exact=True)
            np.save(Path(folder, "x"), np.ascontiguousarray(part.x))
            np.save(Path(folder, "y"), part.y.codes)
            measured[rows] = {
                name: json.loads(run_quietly(sys.executable, "-c", program, folder))
                for name, program in _LARGE_FITS.items()
            }
    small, large = measured.values()
    work = "1,000,000 x 30, 20 trees"
    yield Result(work, {name: seconds for name, (seconds, _) in large.items()})
    yield Result(f"{work}: peak memory", {name: peak for name, (_, peak) in large.items()}, "MiB")
    yield Result(
        f"{work}: time over that of 100,000 rows", {n: large[n][0] / small[n][0] for n in large}, "times"
    )


def start_up() -> Iterator[Result]:
    def python(code: str) -> Any:
        return partial(run_quietly, sys.executable, "-c", code)

    rivals = {OURS: python("from flarerf import random_forest"), "import pandas": python("import pandas")}
    yield Result("Import, with the core loaded", race(rivals)[0])
    yield Result("flarerf --help", race({OURS: partial(run_quietly, *COMMAND, "--help")})[0])
