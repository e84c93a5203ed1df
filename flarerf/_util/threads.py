"""A pool of threads that gives up promptly."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def thread_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """After an error or Ctrl-C, tasks that have not begun are dropped."""
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool
    except RuntimeError as error:
        if "can't start new thread" in str(error):  # how Python reports no room for a stack
            raise MemoryError("there is no memory left for another thread") from error
        raise
    finally:
        pool.shutdown(cancel_futures=True)
