"""Strings as runs of integers, one for each character or word."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Text = str | Sequence[str]  # a string, or its tokens


@dataclass(frozen=True)
class Encoded:
    """String `i` is `codes[starts[i] : starts[i] + lengths[i]]`. No code is negative."""

    codes: NDArray[np.int32]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.lengths)

    def string(self, index: int) -> NDArray[np.int32]:
        return self.codes[self.starts[index] : self.starts[index] + self.lengths[index]]

    def select(self, indices: NDArray[np.intp] | slice) -> Encoded:
        return Encoded(self.codes, self.starts[indices], self.lengths[indices])


def split(text: Text, words: bool) -> tuple[str, ...]:
    return tuple(text.split() if words and isinstance(text, str) else text)


def feature_name(symbols: Iterable[str], words: bool) -> str:
    """A token with a blank in it is quoted, so that no two features share a name."""
    if not words:
        return "".join(symbols)
    return " ".join(each if each.split() == [each] else repr(each) for each in symbols)


def encode(strings: Iterable[Any], words: bool) -> Encoded:
    """Codes of words mean something only within one call."""
    if words:
        sentences = [split(string, words) for string in strings]
        known: dict[str, int] = {}
        numbered = (known.setdefault(word, len(known)) for each in sentences for word in each)
        codes = np.fromiter(numbered, np.int32)
        lengths = np.fromiter(map(len, sentences), np.int64)
    else:
        strings = list(strings)
        points = "".join(strings).encode("utf-32-le", "surrogatepass")
        codes = np.frombuffer(points, "<i4").astype(np.int32)
        lengths = np.fromiter(map(len, strings), np.int64)
    return Encoded(codes, np.cumsum(lengths) - lengths, lengths)
