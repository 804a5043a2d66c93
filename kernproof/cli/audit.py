"""The command `audit`."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kernproof.cli.console import EXIT_STATUS, progress, say
from kernproof.cli.options import SeedOption, TimeoutOption
from kernproof.cli.supervisor import (
    StepStoppedError,
    StepTimeoutError,
    restart_clock,
    step,
    time_limit,
)
from kernproof.errors import InputError
from kernproof.report.terminal import printable

if TYPE_CHECKING:
    from kernproof.code.audit import Candidate, Result
    from kernproof.code.request import Request

Record = dict[str, Any]  # a result, as --json prints it

STATUSES = ("refuted", "only fuzzed", "proved", "left out")
MAX_REASON = 160  # characters in the table


def audit(
    module: Annotated[
        str, typer.Argument(metavar="MODULE_OR_FILE", help="Such as gpflow.kernels or mine.py.")
    ],
    dimensions: Annotated[
        int, typer.Option("--dimensions", metavar="N", min=1, help="Check in 1 to N dimensions.")
    ] = 3,
    domain: Annotated[
        str, typer.Option("--domain", metavar="D", help="Where the points lie; d is the dimension.")
    ] = "R^d",
    require_proof: Annotated[
        bool, typer.Option("--require-proof", help="Exit 3 if a kernel was only fuzzed.")
    ] = False,
    timeout: TimeoutOption = 10.0,
    seed: SeedOption = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
) -> None:
    """Check every kernel of a module or a file, and print a table.

    Exits 1 if a kernel is refuted, and 2 if none could be checked.
    """
    from kernproof.code import audit as sweep
    from kernproof.code.reference import load_module
    from kernproof.code.request import Request
    from kernproof.notation import read_domain

    read_domain(domain)
    request, results = Request(timeout=timeout, seed=seed), []
    with redirect_stdout(sys.stderr):  # what the user's code prints is no part of the table
        with time_limit(f"importing {module}", timeout):
            found = sweep.candidates(load_module(module))
        with progress("kernels", len(found)) as advance:
            for each in found:
                results += _records(each, dimensions, domain, request, timeout)
                advance()
    if not results:
        advice = "it looks for kernels, their classes, and functions of two points such as k(x, z)"
        raise InputError(f"no kernel was found in {module}", suggestion=advice)
    counts = Counter(each["status"] for each in results)
    if as_json:
        say(json.dumps({"module": module, "results": results, "counts": counts}))
    else:
        say("\n".join(map(printable, _table(results))))
        say("\n" + ", ".join(f"{counts[status]} {status}" for status in STATUSES))
    if counts["refuted"] or counts["left out"] == len(results):
        raise typer.Exit(EXIT_STATUS["refuted" if counts["refuted"] else "error"])
    raise typer.Exit(EXIT_STATUS["undecided"] if require_proof and counts["only fuzzed"] else 0)


def _records(
    candidate: Candidate, dimensions: int, domain: str, request: Request, timeout: float
) -> list[Record]:
    """A kernel that hangs or ends the process costs its own row alone."""
    from kernproof.code.audit import audit

    def timed_dimensions() -> Iterator[int]:
        for dimension in range(1, dimensions + 1):
            restart_clock()
            yield dimension

    def work() -> list[Record]:
        return [*map(_record, audit(candidate, timed_dimensions(), domain, request))]

    try:
        return step(candidate.name, timeout, work)
    except StepStoppedError as stopped:
        status = "only fuzzed" if isinstance(stopped, StepTimeoutError) else "left out"
        return [{"kernel": candidate.name, "status": status, "reason": stopped.message}]


def _reason(result: Result) -> str:
    if result.verdict is None or result.status == "proved":
        return result.reason
    if result.status == "refuted":
        return result.verdict.describe(hints=False).partition("\n")[0].removeprefix("REFUTED  ")
    return str(result.verdict.evidence["reason"]).rpartition("proves nothing; ")[2]


def _record(result: Result) -> Record:
    record: Record = {"kernel": result.name, "status": result.status}
    more = {"arguments": result.arguments, "domain": result.domain, "reason": _reason(result)}
    record |= {key: value for key, value in more.items() if value}
    if result.verdict is not None:
        record["certificate"] = result.verdict.to_dict(hints=False)
    return record


def _table(results: Sequence[Record]) -> Iterator[str]:
    """The findings first. A row has the domains on which a kernel has one status."""
    ordered = sorted(results, key=lambda each: STATUSES.index(each["status"]))
    groups = [(key, [*group]) for key, group in groupby(ordered, itemgetter("status", "kernel"))]
    rows = [
        (*key, ", ".join(each.get("domain", "") for each in group), group[0].get("reason", ""))
        for key, group in groups
    ]
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    for *cells, reason in rows:
        shown = reason if len(reason) <= MAX_REASON else reason[: MAX_REASON - 3] + "..."
        yield "  ".join([*map(str.ljust, cells, widths), shown]).rstrip()
