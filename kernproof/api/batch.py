"""Decides many claims, one result a line, so that a bad line costs that line alone."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from kernproof.claim import Claim
from kernproof.engine import cluster, parallel
from kernproof.engine.formulas import DEFAULT_TIMEOUT, check_claim
from kernproof.engine.outcome import Undecided
from kernproof.engine.verdict import checked, summary
from kernproof.errors import InputError
from kernproof.files.batches import Entry, read_claim
from kernproof.report.terminal import printable


@dataclass(frozen=True)
class Settings:
    timeout: float = DEFAULT_TIMEOUT
    seed: int = 0
    hints: bool = False
    defaults: Mapping[str, Any] = field(default_factory=dict)  # for keys that a line leaves out


@dataclass(frozen=True)
class Result:
    """One line of output, as JSON and as text."""

    status: str
    json: str
    text: str


@contextmanager
def checking(
    entries: Sequence[Entry], settings: Settings, jobs: int = 1, scheduler: str | None = None
) -> Iterator[Iterator[Result]]:
    """The results in the order of the entries, each as soon as those before it are in."""
    work = partial(check_entry, settings=settings)
    if scheduler is None:
        with closing(parallel.on_threads(work, entries, jobs)) as results:
            yield results
        return
    with cluster.connect(scheduler) as client:
        lost = partial(work, given_up="it took down every Dask worker that it was sent to")
        yield parallel.on_cluster(work, entries, client, lost)


def check_entry(entry: Entry, settings: Settings, given_up: str = "") -> Result:
    label: dict[str, Any] = {"line": entry.line}
    claim: Claim | None = None
    try:
        record = entry.record()
        label |= {"id": record["id"]} if "id" in record else {}
        claim = read_claim(record, settings.defaults)
        if given_up:
            verdict = checked(claim, Undecided(given_up))
        else:
            verdict = check_claim(claim, timeout=settings.timeout, seed=settings.seed)
        hints = "".join(f"; hint: {hint}" for hint in verdict.hints) if settings.hints else ""
        return _result(verdict.to_dict(settings.hints) | label, summary(verdict) + hints)
    except InputError as error:
        failure: dict[str, Any] = {"error": str(error)}
        message = "; ".join(filter(None, [error.message, error.suggestion]))
    except Exception as error:  # a fault of ours must not cost the other lines either
        message = f"internal error: {type(error).__name__}: {error}"
        failure = {"error": message, "internal": True}
    failure |= {"claim": claim.to_dict()} if claim else {}
    return _result({"status": "error", **failure, **label}, f"ERROR  {message}")


def _result(record: Mapping[str, Any], summary: str) -> Result:
    word, _, rest = summary.partition("  ")
    name = record.get("id", f"line {record['line']}")
    return Result(status_of(record), json.dumps(record), printable(f"{word:<9}  {name}: {rest}"))


def status_of(record: Mapping[str, Any]) -> str:
    return "internal error" if record.get("internal") else str(record["status"])


def require_same_batch(
    results: Sequence[Mapping[str, Any]], entries: Sequence[Entry], settings: Settings, name: str
) -> None:
    """Resuming after the results of other claims would pass those off as the answers to these."""
    advice = "run without --resume to start again"
    if len(results) > len(entries):
        raise InputError(f"{name} has more results than there are claims", suggestion=advice)
    for result, entry in zip(results, entries, strict=False):
        claim = None
        with suppress(InputError):
            claim = read_claim(entry.record(), settings.defaults).to_dict()
        if (result.get("line"), result.get("claim")) != (entry.line, claim):
            message = f"{name} holds the results of other claims: line {entry.line} differs"
            raise InputError(message, suggestion=advice)
