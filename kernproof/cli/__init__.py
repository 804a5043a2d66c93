"""The commands."""

from __future__ import annotations

import sys
from collections.abc import Sequence

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command, and returns its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        if words[:1] in (["check"], ["verify"]) and not {"--help", "--scheduler"} & {*words}:
            from kernproof.code.reference import is_reference
            from kernproof.engine.worker import warm_up

            if not any(map(is_reference, words)):  # code is checked in a child process
                warm_up()
        from kernproof.cli.app import run
        from kernproof.cli.supervisor import run_as_process

        return run_as_process(lambda: run(words)) if arguments is None else run(words)
    except KeyboardInterrupt:
        return INTERRUPTED
