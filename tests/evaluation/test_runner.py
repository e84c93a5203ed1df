import operator
import shutil
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

from flarerf.errors import InputError
from flarerf.evaluation.checkpoint import Checkpoint
from flarerf.evaluation.runner import run_jobs

JOBS = {f"job {number}": number for number in range(20)}
TRIPLED = {name: 3 * number for name, number in JOBS.items()}


def triple_and_log(log, number):
    log.append(number)
    return 3 * number


@pytest.mark.parametrize("workers", [None, 1, 5])
def test_results_come_in_the_order_of_the_jobs(workers):
    assert list(run_jobs(operator.mul, 3, JOBS, workers=workers).items()) == list(TRIPLED.items())


def test_jobs_run_side_by_side():
    results = run_jobs(lambda barrier, _: barrier.wait(10), threading.Barrier(2), {"a": 0, "b": 0}, workers=2)
    assert sorted(results.values()) == [0, 1]


def test_the_users_executor_is_used_and_left_open():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert run_jobs(operator.mul, 3, JOBS, workers=pool) == TRIPLED
        assert pool.submit(abs, -1).result() == 1


def test_a_failed_job_stops_the_run():
    def fail_first(log, number):
        log.append(1 / number)
        time.sleep(0.2)

    log = []
    with pytest.raises(ZeroDivisionError):
        run_jobs(fail_first, log, JOBS, workers=1)
    assert len(log) < len(JOBS) - 1


def test_a_run_cut_off_at_any_byte_resumes_with_only_the_missing_jobs(tmp_path):
    path = tmp_path / "checkpoint"
    run_jobs(triple_and_log, [], JOBS, workers=1, checkpoint=Checkpoint(path, "study"))
    whole = path.read_bytes()
    for cut in range(whole.index(b"\n"), len(whole) + 1, 3):
        path.write_bytes(whole[:cut])
        log = []
        assert run_jobs(triple_and_log, log, JOBS, checkpoint=Checkpoint(path, "study")) == TRIPLED
        assert len(log) == len(JOBS) - whole[:cut].count(b"]")
        assert Checkpoint(path, "study").results == TRIPLED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": "flarerf checkpoint", "version": 1, "identity": "other"}', "other data or settings"),
        ('{"format": "flarerf checkpoint", "version": 2, "identity": "study"}', "newer flarerf"),
        ("my notes", "not a flarerf checkpoint"),
    ],
)
def test_a_foreign_checkpoint_is_refused_and_left_alone(tmp_path, content, message):
    (tmp_path / "file").write_text(content)
    with pytest.raises(InputError, match=message):
        Checkpoint(tmp_path / "file", "study")
    assert (tmp_path / "file").read_text() == content


def test_a_version_1_checkpoint_opens_whole(tmp_path):
    path = shutil.copy(Path(__file__).with_name("checkpoint_v1.jsonl"), tmp_path)
    assert Checkpoint(path, {"seed": 1}).results == {
        "a": {"confusion": [[3, 1], [0, 4]]},
        "b": [0.1, 0.1 + 0.2],
    }


def test_progress_is_shown_only_on_request(capsys):
    run_jobs(operator.mul, 3, JOBS)
    assert capsys.readouterr() == ("", "")
    run_jobs(operator.mul, 3, JOBS, progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("workers", [0, -1, 1.5])
def test_a_bad_number_of_workers_is_refused(workers):
    with pytest.raises(InputError, match="positive number of threads"):
        run_jobs(operator.mul, 3, JOBS, workers=workers)
