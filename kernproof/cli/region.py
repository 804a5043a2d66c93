"""The command `region`."""

from __future__ import annotations

import json
import os
from contextlib import closing
from functools import partial
from typing import Annotated

import typer

from kernproof.cli.console import progress, say
from kernproof.cli.options import (
    AssumeOption,
    ConditionalOption,
    DomainOption,
    JobsOption,
    SeedOption,
    TimeoutOption,
)
from kernproof.errors import InputError

DEFAULT_JOBS = 8  # at most: a grid has about a hundred points, and each worker takes time to start


def region(
    formula: Annotated[str, typer.Argument(metavar="FORMULA", help="A formula in x and z.")],
    vary: Annotated[
        list[str],
        typer.Option(
            metavar="a=LO:HI[:COUNT]",
            help="A parameter, or n for the dimension. Give it once or twice.",
        ),
    ],
    domain: DomainOption = None,
    assume: AssumeOption = None,
    conditional: ConditionalOption = False,
    timeout: TimeoutOption = 10.0,
    seed: SeedOption = 0,
    jobs: JobsOption = None,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw the region: .png, .svg or .pdf.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the grid as JSON.")] = False,
) -> None:
    """Show where a kernel is proved, refuted or undecided.

    Each point of a grid over one or two parameters, or the dimension, is checked as a claim.
    """
    from kernproof.api.region import places, read_axes, status_at
    from kernproof.engine.formulas import require_settings
    from kernproof.engine.parallel import on_threads, require_jobs
    from kernproof.notation import read_claim
    from kernproof.report import figure
    from kernproof.report.region import Region, draw, table

    jobs = min(os.cpu_count() or 1, DEFAULT_JOBS) if jobs is None else jobs
    require_jobs(jobs)
    require_settings(timeout, seed)
    claim = read_claim(formula, domain, assume, conditional)
    axes = read_axes(claim, vary)
    if plot is not None:
        figure.check_picture(plot)
    grid, cells = places(axes), {}
    work = partial(status_at, claim=claim, axes=axes, timeout=timeout, seed=seed)
    with closing(on_threads(work, grid, jobs)) as found, progress("points", len(grid)) as advance:
        for place, status in zip(grid, found, strict=True):
            cells[place] = status
            advance()
    result = Region(claim, axes, cells)
    if result.statuses == ["excluded"]:
        raise InputError("no point of this grid satisfies the assumptions")
    say(json.dumps(result.to_dict()) if as_json else table(result))
    if plot is not None:
        figure.save_figure(draw(result), plot)
