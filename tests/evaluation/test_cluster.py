import logging
import os
import signal
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import dask
import pytest
from distributed import Client, LocalCluster

from flarerf.errors import FlarerfError
from flarerf.evaluation.runner import run_jobs
from flarerf.paper.protocol import Protocol
from flarerf.paper.results import results_json
from flarerf.paper.run import run_experiments
from flarerf.paper.samples import simulated_samples

JOBS = {str(number): number for number in range(30)}


@pytest.fixture(scope="module")
def dask_cluster():
    """A real scheduler and two worker processes on loopback."""
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    ) as cluster:
        yield cluster


class Parcel:
    """Shared data that writes down each process in which it is unpacked."""

    def __init__(self, folder, fatal_job=None):
        self.folder, self.fatal_job = folder, fatal_job

    def __setstate__(self, state):
        self.__dict__ = state
        with (self.folder / "deliveries").open("a") as file:
            print(os.getpid(), file=file)


def square(parcel, number):
    if number == parcel.fatal_job and not (parcel.folder / "killed").exists():
        (parcel.folder / "killed").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return number**2, os.getpid()


def squares(results):
    return [value for value, _ in results.values()]


def test_data_goes_to_each_worker_once_and_is_released(dask_cluster, tmp_path):
    with Client(dask_cluster, set_as_default=False) as client:
        results = run_jobs(square, Parcel(tmp_path), JOBS, workers=client)
        workers = client.run(os.getpid).values()
        plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert squares(results) == [number**2 for number in range(30)]
    assert {pid for _, pid in results.values()} <= set(workers)
    deliveries = Counter(map(int, (tmp_path / "deliveries").read_text().split()))
    assert [deliveries[pid] for pid in workers] == [1, 1]
    assert "flarerf" not in str(plugins)


def test_a_worker_killed_midway_changes_no_result(dask_cluster, tmp_path):
    results = run_jobs(square, Parcel(tmp_path, fatal_job=15), JOBS, workers=dask_cluster.scheduler_address)
    assert (tmp_path / "killed").exists()
    assert squares(results) == [number**2 for number in range(30)]
    dask_cluster.wait_for_workers(2, timeout=60)


def test_the_papers_numbers_equal_a_local_runs_though_a_worker_is_killed(dask_cluster, tmp_path):
    samples, protocol = simulated_samples(), Protocol(ntree=10, data_sets=40).with_repeats(1)
    with Client(dask_cluster, set_as_default=False) as client, ThreadPoolExecutor(1) as background:
        victim = min(client.run(os.getpid).values())
        address = dask_cluster.scheduler_address
        run = background.submit(run_experiments, samples, protocol, checkpoints=tmp_path, workers=address)
        while not run.done() and not any(
            b"multiclass/" in path.read_bytes() for path in tmp_path.glob("sim*")
        ):
            time.sleep(0.01)
        assert not run.done()
        os.kill(victim, signal.SIGKILL)
        assert results_json(run.result()) == results_json(run_experiments(samples, protocol))


def test_an_address_where_no_scheduler_listens_is_a_clear_error():
    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(FlarerfError, match="no Dask scheduler answers"):
            run_jobs(square, None, JOBS, workers=f"tcp://127.0.0.1:{unused.getsockname()[1]}")


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.1:port", "nonsense://127.0.0.1:1"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(FlarerfError, match="is not a scheduler's address"):
        run_jobs(square, None, JOBS, workers=address)
