"""Loads the object that `file.py:name` or `package.module:name` refers to."""

from __future__ import annotations

import difflib
import importlib
import importlib.util
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from kernproof.errors import InputError

_NAME = r"[^\W\d]\w*(?:\.[^\W\d]\w*)*"
_REFERENCE = re.compile(rf"(?P<file>.+\.py)(?::+(?P<name>.*))?|(?P<module>{_NAME}):(?P<member>.*)")


def is_reference(text: str) -> bool:
    """No formula looks like this: its colons stand in brackets."""
    return bool(_REFERENCE.fullmatch(text.strip()))


def load(text: str) -> object:
    match = _REFERENCE.fullmatch(text.strip())
    assert match is not None
    place, name = match["file"] or match["module"], match["name"] or match["member"] or ""
    if not re.fullmatch(_NAME, name):
        raise InputError(f"name the kernel in {place}", suggestion=f"write {place}:my_kernel")
    found: object = load_module(place)
    for part in name.split("."):
        if not hasattr(found, part):
            close = difflib.get_close_matches(part, dir(found), n=1)
            advice = f"did you mean {close[0]}?" if close else ""
            raise InputError(f"{place} has no {name}", suggestion=advice)
        found = getattr(found, part)
    return found


def load_module(place: str) -> ModuleType:
    """A file that ends in .py, or the name of a module."""
    is_file = place.endswith(".py")
    if is_file and not Path(place).expanduser().is_file():
        raise InputError(f"there is no file {place}")
    try:
        return _run_file(Path(place).expanduser()) if is_file else _import(place)
    except (Exception, SystemExit) as error:  # the user's module may raise anything
        raise InputError(f"{place} cannot be imported: {_cause(error, place)}") from error


def _import(name: str) -> ModuleType:
    with _searching(Path.cwd()):
        return importlib.import_module(name)


def _run_file(path: Path) -> ModuleType:
    path = folder = path.resolve()
    packages: list[str] = []
    while ((folder := folder.parent) / "__init__.py").is_file() and folder.name.isidentifier():
        packages.insert(0, folder.name)
    name = ".".join([*packages, path.stem])
    if name in sys.modules or name in sys.stdlib_module_names:
        name += "_under_test"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        with _searching(Path.cwd()), _searching(folder):
            # Compiled here, so that a cached copy never hides an edit made a moment ago.
            exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


@contextmanager
def _searching(folder: Path) -> Iterator[None]:
    """Imports look in the folder first, and afterwards last: a kernel may import when called."""
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        if str(folder) in sys.path:
            sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))


def _cause(error: BaseException, place: str) -> str:
    if isinstance(error, SystemExit):
        return 'it exits when it is run; put that under `if __name__ == "__main__":`'
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if Path(frame.filename).name == Path(place).name]
    return f"{type(error).__name__}: {error}" + (f" (line {lines[-1]})" if lines else "")
