"""Jobs on a Dask cluster. Importing this module needs the `dask` extra."""

import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager
from typing import Any

from flarerf.errors import FlarerfError, InputError

try:
    from distributed import Client, KilledWorker, WorkerPlugin, get_worker
    from distributed.comm import get_address_host_port
except ModuleNotFoundError as error:
    raise FlarerfError("running on a cluster needs Dask: pip install 'dask[distributed]'") from error


class _Study(WorkerPlugin):
    """What all jobs share.

    The scheduler hands a plugin once to each worker, latecomers too. Scattered data would be lost with
    the workers that hold it.
    """

    def __init__(self, work: Callable[[Any, Any], Any], shared: Any) -> None:
        self.work, self.shared = work, shared


def _run_job(plugin: str, job: Any) -> Any:
    study: Any = get_worker().plugins[plugin]
    return study.work(study.shared, job)


@contextmanager
def cluster_submitter(
    work: Callable[[Any, Any], Any], shared: Any, cluster: Client | str
) -> Iterator[Callable[[Any], Future]]:
    """Yield a function that starts one job. A client is left open; a connection made here is closed."""
    with ExitStack() as stack:
        client = stack.enter_context(_connect(cluster)) if isinstance(cluster, str) else cluster
        if not client.nthreads():
            warnings.warn("the Dask scheduler has no workers yet; the jobs will wait for some", stacklevel=1)
        plugin = f"flarerf-{uuid.uuid4().hex}"
        stack.callback(_release, client, plugin)
        client.register_plugin(_Study(work, shared), name=plugin)
        executor = client.get_executor(pure=False)
        try:
            yield lambda job: executor.submit(_run_job, plugin, job)
        except (CancelledError, KilledWorker) as error:
            raise FlarerfError("the cluster lost its scheduler, or one job's workers kept dying") from error


def _connect(address: str) -> Client:
    try:
        get_address_host_port(address)  # A Client that fails on a bad address would hang at exit.
        return Client(address, set_as_default=False)
    except ValueError as error:
        raise InputError(f"{address!r} is not a scheduler's address, such as tcp://host:8786") from error
    except OSError as error:
        raise FlarerfError(f"no Dask scheduler answers at {address}") from error


def _release(client: Client, plugin: str) -> None:
    if client.status == "running":
        client.unregister_worker_plugin(plugin)
