"""Runs a job in a reused process that is killed at the deadline.

Big integers, flint and Z3 cannot be interrupted from inside. A plain subprocess works from
unguarded scripts, threads, notebooks and Dask, where multiprocessing does not.
"""

from __future__ import annotations

import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from io import FileIO
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, cast

from kernproof.engine.worker_process import MEMORY_LIMIT, READY, receive, send

T = TypeVar("T")

FIRST_JOB_SECONDS = 1.0  # the least limit for a first job, which also pays for the imports
LONGEST_WAIT = 1e6  # seconds; timers overflow on much more
MAX_IDLE = max(4, os.cpu_count() or 1)  # more than this are left over from a burst of threads

_BOOT = (
    "import sys; sys.path[:] = sys.argv[1:]; import kernproof.engine.worker_process as s; s.serve()"
)
# One thread and one hash seed make a search repeatable; its matrices are small anyway.
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}


class GaveUpError(Exception):
    """The job ran out of time or memory, or its process died. The message says which."""


class WorkerDiedError(GaveUpError):
    """The process ended before the deadline: it crashed, or something else killed it."""


def run(function: Callable[..., T], *arguments: Any, timeout: float | None) -> T:
    """`function(*arguments)`, for a module-level function. With no timeout it runs right here."""
    results: list[T] = list(stream(_once, function, arguments, timeout=timeout))
    return results[0]


def _once(function: Callable[..., T], arguments: tuple[Any, ...]) -> Iterator[T]:
    yield function(*arguments)


def stream(
    function: Callable[..., Iterable[T]], *arguments: Any, timeout: float | None
) -> Iterator[T]:
    """What a generator function yields, as it comes, so that partial results survive the limit."""
    if timeout is None:
        with _pool.in_caller:
            items = list(function(*arguments))
        yield from items
        return
    job = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
    worker = _pool.take()
    try:
        yield from worker.work(job, timeout)
    except MemoryError:
        worker.reusable = False
        raise GaveUpError(f"it ran out of its {MEMORY_LIMIT >> 30} GiB of memory") from None
    finally:
        _pool.give_back(worker)


def stream_with_retry(
    function: Callable[..., Iterable[T]], *arguments: Any, timeout: float | None
) -> Iterator[T]:
    """As `stream`, but a job whose worker dies is run once more, in the time left."""
    start, count = time.monotonic(), 0
    try:
        for item in stream(function, *arguments, timeout=timeout):
            count += 1
            yield item
    except WorkerDiedError:
        left = (timeout or 0) - (time.monotonic() - start)
        if left <= 0:
            raise
        yield from islice(stream(function, *arguments, timeout=left), count, None)


def warm_up() -> None:
    """Starts a worker now, so that it boots while the caller is busy with something else."""
    _pool.give_back(_pool.take())


class _Worker:
    def __init__(self) -> None:
        home = str(Path(__file__).parents[2])
        path = [entry for entry in sys.path if entry and isinstance(entry, str)]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT, *(path if home in path else [home, *path])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,  # Ctrl-C goes to the caller, which decides
        )
        self.jobs = cast(FileIO, self.process.stdin)
        self.replies = cast(FileIO, self.process.stdout)
        self.new = True
        self.reusable = True

    def work(self, job: bytes, timeout: float) -> Iterator[Any]:
        seconds = max(min(timeout, LONGEST_WAIT), FIRST_JOB_SECONDS * self.new)
        deadline = time.monotonic() + seconds
        alarm = threading.Timer(seconds, self.process.kill)
        alarm.daemon = True
        self.reusable = False
        alarm.start()
        try:
            if self.new:
                self._await_ready()
            send(self.jobs, (seconds, job))
            while (reply := receive(self.replies))[0] == "yield":
                yield reply[1]
        except (EOFError, OSError):
            if time.monotonic() >= deadline:
                raise GaveUpError(f"the time limit of {timeout:.3g} s ran out") from None
            if self.new and self.process.wait() >= 0:
                raise RuntimeError(f"{sys.executable} could not start a worker") from None
            raise WorkerDiedError("the worker process died") from None
        finally:
            alarm.cancel()
        self.reusable = time.monotonic() < deadline
        if reply[1] is not None:
            raise reply[1]

    def _await_ready(self) -> None:
        # A site's start-up hooks may print first.
        while not (line := self.replies.readline()).endswith(READY):
            if not line:
                raise EOFError
        self.new = False

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.close()

    def close(self) -> None:
        self.jobs.close()
        self.replies.close()


class _Pool:
    """A worker for each thread that needs one, so that no job waits behind another."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.in_caller = threading.RLock()  # flint's precision is global to a process
        self.idle: list[_Worker] = []
        self.workers: set[_Worker] = set()

    def take(self) -> _Worker:
        with self.lock:
            while self.idle:
                worker = self.idle.pop()
                if worker.process.poll() is None:
                    return worker
                self.workers.discard(worker)
                worker.close()
            worker = _Worker()
            self.workers.add(worker)
            return worker

    def give_back(self, worker: _Worker) -> None:
        with self.lock:
            if worker not in self.workers:
                return
            if worker.reusable and len(self.idle) < MAX_IDLE:
                self.idle.append(worker)
                return
            self.workers.discard(worker)
        worker.stop()

    def shut_down(self) -> None:
        with self.lock:
            for worker in self.workers:
                worker.process.kill()
                worker.process.wait()
            for worker in self.idle:
                worker.close()
            self.idle.clear()


def _reset_after_fork() -> None:
    """After a fork the workers are the parent's, and other threads may have held the locks."""
    global _pool
    inherited, _pool = _pool, _Pool()
    for worker in inherited.workers:
        worker.close()
        worker.process.returncode = 0  # not ours to kill or wait for


_pool = _Pool()
atexit.register(lambda: _pool.shut_down())
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_reset_after_fork)
