"""Threads never change a result, and never keep Ctrl-C waiting."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import flarerf as fr
from flarerf.forest.records.fields import to_parts

STREAM = fr.RRandom(1)
X = pd.DataFrame(STREAM.runif(1200).reshape(-1, 4).round(2))
LABELS, NUMBERS = np.array(list("abc"))[STREAM.sample(3, 300, True)], STREAM.runif(300)


def contents(forest):
    return list(map(bytes, to_parts(forest)))


@pytest.mark.parametrize(
    "arguments",
    [
        {"y": LABELS},
        {"y": LABELS, "local_imp": True, "proximity": True, "xtest": X[:50], "ytest": LABELS[:50]},
        {"y": LABELS, "x": X.assign(kind=LABELS[::-1]), "classwt": [1, 2, 3], "sampsize": [20, 30, 40]},
        {"y": LABELS, "weights": NUMBERS, "replace": False, "keep_inbag": True},
        {"y": NUMBERS, "local_imp": True, "n_perm": 2, "xtest": X[:50]},
        {"y": NUMBERS, "weights": NUMBERS, "replace": False},
        {"y": LABELS, "splits": "random"},
        {"y": None},
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("ntree", [2, 37])
def test_per_tree_streams_give_one_forest_for_any_thread_count(arguments, ntree):
    first, *others = (
        contents(
            fr.random_forest(**{"x": X} | arguments, ntree=ntree, seed=1, streams="per-tree", threads=threads)
        )
        for threads in (1, 2, 3, 16)
    )
    assert all(other == first for other in others)


@pytest.mark.parametrize("y", [LABELS, NUMBERS])
def test_predictions_are_the_same_for_any_thread_count(y):
    forest, new = fr.random_forest(X, y, ntree=100, seed=1), np.tile(X, (20, 1))
    np.testing.assert_array_equal(forest.predict(new, threads=1), forest.predict(new, threads=5))
    np.testing.assert_array_equal(forest.predict_nodes(new, threads=1), forest.predict_nodes(new, threads=5))


def test_forests_grown_side_by_side_equal_those_grown_alone():
    def grow(seed):
        return contents(
            fr.random_forest(X, LABELS if seed % 2 else NUMBERS, ntree=20, importance=True, seed=seed)
        )

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(grow, range(8))) == list(map(grow, range(8)))


@pytest.mark.parametrize("streams", ["single", "per-tree"])
def test_a_stopped_fit_leaves_its_stream_as_it_was_and_no_thread(streams):
    def stop(trees):
        raise KeyboardInterrupt

    stream, threads = fr.RRandom(1), threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        fr.random_forest(X, LABELS, ntree=100_000, seed=stream, streams=streams, progress=stop)
    assert stream.runif(1) == fr.RRandom(1).runif(1)
    assert threading.active_count() <= threads


# Each would run for many minutes, so the test needs no clock: it ends or it does not.
INTERRUPTED = """
import os, signal, threading, numpy as np, pandas as pd, flarerf as fr
import flarerf.workflows.assessment
from flarerf.cli import app

x = np.random.default_rng(1).random((20_000, 5))
forest = fr.random_forest(x[:40], x[:40, 0], ntree=50_000)
many = np.tile(x, (25, 1))
pd.DataFrame(x).add_prefix("c").to_csv("table.csv", index=False)
endless = {"ntree": 10**6, "keep_forest": False}
jobs = {
    "classification": lambda: fr.random_forest(x, x[:, 0] > x[::-1, 0], **endless),
    "regression": lambda: fr.random_forest(x, x[:, 0], **endless),
    "per-tree": lambda: fr.random_forest(x, x[:, 0], streams="per-tree", threads=2, **endless),
    "importance": lambda: fr.random_forest(x, x[:, 0], importance=True, n_perm=10_000, **endless),
    "predict": lambda: forest.predict(many, threads=2),
    "evaluate": lambda: app("evaluate table.csv -t c0 --ntree 1000000 --maxnodes 9".split()),
}
signal.signal(signal.SIGINT, signal.default_int_handler)
for name, job in jobs.items():
    delay = 1 if name in ("predict", "evaluate") else 0.3
    threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        job()
    except KeyboardInterrupt:
        print(name, flush=True)
"""


def test_ctrl_c_stops_long_work(tmp_path):
    run = subprocess.run(
        [sys.executable, "-c", INTERRUPTED], cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    assert run.stdout.split() == ["classification", "regression", "per-tree", "importance", "predict"]
    assert (run.returncode, run.stderr) == (128 + signal.SIGINT, "")
