"""Writes a file whole or not at all, and never over an input."""

from __future__ import annotations

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from kernproof.errors import InputError

PathLike = str | os.PathLike[str]
STANDARD_STREAM = "-"


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse an output that cannot be written. Call it before long work, to fail early."""
    if os.fspath(path) == STANDARD_STREAM:
        return
    if os.path.isdir(path) or not Path(path).name:
        raise InputError(f"cannot write {path}: it is a directory")
    if not os.path.isdir(Path(path).parent):
        raise InputError(f"cannot write {path}: there is no directory {Path(path).parent}")
    for source in inputs:
        if os.path.exists(path) and os.path.exists(source) and os.path.samefile(path, source):
            raise InputError(f"the output {path} is also an input: choose another name")


@contextmanager
def atomic_write(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[BinaryIO]:
    """A binary stream whose content replaces `path` when the block ends without an error."""
    check_output(path, inputs)
    if os.fspath(path) == STANDARD_STREAM:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:  # a pipe or a device must not be replaced
                yield device
        else:
            with _replacing(Path(os.path.realpath(path))) as stream:
                yield stream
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
