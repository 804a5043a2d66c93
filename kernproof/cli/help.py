"""What `--help` shows beside the options: examples, and names without Typer's marks."""

from __future__ import annotations

import re
from typing import Any

from typer.core import TyperCommand

EXAMPLES = {
    "check": [
        '"exp(-g*norm(x-z)^2)" --assume "g > 0"',
        "kernels.py:cauchy --domain R^3",
        "--batch claims.jsonl -o results.jsonl",
    ],
    "audit": ["kernels.py --dimensions 2 --require-proof"],
    "verify": ["certificate.json"],
    "region": ['"exp(-abs(x-z)^p)" --vary p=1:3:3'],
    "features": [
        '"(dot(x,z) + 1)^2" --domain R^2',
        '"exp(-norm(x-z))" --sample 500 --points points.csv -o features.npy',
    ],
    "spectrum": ['"exp(-abs(x-z)/l)" --assume "l > 0"'],
    "gram": ["matrix.csv", '--kernel "exp(-norm(x-z)^2)" points.csv'],
    "mercer": ["matrix.csv --rank 2 -o features.csv", '--kernel "min(x,z)" --domain "[0,1]"'],
    "repair": ["matrix.csv --method correlation -o repaired.csv"],
    "strings": ["lines.txt --order 1-3 --normalize -o gram.csv"],
}


def examples(command: str) -> str:
    lines = [f"  kernproof {command} {arguments}" for arguments in EXAMPLES[command]]
    return "\n".join(["\b", "For example:", *lines])  # \b keeps the lines from being joined


class PlainCommand(TyperCommand):
    """Typer writes a required argument as {FILE}, and then as FILE <str>."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [piece.strip("{}") for piece in super().collect_usage_pieces(ctx)]

    def get_help(self, ctx: Any) -> str:
        return re.sub(r" <str>", lambda found: " " * len(found[0]), super().get_help(ctx))
