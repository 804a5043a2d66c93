"""Reads the assumptions that say what a name stands for, such as integer(d) or vector(w, 3)."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import combinations

from kernproof.claim.arrays import MAX_SIZE, POINT, RANKS, Array, Length, length_of, resized
from kernproof.claim.claim import Assumptions
from kernproof.claim.expr import Expr, parameter
from kernproof.claim.functions import RESERVED
from kernproof.claim.parser import CONSTANTS, POINTS, Parser
from kernproof.claim.shapes import ShapeError, Shapes
from kernproof.errors import InputError

DECLARATION = re.compile(
    r"\s*(integer|kernel|function|map|psd|vector|matrix|definite)\s*\(((?:dim\(x\)|[^()])*)\)\s*"
)
MAX_FREE_MATRICES = 6  # each may have to be square, and all combinations are tried
_SIZES_TAKEN = {"vector": 1, "matrix": 2, "definite": 1, "psd": 1}


def read_declarations(matches: Sequence[re.Match[str]]) -> Assumptions:
    """What is declared. A parameter that is a size is a whole number from 1."""
    integers = {name for match in matches if match[1] == "integer" for name in _names(match)}
    sized = [match for match in matches if match[1] in RANKS and match[1] != "psd"]
    lengths = integers | {word for match in sized for word in _words(match)[1:]}
    kinds: dict[str, str] = {}
    arrays: dict[str, Array] = {}

    def declare(name: str, kind: str, source: str) -> None:
        if kinds.setdefault(name, kind) != kind:
            raise InputError(f"{name} cannot be both {kinds[name]} and {kind}", source)

    for match in matches:
        last = _words(match)[-1]  # psd(A, B) names two matrices, unless B is known as a number
        has_size = last.isdigit() or last in (POINT, "dim(x)", *lengths)
        if match not in sized and not (match[1] == "psd" and "," in match[2] and has_size):
            for name in _names(match):
                declare(name, match[1], match[0])
            continue
        array = _array(match, integers)
        declare(array.name, array.kind, match[0])
        if arrays.setdefault(array.name, array) != array:
            raise InputError(f"{array} is declared with two different sizes", match[0])
        for name in array.size_parameters:
            declare(name, "integer", match[0])
    sizes = dict.fromkeys(name for array in arrays.values() for name in array.size_parameters)
    return Assumptions(
        tuple(parameter(name) >= 1 for name in sizes),
        frozenset(name for name, kind in kinds.items() if kind == "integer"),
        tuple(sorted((name, kind) for name, kind in kinds.items() if kind != "integer")),
        arrays=tuple(arrays[name] for name in sorted(arrays)),
    )


def _words(match: re.Match[str]) -> list[str]:
    return [word.strip() for word in match[2].split(",")]


def _names(match: re.Match[str]) -> Iterator[str]:
    return (_name(word, match) for word in _words(match))


def _name(word: str, match: re.Match[str]) -> str:
    tokens = Parser(word, {}, {}).tokens
    name = tokens[0].text
    is_called = match[1] in ("kernel", "function", "map")
    taken = name in POINTS | CONSTANTS or (name in RESERVED and is_called)
    if len(tokens) != 2 or tokens[0].kind != "name" or taken:
        raise InputError(f"{match[1]}(...) needs a name of your own", match[0], match.span(2))
    return name


def _array(match: re.Match[str], integers: Collection[str]) -> Array:
    kind, (first, *words) = match[1], _words(match)
    name = _name(first, match)
    if len(words) not in (0, _SIZES_TAKEN[kind]):
        example = f"{kind}({name}, {', '.join('32'[: _SIZES_TAKEN[kind]])})"
        message = f"{kind}(...) declares one name, alone or with its size as in {example}"
        raise InputError(message, match[0], match.span(2))
    sizes = [_size(word, match, integers) for word in words]
    if kind == "matrix":
        return Array(name, kind, tuple(sizes or (f"{name}()", POINT)))
    return Array(name, kind, tuple(sizes or [POINT]) * RANKS[kind])


def _size(word: str, match: re.Match[str], integers: Collection[str]) -> Length:
    if word == "dim(x)" or (word == POINT and word not in integers):
        return POINT
    if word.isidentifier():
        return length_of(_name(word, match))
    if not (re.fullmatch(r"[0-9]{1,9}", word) and 1 <= int(word) <= MAX_SIZE):
        message = f"a size is a parameter, or a whole number from 1 to {MAX_SIZE:,}"
        raise InputError(message, match[0], match.span(2))
    return int(word)


def square_matrices(
    expr: Expr, arrays: Sequence[Array], dimension: int | None
) -> dict[Length, Length]:
    """The rows that must be as many as the entries of a point, as those of M in x @ M @ z."""
    free = [array.sizes[0] for array in arrays if array.sizes[0] == f"{array}()"]
    counts = range(len(free) + 1) if len(free) <= MAX_FREE_MATRICES else (0, len(free))
    for chosen in (each for count in counts for each in combinations(free, count)):
        lengths: dict[Length, Length] = dict.fromkeys(chosen, POINT)
        with suppress(ShapeError):
            Shapes(dimension)(resized(expr, lengths))
            return lengths
    return {}
