"""The command `spectrum`."""

from __future__ import annotations

import json
from typing import Annotated

import typer

from kernproof.cli.console import say
from kernproof.cli.options import AssumeOption, SetOption, TimeoutOption, read_settings


def spectrum(
    kernel: Annotated[
        str, typer.Argument(metavar="KERNEL", help="A formula in x and z, or file.py:name.")
    ],
    domain: Annotated[
        str | None, typer.Option("--domain", metavar="D", help="R, R^2, ...; by default R.")
    ] = None,
    assume: AssumeOption = None,
    settings: SetOption = None,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw it, as .png, .svg or .pdf.")
    ] = None,
    timeout: TimeoutOption = 10.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
) -> None:
    """Give the spectral density of a stationary kernel."""
    from kernproof.features.density import spectral_density
    from kernproof.report.figure import check_picture, save_figure

    if plot:
        check_picture(plot)
    values = read_settings(settings)
    density = spectral_density(kernel, domain, assume, parameters=values, timeout=timeout)
    if plot:
        save_figure(density.plot(), plot)
    say(json.dumps(density.to_dict()) if as_json else str(density))
