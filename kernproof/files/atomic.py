"""Writes a file whole or not at all, and never over an input."""

from __future__ import annotations

import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

from kernproof.errors import InputError

PathLike = str | os.PathLike[str]
STANDARD_STREAM = "-"
ANYONE_WRITES = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse an output that cannot be written. Call it before long work, to fail early."""
    if os.fspath(path) != STANDARD_STREAM:
        if os.path.isdir(path) or not Path(path).name:
            raise InputError(f"cannot write {path}: it is a directory")
        if not os.path.isdir(Path(path).parent):
            raise InputError(f"cannot write {path}: there is no directory {Path(path).parent}")
    if (output := _regular_file(path, sys.stdout)) is None:
        return
    for source in inputs:
        if (known := _regular_file(source, sys.stdin)) and os.path.samestat(output, known):
            raise InputError(f"the output {path} is also an input: choose another name")
    # Replacing a file takes only the right to write to its folder, and root may write anything.
    is_writable = output.st_mode & ANYONE_WRITES and os.access(path, os.W_OK)
    if os.fspath(path) != STANDARD_STREAM and not is_writable:
        raise InputError(f"cannot write {path}: it is read-only")


def _regular_file(path: PathLike, standard: TextIO | None) -> os.stat_result | None:
    """The file behind a path. The shell may have put one behind a standard stream."""
    with suppress(OSError, ValueError):
        is_standard = os.fspath(path) == STANDARD_STREAM
        status = os.stat(standard.fileno() if standard and is_standard else path)
        return status if stat.S_ISREG(status.st_mode) else None
    return None


@contextmanager
def atomic_write(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[BinaryIO]:
    """A binary stream whose content replaces `path` when the block ends without an error."""
    check_output(path, inputs)
    if os.fspath(path) == STANDARD_STREAM:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with reporting_failure(path):
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:  # a pipe or a device must not be replaced
                yield device
        else:
            with _replacing(Path(os.path.realpath(path))) as stream:
                yield stream


@contextmanager
def reporting_failure(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    # Not tempfile: its files are private, where a new output should follow the umask.
    draft = target.with_name(f".kernproof-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
