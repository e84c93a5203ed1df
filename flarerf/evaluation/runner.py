"""Run independent jobs on threads, on any executor, or on a Dask cluster."""

import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from flarerf._util.checks import thread_count
from flarerf._util.files import check_outputs
from flarerf._util.progress import progress_bar
from flarerf._util.text import counted
from flarerf.errors import InputError
from flarerf.evaluation.checkpoint import Checkpoint

if TYPE_CHECKING:
    from distributed import Client

Workers: TypeAlias = "int | Executor | Client | str | None"
Work: TypeAlias = Callable[[Any, Any], Any]
Submit: TypeAlias = Callable[[Any], Future]


def run_jobs(
    work: Work,
    shared: Any,
    jobs: Mapping[str, Any],
    *,
    workers: Workers = None,
    checkpoint: Checkpoint | None = None,
    progress: bool = False,
    cost: Callable[[Any], int] = lambda job: 1,
) -> dict[str, Any]:
    """Return `work(shared, job)` for each named job, in the order of `jobs`.

    `workers` is a number of threads (default: all cores), an executor, a Dask client or a Dask
    scheduler's address. It never changes the results, provided that each job carries its own seed.
    Jobs that `checkpoint` holds are not run again. `cost` weighs jobs for the progress bar's time left.
    """
    results = _resume(checkpoint, jobs, progress) if checkpoint else {}
    waiting = [name for name in jobs if name not in results]
    if checkpoint and waiting:
        check_outputs([checkpoint.path])
    bar = progress_bar(
        counted(len(jobs), "job"),
        sum(map(cost, jobs.values())),
        completed=sum(cost(jobs[name]) for name in results),
        shown=progress,
    )
    with _submitter(work, shared, workers) as submit, bar as update:
        running: dict[Future, str] = {}
        try:
            for name in waiting:
                running[submit(jobs[name])] = name
            for future in as_completed(running):
                name, result = running[future], future.result()
                results[name] = checkpoint.add(name, result) if checkpoint else result
                update(advance=cost(jobs[name]))
        finally:
            for future in running:
                future.cancel()
    return {name: results[name] for name in jobs}


def _resume(checkpoint: Checkpoint, jobs: Mapping[str, Any], announce: bool) -> dict[str, Any]:
    stored = {name: result for name, result in checkpoint.results.items() if name in jobs}
    current = {name: result for name, result in stored.items() if not checkpoint.is_outdated(name)}
    if announce and stored:
        outdated = len(stored) - len(current)
        again = f" {outdated:,} from another revision of flarerf will run again." if outdated else ""
        print(f"{len(current):,} of {counted(len(jobs), 'job')} resumed.{again}", file=sys.stderr)
    return current


@contextmanager
def _submitter(work: Work, shared: Any, workers: Workers) -> Iterator[Submit]:
    workers = thread_count(None) if workers is None else workers
    if isinstance(workers, Executor):
        yield lambda job: workers.submit(work, shared, job)
    elif isinstance(workers, int) and workers > 0:
        with ThreadPoolExecutor(workers) as threads:
            yield lambda job: threads.submit(work, shared, job)
    elif isinstance(workers, str) or hasattr(workers, "get_executor"):
        from flarerf.evaluation.cluster import cluster_submitter

        with cluster_submitter(work, shared, cast("Client | str", workers)) as submit:
            yield submit
    else:
        raise InputError(
            "workers must be a positive number of threads, an executor, a Dask client or a scheduler's "
            f"address, not {workers!r}"
        )
