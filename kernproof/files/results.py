"""Keeps the file of a batch's results: one run at a time, and a line at a time."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import FileIO
from typing import Any

from kernproof.errors import InputError
from kernproof.files.atomic import PathLike, reporting_failure

STATUSES = ("proved", "refuted", "undecided", "error")
# A line that was cut short is ours only if it begins as one of ours does.
_OPENINGS = (
    *(b'{"format": 1, "status": "%s", "basis": "' % each.encode() for each in STATUSES[:3]),
    b'{"status": "error", "error": "',
)


@dataclass
class ResultFile:
    path: PathLike
    stream: FileIO
    kept: int = 0  # bytes of an earlier run
    is_started: bool = False

    def resume(self) -> list[dict[str, Any]]:
        """The results that an earlier run wrote, which then stay. A torn last line is left out."""
        if not os.path.isfile(self.path):
            raise InputError(f"cannot resume from {self.path}: it is not a regular file")
        self.stream.seek(0)
        data = self.stream.readall()
        *lines, last = data.split(b"\n")
        results, unended = [*map(_parsed, lines)], _parsed(last)
        is_torn = unended is None and any(each.startswith(last[: len(each)]) for each in _OPENINGS)
        results += [] if is_torn else [unended]
        if not all(isinstance(each, dict) and each.get("status") in STATUSES for each in results):
            raise InputError(
                f"cannot resume from {self.path}: it does not hold the results of a batch"
            )
        self.kept = len(data) - len(last) * is_torn
        return results

    def write(self, line: str) -> None:
        """At once, so that an interruption keeps it. The first line drops what is not kept."""
        with reporting_failure(self.path):
            if not self.is_started and os.path.isfile(self.path):
                self.stream.truncate(self.kept)
                self.stream.seek(max(self.kept - 1, 0))
                line = line if self.stream.read(1) in (b"", b"\n") else f"\n{line}"
            self.is_started = True
            rest = memoryview(f"{line}\n".encode())
            while rest:
                rest = rest[self.stream.write(rest) :]


@contextmanager
def result_file(path: PathLike) -> Iterator[ResultFile]:
    """Holds the file against other runs. It stays as it was until a line is written."""
    is_new = not os.path.lexists(path)
    is_device = os.path.exists(path) and not os.path.isfile(path)
    with reporting_failure(path):
        stream = FileIO(path, "w" if is_device else "a+")
    with stream:
        if not is_device:
            _lock(stream, path)
        results = ResultFile(path, stream)
        try:
            yield results
        finally:
            if is_new and not results.is_started:
                with suppress(OSError):
                    os.unlink(path)


def _lock(stream: Any, path: PathLike) -> None:
    """The system frees the lock when the process ends, however it ends."""
    import portalocker

    try:
        portalocker.lock(stream, portalocker.LOCK_EX | portalocker.LOCK_NB)
    except portalocker.AlreadyLocked:
        advice = "wait for it to end, or choose another output"
        raise InputError(f"another run is writing to {path}", suggestion=advice) from None
    except portalocker.LockException:
        pass  # some network file systems have no locks


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
