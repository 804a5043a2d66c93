"""The command `verify`."""

from __future__ import annotations

import json
from typing import Annotated

import typer

from kernproof.cli.console import EXIT_STATUS, say
from kernproof.cli.options import TimeoutOption
from kernproof.errors import CertificateError, InputError
from kernproof.report.terminal import printable

HOLDS, DOES_NOT_HOLD = 0, 1


def verify(
    certificate: Annotated[
        str, typer.Argument(metavar="CERT.json", help="What check --json wrote, or - to read it.")
    ],
    timeout: TimeoutOption = 10.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print what was verified.")] = False,
) -> None:
    """Replay a certificate, with no search.

    Exits 0 if it holds (a refutation can hold too), 1 if it does not, 3 if the checker could not
    tell, and 2 if it is no certificate.
    """
    from kernproof.engine.formulas import replay
    from kernproof.files.certificates import UnreplayableError, read_certificate

    try:
        verdict = replay(read_certificate(certificate), timeout)
    except InputError:
        raise
    except CertificateError as error:
        unknown = isinstance(error, UnreplayableError)
        status = "undecided" if unknown else "rejected"
        record = {"status": status, "error": str(error)}
        say(json.dumps(record) if as_json else printable(f"{status.upper()}  {error}"))
        raise typer.Exit(EXIT_STATUS["undecided"] if unknown else DOES_NOT_HOLD) from None
    holds = verdict.status != "undecided"
    text = f"{verdict}\n\nThe certificate holds." if holds else str(verdict)
    say(json.dumps(verdict.to_dict()) if as_json else text)
    raise typer.Exit(HOLDS if holds else EXIT_STATUS["undecided"])
