import operator
import shutil
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

from flarerf.errors import InputError
from flarerf.evaluation.checkpoint import RESULTS_REVISION, Checkpoint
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


def test_results_of_another_revision_are_computed_again(tmp_path, capsys):
    path, jobs = shutil.copy(Path(__file__).with_name("checkpoint_v1.jsonl"), tmp_path), {"a": 1, "c": 2}
    with Path(path).open("a") as file:
        file.write(f'\n["c",0,{RESULTS_REVISION + 1}]')
    for expected_log in ([1, 2], []):
        log, checkpoint = [], Checkpoint(path, {"seed": 1})
        results = run_jobs(triple_and_log, log, jobs, workers=1, checkpoint=checkpoint, progress=True)
        assert (results, log) == ({"a": 3, "c": 6}, expected_log)
    assert "2 from another revision" in capsys.readouterr().err


def test_older_results_are_reused_if_the_caller_vouches_for_them(tmp_path):
    path = shutil.copy(Path(__file__).with_name("checkpoint_v1.jsonl"), tmp_path)
    checkpoint = Checkpoint(path, {"seed": 1}, oldest_revision=1)
    assert run_jobs(operator.mul, 3, {"b": 1}, checkpoint=checkpoint) == {"b": [0.1, 0.1 + 0.2]}


def test_changing_a_result_leaves_the_checkpoint_as_it_was(tmp_path):
    checkpoint = Checkpoint(tmp_path / "file", "study")
    for _ in range(3):
        result = run_jobs(operator.mul, [0], {"a": 2}, checkpoint=checkpoint)["a"]
        assert result == [0, 0]
        result.clear()


def test_a_read_only_checkpoint_is_refused_before_any_job_runs(tmp_path):
    log, checkpoint = [], Checkpoint(tmp_path / "file", "study")
    checkpoint.path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        run_jobs(triple_and_log, log, JOBS, checkpoint=checkpoint)
    assert not log


def test_progress_is_shown_only_on_request(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    run_jobs(operator.mul, 3, JOBS)
    assert capsys.readouterr() == ("", "")
    run_jobs(operator.mul, 3, JOBS, progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("workers", [0, -1, 1.5])
def test_a_bad_number_of_workers_is_refused(workers):
    with pytest.raises(InputError, match="positive number of threads"):
        run_jobs(operator.mul, 3, JOBS, workers=workers)
