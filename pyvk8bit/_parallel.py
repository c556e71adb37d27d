"""Does one job for many files, on all the cores where that is worth starting processes."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ._errors import Error

Item = TypeVar("Item")
Result = TypeVar("Result")
MIN_SECONDS = 0.2  # Starting the workers takes about a fifth of that.


def _cores() -> int:
    return (
        len(os.sched_getaffinity(0))
        if hasattr(os, "sched_getaffinity")
        else min(os.cpu_count() or 1, 60)
    )


def each(
    job: Callable[[Item], Result], items: Sequence[Item], seconds_each: float
) -> Iterator[Result]:
    """In the items' order. The job and its results must be picklable."""
    workers = min(_cores(), len(items))
    if workers < 2 or len(items) * seconds_each < MIN_SECONDS:
        yield from map(job, items)
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    chunk = max(1, min(len(items) // (8 * workers), 64))
    try:
        pool = ProcessPoolExecutor(workers, initializer=_start_worker)
        results = pool.map(job, items, chunksize=chunk)
    except (OSError, RuntimeError):  # A sandbox may have no semaphores, processes or threads.
        _kill_workers()
        yield from map(job, items)
        return
    try:
        yield from results
    except BrokenProcessPool:
        raise Error(
            "A worker process was killed, perhaps for lack of memory. Take fewer files at once."
        ) from None
    except BaseException:
        # To kill a worker could cut a result in two, for whose rest the pool would wait for ever.
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()


def _start_worker() -> None:
    """The parent alone answers Ctrl-C, and its workers end with it, however it ends."""
    import multiprocessing
    import threading

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _kill_workers() -> None:
    import multiprocessing

    for worker in multiprocessing.active_children():
        worker.kill()
