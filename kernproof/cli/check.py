"""The command `check`."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kernproof.cli.console import EXIT_STATUS, complain, say
from kernproof.cli.options import (
    AssumeOption,
    ConditionalOption,
    DomainOption,
    JobsOption,
    OrderOption,
    SeedOption,
    StrictOption,
    TimeoutOption,
    VariogramOption,
)
from kernproof.cli.supervisor import StepTimeoutError, restart_clock, supervise, time_limit
from kernproof.errors import InputError

if TYPE_CHECKING:
    from kernproof.engine.verdict import Verdict

MAX_FORMULA_BYTES = 2**20  # the parser's own limit is far lower; this ends an endless stream


def check(
    kernel: Annotated[
        str | None,
        typer.Argument(
            metavar="KERNEL",
            help="A formula in x and z, file.py:name, package.module:name, or - to read it.",
            show_default=False,
        ),
    ] = None,
    domain: DomainOption = None,
    assume: AssumeOption = None,
    conditional: ConditionalOption = False,
    order: OrderOption = None,
    variogram: VariogramOption = False,
    strict: StrictOption = False,
    timeout: TimeoutOption = 10.0,
    seed: SeedOption = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the certificate.")] = False,
    latex: Annotated[bool, typer.Option("--latex", help="Print a LaTeX document.")] = False,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw the witness: .png, .svg or .pdf.")
    ] = None,
    hints: Annotated[
        bool | None,
        typer.Option(
            "--hints/--no-hints",
            help="Say what would work. On for one kernel, off for a batch.",
            show_default=False,
        ),
    ] = None,
    style: Annotated[
        str | None,
        typer.Option(metavar="pairwise|matrix", help="How code is called. Detected if left out."),
    ] = None,
    parameter: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=RANGE", help='Vary an argument of code: "scale=(0,inf)".'),
    ] = None,
    batch: Annotated[
        str | None, typer.Option(metavar="CLAIMS.jsonl", help="Check a file of claims, one a line.")
    ] = None,
    jobs: JobsOption = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the batch on this Dask cluster.")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the batch's JSON lines here."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the results that -o FILE holds, and carry on.")
    ] = False,
) -> None:
    """Prove or refute a kernel.

    Exits 0 if it is proved, 1 if it is refuted, 3 if it stays undecided, and 2 on bad input.
    """
    asked = {"conditional": conditional if order is None else order, "variogram": variogram}
    asked["strict"] = strict
    if batch is not None:
        from kernproof.api.batch import Settings
        from kernproof.cli.batch import run_batch

        given = {"KERNEL": kernel, "--latex": latex, "--plot": plot, "--style": style}
        _refuse(given | {"--parameter": parameter}, "does not go with --batch")
        defaults = {"domain": domain, "assume": assume, **asked}
        settings = Settings(timeout, seed, bool(hints), defaults)
        raise typer.Exit(run_batch(batch, settings, jobs, scheduler, output, resume, as_json))
    given = {"--scheduler": scheduler, "-o": output, "--resume": resume}
    _refuse(given | {"--jobs": jobs is not None}, "needs --batch")
    if kernel is None:
        raise InputError("give a kernel, or --batch", suggestion='kernproof check "dot(x,z)^2"')
    if as_json and latex:
        raise InputError("choose one of --json and --latex")
    if plot is not None:
        from kernproof.report.figure import check_picture

        check_picture(plot)
    options = {"domain": domain, "assume": assume or (), **asked}
    code = {"style": style, "parameters": _ranges(parameter) if parameter else None}
    verdict = _decide(kernel, {**options, **code, "timeout": timeout, "seed": seed})
    _show(verdict, as_json, latex, hints is not False)
    if plot is not None:
        _draw(verdict, plot)
    raise typer.Exit(EXIT_STATUS[verdict.status])


def _refuse(options: Mapping[str, object], why: str) -> None:
    for name, value in options.items():
        if value not in (None, False, []):
            raise InputError(f"{name} {why}")


def _ranges(texts: list[str]) -> dict[str, str]:
    ranges = {}
    for text in texts:
        name, _, values = text.partition("=")
        if not name.strip().isidentifier() or not values.strip():
            raise InputError(f'--parameter looks like "scale=(0,inf)", not {text!r}')
        ranges[name.strip()] = values.strip()
    return ranges


def _decide(kernel: str, options: Mapping[str, Any]) -> Verdict:
    from kernproof.api.check import check
    from kernproof.code.reference import is_reference, load
    from kernproof.engine.formulas import require_settings
    from kernproof.engine.verdict import undecided
    from kernproof.engine.worker import warm_up
    from kernproof.files.decoding import read_text

    text = read_text("-", MAX_FORMULA_BYTES).strip() if kernel == "-" else kernel
    if not is_reference(text):
        return check(text, **options)
    require_settings(options["timeout"], options["seed"])
    supervise()
    try:
        # What a user's code prints is no part of the result.
        with time_limit(text, options["timeout"]), redirect_stdout(sys.stderr):
            warm_up()
            loaded = load(text)
            restart_clock()
            return check(loaded, **options)
    except StepTimeoutError as late:
        where, is_conditional = options["domain"] or "", bool(options["conditional"])
        return undecided(text, late.message, domain=where, conditional=is_conditional)


def _show(verdict: Verdict, as_json: bool, latex: bool, hints: bool) -> None:
    from kernproof.engine.verdict import each_hint
    from kernproof.report.verdict_text import hint_line

    if as_json:
        say(json.dumps(verdict.to_dict(hints)))
    elif latex:
        say(verdict.latex())
    else:
        say(verdict.describe(hints=False))
        for count, hint in enumerate(each_hint(verdict) if hints else ()):
            say("\n" * (count == 0) + hint_line(hint.text))


def _draw(verdict: Verdict, path: str) -> None:
    from kernproof.report.figure import save_figure

    if verdict.witness is None:
        complain(f"{path} was not written: only a refuted kernel has a witness to draw")
    else:
        save_figure(verdict.plot(), path)
