"""The options that several commands share."""

from __future__ import annotations

from typing import Annotated

import typer

from kernproof.errors import InputError

DomainOption = Annotated[
    str | None,
    typer.Option(
        "--domain",
        metavar="D",
        help="Where the points lie: R^3, [0,1], S^2, N, ... By default, the widest that fits.",
    ),
]
AssumeOption = Annotated[
    list[str] | None,
    typer.Option("--assume", metavar="A", help='Such as "c >= 0" or "integer(d)". Repeatable.'),
]
ConditionalOption = Annotated[
    bool, typer.Option("--conditional", help="Ask only about weights that sum to zero.")
]
OrderOption = Annotated[
    int | None,
    typer.Option(
        "--conditional-order",
        metavar="M",
        help="Ask only about weights that annihilate the polynomials of degree below M.",
    ),
]
VariogramOption = Annotated[
    bool, typer.Option("--variogram", help="Ask whether the formula is a variogram.")
]
StrictOption = Annotated[
    bool,
    typer.Option("--strict", help="Ask whether Gram matrices of distinct points are definite."),
]
TimeoutOption = Annotated[
    float, typer.Option("--timeout", metavar="S", help="Seconds for each claim.")
]
SeedOption = Annotated[
    int, typer.Option("--seed", metavar="N", help="The same seed gives the same witness.")
]
JobsOption = Annotated[
    int | None, typer.Option("--jobs", metavar="N", help="Check N claims at a time.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A value for a parameter. Repeatable."),
]


def read_settings(settings: list[str] | None) -> dict[str, float]:
    values = {}
    for setting in settings or ():
        name, _, value = setting.partition("=")
        try:
            values[name.strip()] = float(value)
        except ValueError:
            raise InputError(
                f"--set takes a name and a number, as in l=0.5, not {setting}"
            ) from None
    return values
