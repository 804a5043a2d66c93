"""Runs `check --batch`: writes each result as it comes, and resumes an interrupted run."""

from __future__ import annotations

from collections import Counter
from contextlib import nullcontext

from kernproof.api.batch import Settings, checking, require_same_batch, status_of
from kernproof.cli.console import EXIT_STATUS, complain, progress, say
from kernproof.engine.formulas import require_settings
from kernproof.engine.parallel import require_jobs
from kernproof.errors import InputError
from kernproof.files.atomic import STANDARD_STREAM, check_output
from kernproof.files.batches import read_entries
from kernproof.files.results import result_file
from kernproof.notation import read_assumptions, read_domain


def run_batch(
    path: str,
    settings: Settings,
    jobs: int | None,
    scheduler: str | None,
    output: str | None,
    resume: bool,
    as_json: bool,
) -> int:
    """The exit status: that of the worst line, resumed ones included."""
    as_json = as_json or output is not None
    output = None if output == STANDARD_STREAM else output
    _require_valid_options(settings, jobs, scheduler)
    if resume and output is None:
        raise InputError("--resume needs the file of results: give it as -o FILE")
    if output is not None:
        check_output(output, [path])
    entries = read_entries(path)
    with nullcontext() if output is None else result_file(output) as file:
        earlier = file.resume() if resume and file else []
        require_same_batch(earlier, entries, settings, str(output))
        counts, rest = Counter(map(status_of, earlier)), entries[len(earlier) :]
        write = file.write if file else say
        try:
            with (
                checking(rest, settings, jobs or 1, scheduler) as results,
                progress("claims", len(rest)) as advance,
            ):
                for result in results:
                    write(result.json if as_json else result.text)
                    counts[result.status] += 1
                    advance()
        except (KeyboardInterrupt, InputError):
            if output is not None and counts:
                complain(f"{output} keeps the results so far: add --resume to carry on")
            raise
    tally = ", ".join(f"{counts[name]:,} {name}" for name in reversed(EXIT_STATUS) if counts[name])
    if output is not None or not as_json:
        complain(f"{len(entries):,} claim{'s' * (len(entries) != 1)}: {tally}")
    return next(code for name, code in EXIT_STATUS.items() if counts[name] or code == 0)


def _require_valid_options(settings: Settings, jobs: int | None, scheduler: str | None) -> None:
    """Reports a bad option once, and not on every line of the batch."""
    require_settings(settings.timeout, settings.seed)
    read_assumptions(settings.defaults.get("assume"))
    if settings.defaults.get("domain") is not None:
        read_domain(settings.defaults["domain"])
    if jobs is not None:
        require_jobs(jobs)
        if scheduler is not None:
            raise InputError("choose one of --jobs and --scheduler")
