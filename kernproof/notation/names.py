"""Says what each name is: a point, an entry, a parameter, or several of these glued together."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from kernproof.claim.functions import MODULES
from kernproof.notation.functions import function_named
from kernproof.notation.lexer import GREEK, Glyph, fail, is_latex

SET_SIGNS = ("∩", "∪", "∖", "∆")
WORDS = ("if", "else", "otherwise", "for", "when", "and", "or")
_NAME_OF_LETTER = {letter: name for name, letter in GREEK.items()}
_ENTRY = r"(?:_?[0-9]+|_[a-z])?"
_WITHOUT_BRACKETS = re.compile("(?:sin|cos|tan)h?|exp|log|ln|sqrt")
_LONGEST_GLUED = 40  # a longer name is a word, and splitting it would only take time


def spelling_key(name: str) -> str:
    r"""The same for θ_0, θ0 and \theta_0."""
    spelled = "".join(_NAME_OF_LETTER.get(letter, letter) for letter in name)
    return re.sub("^ell(?![a-z])", "l", spelled).replace("_", "")


def split_script(name: str) -> tuple[str, str]:
    """`x_i` as x and i, `x1` as x and 1."""
    match = re.fullmatch(r"([^\W\d_]+)(?:_?([0-9]+)|_(\w+))", name)
    return (match[1], match[2] or match[3]) if match else (name, "")


@dataclass(frozen=True)
class Vocabulary:
    source: str
    points: tuple[str, ...]  # without primes
    known: frozenset[str]  # assumed, defined or given a value
    written: frozenset[str]  # the names in the text, before any is split

    def respell(self, name: str) -> str:
        """As the assumptions spell it, unless the text has both spellings."""
        if name in self.known:
            return name
        key = spelling_key(name)
        others = sorted(self.known - self.written)
        return next((other for other in others if spelling_key(other) == key), name)

    def separate(self, tokens: list[Glyph]) -> list[Glyph]:
        result = []
        for index, token in enumerate(tokens):
            if token.kind != "name" or (index and tokens[index - 1].text == "."):
                result.append(token)
                continue
            pieces = self._pieces(token, tokens[index - 1].text, tokens[index + 1 : index + 3])
            start = token.start
            for count, piece in enumerate(pieces, 1):
                end = token.end if count == len(pieces) else min(start + len(piece), token.end)
                result.append(replace(token, text=self.respell(piece), start=start, end=end))
                start = end
        return result

    def _pieces(self, token: Glyph, before: str, after: list[Glyph]) -> list[str]:
        name = token.text
        is_plain = name in (*WORDS, *MODULES, *GREEK, "inf") or len(name) > _LONGEST_GLUED
        if token.whole or is_plain or self.respell(name) in self.known or function_named(name):
            return [name]
        if len(split_script(name)[0]) == 1 and name[0] not in self.points:
            return [name]
        if before == "^" and name[0] == "T" and (rest := self._row(name[1:])):
            return ["T", *rest]
        if pieces := self._row(name) or self._with_function(name, after[0].text):
            return pieces
        stem, script = split_script(name)
        if stem in GREEK:
            return [name]
        letters = [*stem[:-1], name[len(stem) - 1 :]]
        if stem.isalpha() and self._is_row_of_letters(letters, bool(script), after):
            return letters
        if len(stem) == 2 and {*stem} & ({*self.known, *self.written} - {*self.points}):
            advice = f"write {'*'.join(letters)}; for a parameter, mention {name} in an assumption"
            fail(self.source, f"{name} could be a product or one parameter", token, advice)
        return [name]

    def _is_row_of_letters(self, letters: list[str], has_script: bool, after: list[Glyph]) -> bool:
        familiar = [each for each in letters if each[0] in (*self.points, *self.known)]
        if is_latex(self.source):
            alone = familiar or self.written.intersection(letters)
            return len(letters) == 2 or (len(letters) == 3 and bool(alone))
        strange = [each for each in letters if each not in familiar]
        if all(each[0] in _NAME_OF_LETTER for each in strange):
            return True
        marks = "".join(token.text for token in after)
        is_marked = has_script or marks.startswith(("'", "ᵀ", "^T", "·"))
        return is_marked and letters[-1][0] in self.points and strange == letters[:1]

    def _with_function(self, name: str, after: str) -> list[str]:
        """`sinx`, and the `aexp` of `aexp(t)`."""
        if (function := _WITHOUT_BRACKETS.match(name)) and (rest := name[function.end() :]):
            pieces = self._row(rest) or self._with_function(rest, after)
            if pieces:
                return [function[0], *pieces]
        for cut in range(1, len(name) - 1):
            head, tail = name[:cut], name[cut:]
            is_greek = head in _NAME_OF_LETTER
            if not (first := [head] if is_greek else self._row(head)):
                continue
            if function_named(tail) and after in ("(", "{", "[", "^"):
                return [*first, tail]
            if _WITHOUT_BRACKETS.match(tail) and (pieces := self._with_function(tail, after)):
                return [*first, *pieces]
            if tail == "e" and after == "^":
                return [*first, tail]
        first = self._row(name[:-1]) if name.endswith("e") and after == "^" else []
        return first and [*first, "e"]

    def _row(self, name: str) -> list[str]:
        return row_of(name, self.points, {*self.known, "pi"})


def row_of(name: str, points: Iterable[str], others: Collection[str] = ()) -> list[str]:
    """The name as a row of points, their entries and other names; empty if it is none."""
    entries = [re.compile(re.escape(point) + end) for point in points for end in (_ENTRY, "")]
    rows: dict[int, list[str]] = {0: []}  # a split of each prefix that has one, by its length
    for start in range(len(name)):
        if start in rows:
            found = [match[0] for entry in entries if (match := entry.match(name, start))]
            found += sorted(other for other in others if other and name.startswith(other, start))
            for piece in found:
                rows.setdefault(start + len(piece), [*rows[start], piece])
    return rows.get(len(name), [])


def guess_points(tokens: list[Glyph], source: str, known: frozenset[str]) -> tuple[str, str]:
    """The names of the points where no header gives them."""
    written = frozenset(token.text for token in tokens if token.kind == "name")
    letters = tuple(letter for letter in "xyz" if letter not in known)
    tokens = Vocabulary(source, letters, known, written).separate(tokens)
    names = {token.text for token in tokens if token.kind == "name"} - known
    stems = {split_script(name)[0] for name in names}
    if any(token.text in SET_SIGNS for token in tokens) and "x" not in names:
        sets = sorted(name for name in names if len(name) == 1 and name.isupper())
        if len(sets) == 2:
            return sets[0], sets[1]
    for second in ("z", "y"):
        if second in stems:
            return "x", second
    if any(token.text == "'" for token in tokens):
        return "x", "x'"
    scripted = sorted(name for name in names if split_script(name)[0] == "x")
    if [split_script(name)[1] for name in scripted] in (["1", "2"], ["i", "j"]):
        return scripted[0], scripted[1]
    return "x", "z"


def with_primes(tokens: list[Glyph], primed: Collection[str]) -> Iterator[Glyph]:
    """Joins the prime to a name that has one, as the point x' and its entry x_i' do."""
    skip = False
    for token, after in zip(tokens, [*tokens[1:], tokens[-1]], strict=True):
        stems = (token.text, split_script(token.text)[0])
        if skip:
            skip = False
        elif after.text == "'" and any(f"{stem}'" in primed for stem in stems):
            yield replace(token, text=token.text + "'", end=max(token.end, after.end))
            skip = True
        else:
            yield token
