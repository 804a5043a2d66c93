"""Shares work that releases the interpreter lock among this machine's cores."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

_single_threaded: ContextVar[bool] = ContextVar("single_threaded", default=False)


@contextmanager
def one_thread() -> Iterator[None]:
    """For work that is already one of many tasks, and so must start no threads of its own."""
    token = _single_threaded.set(True)
    try:
        yield
    finally:
        _single_threaded.reset(token)


def thread_count() -> int:
    """Every core, unless `NUMBA_NUM_THREADS` or `numba.set_num_threads` allows fewer."""
    if _single_threaded.get():
        return 1
    import numba

    return int(numba.get_num_threads())


def map_in_threads(
    work: Callable[[Task], Result], tasks: Sequence[Task], threads: int | None = None
) -> Iterator[Result]:
    """The results in order. An error or an interrupt drops the tasks that have not started."""
    if len(tasks) < 2 or (threads := threads or thread_count()) == 1:
        yield from map(work, tasks)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(work, tasks)
    finally:
        pool.shutdown(cancel_futures=True)
