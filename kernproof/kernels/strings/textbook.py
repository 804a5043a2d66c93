"""The subsequence kernel as the textbook gives it, in any arithmetic: floats, fractions, symbols.

Lodhi, Saunders, Shawe-Taylor, Cristianini and Watkins, "Text classification using string
kernels", JMLR 2 (2002).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

Symbols = tuple[str, ...]
Grid = list[list[Any]]


def tables(
    s: Sequence[str], t: Sequence[str], order: int, decay: Any
) -> Iterator[tuple[Grid, Grid]]:
    """For p = 1 .. order, the weight of the common subsequences of length p that end at s[i], t[j].

    The kernel of order p is the sum of that grid. The second grid is the auxiliary K'_p.
    """
    zero = decay * 0
    # before[i][j]: the subsequences one shorter within s[:i] and t[:j], weighed up to those ends.
    before = [[zero + 1] * (len(t) + 1) for _ in range(len(s) + 1)]
    for _ in range(order):
        ending = [
            [decay * decay * before[i][j] if a == b else zero for j, b in enumerate(t)]
            for i, a in enumerate(s)
        ]
        before[0] = [zero] * (len(t) + 1)
        for i, row in enumerate(ending):
            before[i + 1][0] = run = zero
            for j, weight in enumerate(row):
                run = decay * run + weight
                before[i + 1][j + 1] = decay * before[i][j + 1] + run
        yield ending, [row[1:] for row in before[1:]]


def features(s: Sequence[str], order: int, decay: Any) -> dict[Symbols, Any]:
    """Each subsequence of that length, with the sum of decay^span over its occurrences."""
    found: dict[Symbols, Any] = defaultdict(int)
    begun: dict[Symbols, Any] = {(): decay**0}
    for position, symbol in enumerate(s):
        following: dict[Symbols, Any] = defaultdict(int)
        for start, weight in begun.items():
            if len(start) + len(s) - position < order:
                continue
            following[start] += weight * decay if start else weight
            (found if len(start) + 1 == order else following)[(*start, symbol)] += weight * decay
        begun = following
    return dict(found)
