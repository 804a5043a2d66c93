"""The worker's side of the pipe: takes one job at a time, and cannot outlive its parent."""

from __future__ import annotations

import faulthandler
import gc
import os
import pickle
import select
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from typing import Any

READY = b"kernproof worker ready\n"
MEMORY_LIMIT = 2 * 2**30  # far above any honest search, and well below a laptop's memory
RECURSION_LIMIT = 10_000  # a formula 100 deep takes some tens of frames a level
ORPHAN_GRACE = 1.0  # seconds past the deadline; a living parent kills the worker first
YOUNG_OBJECTS = 20_000  # between collections; the usual 700 slows a search down
_LENGTH_BYTES = 8


def send(pipe: FileIO, message: object) -> None:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    rest = memoryview(len(body).to_bytes(_LENGTH_BYTES) + body)
    while rest:
        rest = rest[pipe.write(rest) :]


def receive(pipe: FileIO) -> Any:
    """The next message. Raises EOFError when the other side has gone."""
    return pickle.loads(_read(pipe, int.from_bytes(_read(pipe, _LENGTH_BYTES))))


def _read(pipe: FileIO, size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        if not (piece := pipe.read(size - len(data))):
            raise EOFError
        data += piece
    return data


def serve() -> None:
    """Answers each job with any number of ("yield", item), then ("end", None or an error)."""
    jobs, replies = FileIO(os.dup(0), "r"), FileIO(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints stays out of the replies
    _limit_resources()
    gc.set_threshold(YOUNG_OBJECTS)
    replies.write(READY)
    with suppress(EOFError, BrokenPipeError):
        while True:
            seconds, job = receive(jobs)
            with _with_watchdog(jobs, seconds):
                failure = _work(job, replies)
            send(replies, ("end", failure))


def _work(job: bytes, replies: FileIO) -> Exception | None:
    try:
        function, arguments = pickle.loads(job)
        for item in function(*arguments):
            send(replies, ("yield", item))
    except Exception as error:  # it is raised again in the caller
        return _picklable(error)
    return None


def _picklable(error: Exception) -> Exception:
    trace = "".join(traceback.format_exception(error, limit=-20))
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except (pickle.PickleError, TypeError, AttributeError):
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    if not isinstance(error, ValueError):  # bad input needs no traceback
        copy.add_note(f"In the worker process:\n{trace}")
    return copy


@contextmanager
def _with_watchdog(jobs: FileIO, seconds: float) -> Iterator[None]:
    """Ends the process past the deadline, or once the parent is gone, without needing the GIL."""
    faulthandler.dump_traceback_later(seconds + ORPHAN_GRACE, exit=True)
    _die_on_hangup(jobs, True)
    try:
        yield
    finally:
        _die_on_hangup(jobs, False)
        faulthandler.cancel_dump_traceback_later()


def _die_on_hangup(jobs: FileIO, armed: bool) -> None:
    # The pipe is silent during a job, so SIGIO, which kills on Linux, can only mean that it closed.
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(jobs, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(jobs, fcntl.F_SETFL, os.O_ASYNC if armed else 0)
        if armed and select.select([jobs], [], [], 0)[0]:
            raise EOFError


def _limit_resources() -> None:
    sys.setrecursionlimit(RECURSION_LIMIT)
    if sys.platform != "win32":
        import resource

        for kind, limit in [(resource.RLIMIT_DATA, MEMORY_LIMIT), (resource.RLIMIT_CORE, 0)]:
            with suppress(ValueError, OSError):  # a lower limit is in force, or the system has none
                resource.setrlimit(kind, (limit, limit))
