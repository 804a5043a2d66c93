"""The command `strings`: the Gram matrix of lines of text, or of FASTA records."""

from __future__ import annotations

import re
import warnings
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated

import typer

from kernproof.cli.console import complain, progress
from kernproof.errors import InputError

if TYPE_CHECKING:
    from kernproof.files.texts import Texts

DEFAULT_DECAY = 0.5
MAX_GAPPED_LENGTH = 1_000_000  # time is quadratic: one such string with itself takes half an hour

_ORDERS = re.compile(r"\s*([0-9]{1,9})\s*(?:(?:-|:|\.\.)\s*([0-9]{1,9})\s*)?")


def strings(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A string on each line, or FASTA; - reads stdin.")
    ],
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="OUT", help="A .npy, .csv or .libsvm file, or -."),
    ],
    order: Annotated[
        str, typer.Option(metavar="P", help="The length compared; 1-5 or 2,4 sums several.")
    ] = "3",
    decay: Annotated[
        float | None,
        typer.Option(metavar="L", help="The weight of each symbol spanned; 0.5 by default."),
    ] = None,
    words: Annotated[bool, typer.Option("--words", help="Compare words, not characters.")] = False,
    contiguous: Annotated[
        bool, typer.Option("--contiguous", help="Allow no gaps: the spectrum kernel.")
    ] = False,
    normalize: Annotated[
        bool, typer.Option("--normalize", help="Divide by sqrt(k(s, s) k(t, t)).")
    ] = False,
    against: Annotated[
        str | None, typer.Option(metavar="TRAIN", help="Take the columns from this file.")
    ] = None,
    labels: Annotated[
        str | None, typer.Option(metavar="FILE", help="For LIBSVM output: a class on each line.")
    ] = None,
    input_format: Annotated[str, typer.Option(metavar="F", help="auto, lines or fasta.")] = "auto",
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Cores to use here; all by default.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this Dask cluster instead.")
    ] = None,
    plot: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Draw the kernel's table for the first two strings."),
    ] = None,
) -> None:
    """Write the Gram matrix of lines of text, or of FASTA records."""
    from kernproof.engine.cluster import connect
    from kernproof.engine.parallel import require_jobs
    from kernproof.files.matrix_writer import output_format, write_matrix
    from kernproof.files.texts import read_classes
    from kernproof.kernels import Spectrum, Subsequence
    from kernproof.kernels.tiles import StringGram
    from kernproof.report.figure import check_picture, save_figure

    inputs = [path for path in (file, against, labels) if path is not None]
    is_libsvm = output_format(output, inputs) == "libsvm"
    for conflict, message in [
        (jobs is not None and scheduler is not None, "give --jobs or --scheduler, not both"),
        (contiguous and decay is not None, "--decay weighs gaps, and --contiguous allows none"),
        (contiguous and plot is not None, "--contiguous has no table for --plot to draw"),
        (labels is not None and not is_libsvm, "--labels needs an output that ends in .libsvm"),
        (inputs.count("-") > 1, "only one input can be standard input"),
    ]:
        if conflict:
            raise InputError(message)
    if jobs is not None:
        require_jobs(jobs)
    if plot is not None:
        check_picture(plot, inputs)
    orders = _orders(order)
    gapped = Subsequence(orders, DEFAULT_DECAY if decay is None else decay, normalize, words)
    kernel = Spectrum(orders, normalize, words) if contiguous else gapped

    rows, columns = _read(file, against, input_format, words)
    longest = max(len(string) for side in (rows, columns or rows) for string in side.strings)
    if longest > MAX_GAPPED_LENGTH and not contiguous:
        raise InputError(
            f"a string has {longest:,} characters, but the limit is {MAX_GAPPED_LENGTH:,}",
            suggestion="--contiguous takes strings of any length",
        )
    classes = None if labels is None else read_classes(labels, len(rows.strings))
    if plot is not None:
        pair = rows.strings[:2] if columns is None else [rows.strings[0], columns.strings[0]]
        save_figure(gapped.table(pair[0], pair[-1]).plot(), plot, inputs)

    work = StringGram(kernel.gram, rows.strings, None if columns is None else columns.strings)
    with (
        warnings.catch_warnings(record=True) as caught,
        nullcontext() if scheduler is None else connect(scheduler) as client,
        progress("tiles", len(work.tiles)) as advance,
    ):
        warnings.simplefilter("always", RuntimeWarning)
        matrix = work.compute(jobs=jobs, client=client, advance=advance)
    if any(str(each.message).startswith("underflow") for each in caught):
        complain(
            "warning: some values lie between 0 and 1e-308, and lost their digits to underflow"
        )
    if short := sum(len(s.split() if words else s) < min(orders) for s in rows.strings):
        complain(f"note: {short:,} of the strings are shorter than the order, and have rows of 0")
    write_matrix(output, matrix, classes=classes, inputs=inputs)
    if output != "-":
        complain(f"wrote a {matrix.shape[0]:,} x {matrix.shape[1]:,} matrix to {output}")


def _orders(text: str) -> list[int]:
    from kernproof.kernels.strings.orders import MAX_ORDER

    orders: list[int] = []
    for part in text.split(","):
        match = _ORDERS.fullmatch(part)
        low, high = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= low <= high <= MAX_ORDER:
            raise InputError(
                f"--order takes lengths from 1 to {MAX_ORDER:,}, as in 3, 1-5 or 2,4; not {text!r}"
            )
        orders += range(low, high + 1)
    return orders


def _read(file: str, against: str | None, format: str, words: bool) -> tuple[Texts, Texts | None]:
    from kernproof.files.texts import Texts, read_texts

    sides = [read_texts(path, format) for path in (file, against) if path is not None]
    if any(side.is_fasta for side in sides):
        if words:
            raise InputError("--words needs lines of text: a FASTA record is a single word")
        # Records are read in capitals, so sequences given as lines must be too.
        sides = [Texts([string.upper() for string in side.strings]) for side in sides]
    return sides[0], None if against is None else sides[1]
