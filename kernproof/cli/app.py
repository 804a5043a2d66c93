"""Gathers the commands, and turns every way that one can end into an exit status."""

from __future__ import annotations

import functools
import io
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

import kernproof
from kernproof.cli.console import EXIT_STATUS, complain
from kernproof.cli.help import PlainCommand, examples
from kernproof.cli.supervisor import supervise
from kernproof.code.reference import is_reference
from kernproof.errors import InputError

CLOSED_PIPE = 141  # what a shell reports for SIGPIPE; Typer's 1 would read as "refuted"

# Each command is the function of its name in one of these modules.
COMMANDS = {
    "check": "check",
    "audit": "audit",
    "verify": "verify",
    "region": "region",
    "features": "features",
    "spectrum": "spectrum",
    "gram": "gram",
    "mercer": "gram",
    "repair": "gram",
    "strings": "strings",
}
_STORAGE = "HYPOTHESIS_STORAGE_DIRECTORY"
_TAKE_A_FORMULA = ("check", "region", "features", "spectrum")
_MAY_DIE = ("audit", "gram", "mercer", "repair")  # in the user's code, or for lack of memory
_OPTION = re.compile(r"--[A-Za-z][A-Za-z-]+(=.*)?", re.DOTALL)


def run(words: Sequence[str]) -> int:
    # Python gives None for a stream that the shell has closed.
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every terminal has Greek letters
    name = words[0] if words else ""
    command: Any = typer.main.get_command(build([name] if name in COMMANDS else list(COMMANDS)))
    if name in _TAKE_A_FORMULA:
        words = [name, *_formula_last(words[1:], command.commands[name].params)]
    try:
        command.main(list(words), prog_name="kernproof", windows_expand_args=False)
    except SystemExit as stop:
        return CLOSED_PIPE if isinstance(stop.__context__, BrokenPipeError) else int(stop.code or 0)
    return 0


def build(names: Sequence[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None)
    app.callback()(_root)
    for name in names:
        function = getattr(import_module(f"kernproof.cli.{COMMANDS[name]}"), name)
        app.command(name, cls=PlainCommand, epilog=examples(name))(_with_exit_status(function))
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"kernproof {kernproof.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Prove that a kernel is valid, or find a counterexample."""


def _formula_last(words: Sequence[str], parameters: Sequence[Any]) -> list[str]:
    """Moves the arguments behind "--", so that a formula may start with a minus sign."""
    takes_value = {
        spelling: not getattr(parameter, "is_flag", False)
        for parameter in parameters
        for spelling in parameter.opts
        if spelling.startswith("-")
    }
    options: list[str] = []
    arguments: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            arguments += rest
        elif word in takes_value or _OPTION.fullmatch(word):
            options.append(word)
            if takes_value.get(word):
                if (value := next(rest, None)) is None:
                    return options  # Typer says which option lacks its value
                options.append(value)
        elif word == "-h":
            options.append("--help")
        else:
            arguments.append(word)
    return [*options, "--", *arguments]


def _with_exit_status(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def guarded(**options: Any) -> None:
        try:
            try:
                with _temporary_hypothesis_cache():
                    if command.__name__ in _MAY_DIE or is_reference(options.get("kernel") or ""):
                        supervise()
                    command(**options)
            finally:
                sys.stdout.flush()
        except (typer.Exit, typer.BadParameter):
            raise
        except InputError as error:
            complain(f"error: {error}")
            raise typer.Exit(EXIT_STATUS["error"]) from None
        except MemoryError as error:
            complain(f"error: out of memory: {str(error) or _memory_needed()}")
            raise typer.Exit(EXIT_STATUS["error"]) from None
        except BrokenPipeError:
            _discard_buffered_output()
            raise typer.Exit(CLOSED_PIPE) from None
        except OSError as error:
            _discard_buffered_output()
            complain(f"error: {error}")
            raise typer.Exit(EXIT_STATUS["error"]) from None
        except (Exception, SystemExit):  # it must never read as a verdict
            complain(f"{traceback.format_exc()}internal error: this is a fault in kernproof")
            raise typer.Exit(EXIT_STATUS["internal error"]) from None

    return guarded


@contextmanager
def _temporary_hypothesis_cache() -> Iterator[None]:
    """Keeps Hypothesis from leaving a cache folder where the command is run."""
    with ExitStack() as stack:
        if _STORAGE not in os.environ:
            with suppress(OSError):  # on a read-only machine Hypothesis writes no cache either
                os.environ[_STORAGE] = stack.enter_context(TemporaryDirectory(prefix="kernproof-"))
                stack.callback(os.environ.pop, _STORAGE)
        yield


def _discard_buffered_output() -> None:
    """Python would fail again on what is left in the buffer, and change the exit status."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(io.UnsupportedOperation), open(os.devnull, "wb") as sink:
            os.dup2(sink.fileno(), sys.stdout.fileno())


def _memory_needed() -> str:
    """For an allocation that failed without saying its size."""
    with suppress(ImportError):  # on Windows
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return (
            f"it needs more than {peak / (2**20 if sys.platform == 'darwin' else 2**10):,.0f} MiB"
        )
    return "it needs more than is free"
