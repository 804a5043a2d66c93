"""The commands gram, mercer and repair."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Annotated, Any

import typer

from kernproof.cli.console import progress as progress_bar
from kernproof.cli.options import ConditionalOption, SeedOption
from kernproof.errors import InputError
from kernproof.report.terminal import printable

EXIT_STATUS = {"definite": 0, "semidefinite": 0, "indefinite": 1, "asymmetric": 1, "undecided": 3}
METHODS = "clip, flip, shift, square, correlation or covariance"

File = Annotated[
    str,
    typer.Argument(
        metavar="FILE", help="The matrix; with --kernel, the points. - is standard input."
    ),
]
Output = Annotated[
    str,
    typer.Option(
        "--output",
        "-o",
        metavar="OUT",
        help="A .csv, .tsv, .npy, .npz, .mtx or .libsvm file, or -.",
    ),
]
Kernel = Annotated[
    str | None,
    typer.Option(
        "--kernel", metavar="KERNEL", help="A formula, file.py:name or package.module:name."
    ),
]
Strings = Annotated[
    bool,
    typer.Option("--strings", help="The points are lines of text, even if they look like numbers."),
]
Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="The first row is labels.", show_default=False),
]
Index = Annotated[
    bool | None,
    typer.Option("--index/--no-index", help="The first column is labels.", show_default=False),
]
Style = Annotated[
    str | None,
    typer.Option(metavar="pairwise|matrix", help="How code is called. Detected if left out."),
]
Tolerance = Annotated[
    float | None,
    typer.Option(
        metavar="T", help="How negative an eigenvalue may be. By default, what rounding explains."
    ),
]
Plot = Annotated[str | None, typer.Option(metavar="FILE", help="Draw a .png, .svg or .pdf too.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def gram(
    file: File,
    conditional: ConditionalOption = False,
    tolerance: Tolerance = None,
    kernel: Kernel = None,
    domain: Annotated[
        str | None, typer.Option(metavar="D", help="Where the kernel itself is judged.")
    ] = None,
    rank: Annotated[
        int | None, typer.Option(metavar="R", help="Never form the matrix: factor to this rank.")
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="On many points, look at every entry.")
    ] = False,
    strings: Strings = False,
    header: Header = None,
    index: Index = None,
    style: Style = None,
    seed: SeedOption = 0,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Test whether a matrix is positive semidefinite, and say why not.

    Exits 0 if it is, 1 if it is not, and 3 if a test that never formed it could not tell.
    """
    from kernproof.matrices.operations import check_gram
    from kernproof.report.figure import check_picture, save_figure

    _require_kernel(kernel, domain=domain, rank=rank, full=full, strings=strings, style=style)
    if plot is not None:
        check_picture(plot, [file])
    with _working() as progress:
        report = check_gram(
            *_subject(file, kernel, strings, header, index),
            conditional=conditional,
            tolerance=tolerance,
            rank=rank,
            full=full,
            domain=domain,
            style=style,
            seed=seed,
            progress=progress,
        )
        text = json.dumps(report.to_dict()) if as_json else str(report)
    if plot is not None:
        save_figure(report.plot(), plot)
    print(text)
    raise typer.Exit(EXIT_STATUS[report.status])


def mercer(
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="The matrix, or with --kernel the points.")
    ] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="OUT", help="Where the features go.")
    ] = None,
    domain: Annotated[
        str | None,
        typer.Option(metavar="D", help="In place of FILE: an interval or a box, for --kernel."),
    ] = None,
    rank: Annotated[
        int | None, typer.Option(metavar="R", help="Keep this many features at most.")
    ] = None,
    repair: Annotated[
        str | None, typer.Option(metavar="METHOD", help=f"First repair: {METHODS}.")
    ] = None,
    tolerance: Tolerance = None,
    kernel: Kernel = None,
    strings: Strings = False,
    header: Header = None,
    index: Index = None,
    style: Style = None,
    seed: SeedOption = 0,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Write the Mercer features of a matrix, a row for each point.

    Their inner products are the matrix. Exits 1, with the reason, if there are none.
    """
    from kernproof.files.matrix_writer import output_format, write_matrix
    from kernproof.matrices.mercer import MercerMap
    from kernproof.matrices.operations import mercer_map
    from kernproof.matrices.report import IndefiniteError
    from kernproof.report.figure import check_picture, save_figure

    _require_kernel(kernel, strings=strings, style=style, domain=domain)
    if domain is not None and kernel is not None and file is None:
        return _mercer_on_domain(kernel, domain, rank, style, output, plot, as_json)
    if file is None or output is None or domain is not None:
        raise InputError("give a FILE and --output, or else --kernel and --domain")
    inputs = [file, *([] if kernel is None else [kernel.rpartition(":")[0]])]
    if output_format(output, inputs) == "libsvm":
        raise InputError("LIBSVM's precomputed form holds a Gram matrix: write features as .csv")
    if plot is not None:
        check_picture(plot, inputs)
    try:
        with _working() as progress:
            found = mercer_map(
                *_subject(file, kernel, strings, header, index),
                rank=rank,
                repair=repair,
                tolerance=tolerance,
                style=style,
                seed=seed,
                progress=progress,
            )
    except IndefiniteError as refusal:
        advice = "--repair clip takes the nearest matrix that has Mercer features"
        text = str(refusal.report) + ("" if refusal.report.coverage else f"\n  hint: {advice}")
        _tell(json.dumps(refusal.report.to_dict()) if as_json else text, output)
        raise typer.Exit(1) from refusal
    assert isinstance(found, MercerMap)
    labels = None if found.labels is None else list(map(str, found.labels))
    names = None if labels is None else [f"feature{place + 1}" for place in range(found.rank)]
    write_matrix(output, found.features, rows=labels, columns=names, inputs=inputs)
    if plot is not None:
        save_figure(found.plot(), plot)
    figures = {name: getattr(found, name) for name in ("rank", "error", "explained", "distance")}
    summary = _as_json({"n": len(found.features), **figures}, found.notes)
    _tell(summary if as_json else str(found), output)


def _mercer_on_domain(
    kernel: str,
    domain: str,
    rank: int | None,
    style: str | None,
    output: str | None,
    plot: str | None,
    as_json: bool,
) -> None:
    """The output has evenly spaced points, each followed by the eigenfunctions there."""
    import numpy as np

    from kernproof.files.matrix_writer import write_matrix
    from kernproof.matrices.on_domain import DomainExpansion
    from kernproof.matrices.operations import mercer_map
    from kernproof.matrices.report import IndefiniteError
    from kernproof.report.figure import save_figure

    inputs = [kernel.rpartition(":")[0]]
    try:
        found = mercer_map(kernel, domain=domain, rank=rank, style=style)
    except IndefiniteError as refusal:
        print(json.dumps(refusal.report.to_dict()) if as_json else refusal.report)
        raise typer.Exit(1) from refusal
    assert isinstance(found, DomainExpansion)
    if output is not None:
        points = found.diagonal_points()
        write_matrix(output, np.hstack([points, found.eigenfunctions(points)]), inputs=inputs)
    if plot is not None:
        save_figure(found.plot(), plot, inputs)
    record = {name: getattr(found, name).tolist() for name in ("eigenvalues", "errors")}
    _tell(
        json.dumps(record | {"explained": found.explained}) if as_json else str(found), output or ""
    )


def repair(
    file: Annotated[str, typer.Argument(metavar="FILE", help="The matrix. - is standard input.")],
    output: Output,
    method: Annotated[str, typer.Option(metavar="M", help=f"One of {METHODS}.")] = "clip",
    header: Header = None,
    index: Index = None,
    as_json: Json = False,
) -> None:
    """Make a matrix positive semidefinite, and say how far it moved."""
    from kernproof.files.decoding import with_file_name
    from kernproof.files.matrix_reader import read_matrix
    from kernproof.files.matrix_writer import output_format, write_matrix
    from kernproof.files.table import Layout
    from kernproof.matrices.sources import from_file
    from kernproof.numeric import repair as repairs

    repairs.require_method(method)
    output_format(output, [file])
    table = read_matrix(file, Layout(header, index))
    with with_file_name(file):
        entries = from_file(table)
    repaired = repairs.repair(entries, method)
    labels = None if entries.labels is None else list(map(str, entries.labels))
    write_matrix(
        output,
        repaired.matrix,
        rows=labels,
        columns=labels,
        classes=table.classes,
        serials=table.serials,
    )
    change = float(abs(repaired.matrix - repaired.original).max())
    figures = {"method": method, "distance": repaired.distance, "largest_change": change}
    text = (
        f"{method} moved the matrix by {repaired.distance:.6g} in the Frobenius norm, "
        f"and no entry by more than {change:.3g}"
        if change
        else "the matrix needs no repair, and is written as it was: distance 0"
    )
    text += "".join(f"\n  note: {printable(note)}" for note in table.notes)
    summary = _as_json({"n": len(repaired.matrix), **figures}, table.notes)
    _tell(summary if as_json else text, output)


def _as_json(figures: dict[str, Any], notes: Sequence[str]) -> str:
    return json.dumps({"format": 1, **figures, **({"notes": notes} if notes else {})})


def _require_kernel(kernel: str | None, **options: object) -> None:
    for name, value in options.items():
        if kernel is None and value is not None and value is not False:
            raise InputError(f"--{name} applies only with --kernel")


def _subject(
    file: str, kernel: str | None, strings: bool, header: bool | None, index: bool | None
) -> tuple[Any, Any]:
    from kernproof.code.reference import is_reference, load
    from kernproof.files.table import Layout
    from kernproof.matrices.sources import MatrixPath, read_points

    if kernel is None:
        return MatrixPath(file, Layout(header, index)), None
    loaded = load(kernel) if is_reference(kernel) else kernel
    return loaded, read_points(file, loaded, strings, Layout(header, index))


@contextmanager
def _working() -> Iterator[Callable[[str, int, int], None]]:
    """Show each stage's progress, and keep what a user's kernel prints out of the result."""
    with redirect_stdout(sys.stderr), ExitStack() as bar:
        current, shown = "", 0
        advance: Callable[[int], object]

        def update(stage: str, done: int, total: int) -> None:
            nonlocal current, shown, advance
            if stage != current:
                bar.close()
                current, shown, advance = stage, 0, bar.enter_context(progress_bar(stage, 100))
            percent = 100 * done // total
            advance(percent - shown)
            shown = percent

        yield update


def _tell(text: str, output: str) -> None:
    """Standard output belongs to the matrix when it is written there."""
    print(text, file=sys.stderr if output == "-" else sys.stdout)
