"""Spreads independent jobs over this machine or a cluster, and keeps their order."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from kernproof.engine.cluster import count_threads, result_of
from kernproof.errors import InputError

A = TypeVar("A")
B = TypeVar("B")

MAX_JOBS = 256  # each is a process of about 100 MB
MAX_CHUNK = 10  # items in a task: Dask takes about as long over a task as we over an easy claim
TASKS_PER_THREAD = 16  # at least, so that the workers finish together
WINDOW = 2000  # tasks submitted at once: enough to keep workers busy while one claim is slow


def require_jobs(jobs: int) -> None:
    if not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"the number of jobs is from 1 to {MAX_JOBS}, not {jobs}")


def on_threads(
    function: Callable[[A], B], items: Iterable[A], jobs: int
) -> Generator[B, None, None]:
    """Threads are enough: each only waits for a worker process of its own."""
    if jobs == 1:
        yield from map(function, items)
        return
    from multiprocessing.pool import ThreadPool  # its threads, unlike an executor's, let Ctrl-C end

    with ThreadPool(jobs) as pool:
        yield from pool.imap(function, items)


def on_cluster(
    function: Callable[[A], B], items: Sequence[A], client: Any, lost: Callable[[A], B]
) -> Generator[B, None, None]:
    """`lost` gives the result for an item that took down every Dask worker that it was sent to."""
    from distributed import KilledWorker

    size = max(1, min(MAX_CHUNK, len(items) // (TASKS_PER_THREAD * count_threads(client) or 1)))
    chunks = (tuple(items[start : start + size]) for start in range(0, len(items), size))
    work = partial(_each, function)
    pending: deque[tuple[tuple[A, ...], Any]] = deque()
    while True:
        if len(pending) <= WINDOW // 2 and (more := list(islice(chunks, WINDOW // 2))):
            pending += zip(more, client.map(work, more, pure=False), strict=True)
        if not pending:
            return
        chunk, future = pending.popleft()
        try:
            yield from result_of(client, future)
        except KilledWorker:
            # Dask blames whatever was queued on a worker that died, so each item is tried alone.
            for _, other in pending:
                with suppress(KilledWorker):
                    result_of(client, other)
            for item in chunk:
                try:
                    yield result_of(client, client.submit(function, item, pure=False))
                except KilledWorker:
                    yield lost(item)


def _each(function: Callable[[A], B], items: Iterable[A]) -> list[B]:
    return list(map(function, items))
