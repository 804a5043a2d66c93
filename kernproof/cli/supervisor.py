"""Runs the rest of a command in a child process, and answers for it if it hangs or dies.

Nothing inside a process can stop compiled code, or see `os._exit` or a kill for lack of memory.
So the child tells its parent when a step begins, and its exit status at the end. If it is stopped
within a step, a new child runs the command again, and that step raises `StepStoppedError` at once.
"""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import typer

from kernproof.errors import InputError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")

GRACE_SECONDS = 1.0  # past a limit, for a step that watches the clock itself to give its answer
IMPORT_SECONDS = 300.0  # past a limit, for a library to load: TensorFlow can take a minute
POLL_SECONDS = 0.1
_PR_SET_PDEATHSIG = 1


class StepStoppedError(InputError):
    """The process ended in the middle of a step."""


class StepTimeoutError(StepStoppedError):
    """A step outlasted its time limit."""


@dataclass
class _State:
    owns_process: bool = False
    parent: Connection | None = None
    outcomes: dict[str, Any] = field(default_factory=dict)  # of the steps of earlier children
    lock: threading.Lock = field(default_factory=threading.Lock)


_state = _State()


def run_as_process(command: Callable[[], int]) -> int:
    """Lets the command fork, which a program that only calls it would not expect."""
    is_embedded = sys.stdout is not sys.__stdout__ or threading.active_count() > 1
    _state.owns_process = hasattr(os, "fork") and not is_embedded
    try:
        status = command()
    finally:
        _state.owns_process = False
    if _state.parent is not None:
        _tell("finished", status)
        sys.exit(status)
    return status


def supervise() -> None:
    """Returns in the child only. Call it before any library has started threads."""
    if not _state.owns_process or _state.parent is not None:
        return
    from multiprocessing import Pipe

    while True:
        reader, writer = Pipe(duplex=False)
        parent = os.getpid()
        if not (pid := os.fork()):
            reader.close()
            _state.parent = writer
            return _follow(parent)
        writer.close()
        with reader:
            if (status := _Child(pid, reader).status()) is not None:
                raise typer.Exit(status)


def step(name: str, seconds: float, work: Callable[[], T]) -> T:
    """`work()` under a time limit. Its result must be plain data, which later children reuse."""
    if name in _state.outcomes and not isinstance(_state.outcomes[name], StepStoppedError):
        return _state.outcomes[name]  # type: ignore[no-any-return]
    with time_limit(name, seconds):
        result = work()
    _tell("result", (name, result))
    return result


@contextmanager
def time_limit(name: str, seconds: float) -> Iterator[None]:
    if isinstance(stopped := _state.outcomes.get(name), StepStoppedError):
        raise stopped
    _tell("begun", (name, seconds))
    try:
        yield
    finally:
        _tell("ended")


def restart_clock() -> None:
    """Gives the present step its whole time limit again."""
    _tell("restarted")


def _tell(event: str, detail: Any = None) -> None:
    if _state.parent is not None:
        with _state.lock, suppress(OSError):  # the user's code may have closed every file
            _state.parent.send((event, detail))


def _follow(parent: int) -> None:
    """Ends the child with its parent, and reports imports, which are slow but do not hang."""
    if sys.platform == "linux":  # this holds even while compiled code blocks the thread below
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        was_importing = False
        while os.getppid() == parent:
            if (is_importing := _is_importing_a_library()) != was_importing:
                _tell("importing" if is_importing else "imported")
            was_importing = is_importing
            time.sleep(POLL_SECONDS)
        os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def _is_importing_a_library() -> bool:
    """Whether the innermost module that is being run is an installed one."""
    frame = sys._current_frames().get(threading.main_thread().ident or 0)
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    if frame is None or frame.f_globals.get("__name__") == "__main__":
        return False
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(frame.f_code.co_filename).parts)


class _Child:
    def __init__(self, pid: int, events: Connection) -> None:
        self._pid, self._events = pid, events
        self._step: str | None = None
        self._seconds = self._deadline = float("inf")
        self._patience = 0.0
        self._status: int | None = None
        self._ending = ""

    def status(self) -> int | None:
        """Of the command; or None if a step was stopped, and the command is to run again."""
        try:
            has_ended = self._wait()
        except KeyboardInterrupt:
            self._interrupt()
            raise
        finally:
            self._kill()
        if self._status is not None:
            return self._status
        if self._step is None:
            raise InputError(self._ending)
        late = f"the time limit of {self._seconds:.3g} s ran out while its code was running"
        stopped = StepStoppedError(self._ending) if has_ended else StepTimeoutError(late)
        _state.outcomes[self._step] = stopped
        return None

    def _wait(self, is_patient: bool = True) -> bool:
        """Whether the child ended before the deadline."""
        while True:
            has_ended = self._has_ended()
            try:
                while self._events.poll(0 if has_ended else POLL_SECONDS):
                    self._note(*self._events.recv())
            except (EOFError, OSError):
                time.sleep(POLL_SECONDS / 10)
            if has_ended or time.monotonic() > self._deadline + is_patient * self._patience:
                return has_ended

    def _note(self, event: str, detail: Any) -> None:
        soon = time.monotonic() + GRACE_SECONDS
        match event:
            case "begun":
                self._step, self._seconds = detail
                self._deadline = soon + self._seconds
            case "restarted":
                self._deadline = soon + self._seconds
            case "importing":
                self._patience = IMPORT_SECONDS
            case "imported":
                self._patience, self._deadline = 0.0, max(self._deadline, soon)
            case "ended":
                self._step, self._seconds, self._deadline = None, float("inf"), float("inf")
            case "result":
                _state.outcomes.update([detail])
            case "finished":  # the user's threads and exit handlers get no say in the status
                self._status, self._deadline = detail, soon

    def _has_ended(self, blocking: bool = False) -> bool:
        if not self._ending:
            pid, status, usage = os.wait4(self._pid, 0 if blocking else os.WNOHANG)
            if pid:
                peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
                self._ending = _ending(os.waitstatus_to_exitcode(status), peak)
        return bool(self._ending)

    def _interrupt(self) -> None:
        """Ctrl-C in a terminal has reached the child too; a signal to this process has not."""
        self._deadline = time.monotonic() + 3 * POLL_SECONDS
        if not self._wait(is_patient=False):
            os.kill(self._pid, signal.SIGINT)
            self._deadline = time.monotonic() + GRACE_SECONDS
            self._wait(is_patient=False)

    def _kill(self) -> None:
        if not self._has_ended():
            os.kill(self._pid, signal.SIGKILL)
            self._has_ended(blocking=True)


def _ending(code: int, peak_bytes: int) -> str:
    if code == -signal.SIGKILL:
        size = f"{peak_bytes / 2**20:,.0f} MiB"
        return f"the process was killed, probably for lack of memory: it needs more than {size}"
    how = f"crashed ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"
    return f"the process {how} inside a kernel's or a library's code, before there was an answer"
