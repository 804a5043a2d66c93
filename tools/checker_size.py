"""Prints the table in docs/architecture.md of how much source each kind of result rests on.

python -m tools.checker_size
"""

from __future__ import annotations

import subprocess
import sys
from collections import Counter
from pathlib import Path

ENTRIES = {
    "a proof": "kernproof.checker.proof",
    "a witness": "kernproof.checker.witness",
    "a feature map": "kernproof.checker.features",
}
_LIST_FILES = """
import sys, {}
for name, module in sys.modules.items():
    if name.startswith(("kernproof.checker", "kernproof.claim")):
        print(name.split(".")[1], module.__file__)
"""


def lines_loaded(module: str) -> tuple[int, int]:
    """The lines of `checker` and of `claim` that the module loads, not counting blank ones."""
    listing = subprocess.check_output([sys.executable, "-c", _LIST_FILES.format(module)], text=True)
    lines = Counter[str]()
    for package, path in (row.split(" ", 1) for row in listing.splitlines()):
        source = Path(path).read_text(encoding="utf-8")
        lines[package] += sum(bool(line.strip()) for line in source.splitlines())
    return lines["checker"], lines["claim"]


if __name__ == "__main__":
    for result, module in ENTRIES.items():
        checker, claim = (round(count, -2) for count in lines_loaded(module))
        print(f"| {result} | {checker:,} | {claim:,} |")
