"""The command `features`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from kernproof.cli.console import EXIT_STATUS, complain, say
from kernproof.cli.options import AssumeOption, DomainOption, SeedOption, SetOption, read_settings
from kernproof.errors import InputError

if TYPE_CHECKING:
    from kernproof.features.listing import Listing
    from kernproof.features.search import NoFeatureMapError


def features(
    formula: Annotated[
        str | None, typer.Argument(metavar="FORMULA", help="A formula in x and z, or file.py:name.")
    ] = None,
    domain: DomainOption = None,
    assume: AssumeOption = None,
    order: Annotated[
        int | None, typer.Option(metavar="N", help="List an infinite map up to degree N.")
    ] = None,
    ordered: Annotated[
        bool, typer.Option("--ordered", help="Keep x0*x1 and x1*x0 apart, as textbooks do.")
    ] = False,
    names: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Names for the entries of a point.")
    ] = None,
    given: Annotated[
        list[str] | None,
        typer.Option(
            "--feature",
            metavar="F",
            help="A feature of your own map. Repeatable. Shows the map's kernel, or compares it "
            "with FORMULA.",
        ),
    ] = None,
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Give N sampled features of each point.")
    ] = None,
    points: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="For --sample; by default a few of the domain."),
    ] = None,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="OUT", help="Where the sampled features go.")
    ] = "-",
    settings: SetOption = None,
    seed: SeedOption = 0,
    timeout: Annotated[float, typer.Option(metavar="S", help="Seconds in all.")] = 60.0,
    latex: Annotated[bool, typer.Option("--latex", help="Print a LaTeX document.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the map as JSON.")] = False,
) -> None:
    """Write out the feature map of a kernel.

    Exits with 0 for a map, 1 if the formula is not a kernel, and 3 if no map was found.
    """
    from kernproof.features import search
    from kernproof.features.feature_map import from_listing

    if latex and as_json:
        raise InputError("give --latex or --json, not both")
    if given and (order is not None or ordered or (latex and formula is not None)):
        raise InputError("--order, --ordered and --latex do not apply to comparing a given map")
    if sample is None and (points or settings or output != "-"):
        raise InputError("--points, --output and --set go with --sample")
    if sample is not None and (given or latex or as_json or order is not None):
        raise InputError(
            "--sample writes numbers: it takes no --feature, --order, --latex or --json"
        )
    form = "json" if as_json else "latex" if latex else "text"
    try:
        if sample is not None and formula is not None and not given:
            listing = search.find(formula, domain, assume, None, ordered, names, timeout)
            phi = from_listing(listing, timeout).sample(sample, seed)
            _write_sample(phi.set_params(**read_settings(settings)), listing, points, output)
        elif given and formula is not None:
            _compare(search.read_map(given, domain, assume, names, timeout), formula, timeout, form)
        elif given:
            _show(search.read_map(given, domain, assume, names, timeout), form)
        elif formula is not None:
            _show(search.find(formula, domain, assume, order, ordered, names, timeout), form)
        else:
            raise InputError("give a FORMULA, or a map with --feature")
    except search.NoFeatureMapError as error:
        _show_failure(error, form)
    except search.CannotTellError as error:
        _end("undecided", {"status": "undecided", "reason": str(error)}, str(error), form)


def _write_sample(phi: Any, listing: Listing, points: str | None, output: str) -> None:
    from kernproof.files.matrix_writer import write_matrix
    from kernproof.files.points import read_point_table
    from kernproof.numeric.witness.space import Space

    domain = listing.claim.domain
    if points is None:
        rows = Space(domain, domain.dimension or max(2, domain.least_dimension)).landmarks()[:5]
        complain(f"note: without --points, these are the features of {rows.tolist()}")
    else:
        rows = read_point_table(points).values
    write_matrix(output, phi.fit_transform(rows), inputs=[points] if points else [])


def _show(listing: Listing, form: str) -> None:
    from kernproof.features.listing import lines, to_dict
    from kernproof.features.markup import to_latex

    if form == "text":
        say("\n".join(lines(listing)))
    else:
        say(json.dumps(to_dict(listing)) if form == "json" else to_latex(listing))


def _show_failure(error: NoFeatureMapError, form: str) -> None:
    verdict = error.verdict
    if verdict.status == "refuted":
        record = verdict.to_dict() if form == "json" else {}
        _end("refuted", record, verdict.latex() if form == "latex" else str(verdict), form)
    record = {"status": "none found", "reason": str(error), "verdict": verdict.to_dict(hints=False)}
    _end("undecided", record, f"% {error}" if form == "latex" else str(error), form)


def _compare(listing: Listing, formula: str, timeout: float, form: str) -> None:
    from kernproof.features.search import beside, difference, mismatch

    listing, claim = beside(listing, formula)
    place = mismatch(listing, claim, timeout)
    kernel = f"{claim.text} on {claim.domain}"
    if place is None:
        _end("proved", {"matches": True}, f"PROVED  this is a feature map of {kernel}", form)
    rest = str(difference(listing, claim, timeout))
    text = (
        f"REFUTED  this is not a feature map of {kernel}\n\n"
        f"  kernel less inner product: {rest}\n  they differ at {place}"
    )
    _end("refuted", {"matches": False, "difference": rest, "at": place}, text, form)


def _end(status: str, record: Mapping[str, object], text: str, form: str) -> NoReturn:
    say(json.dumps(record) if form == "json" else text)
    raise typer.Exit(EXIT_STATUS[status])
