"""Turns an array as MATLAB, R, NumPy, pandas or PyTorch display it into a plain table.

A row stays on the line where it starts, so that messages name the right line.
"""

from __future__ import annotations

import re
import unicodedata

from kernproof.errors import InputError

_QUOTED_OUTPUT = re.compile(r"^(##|#>)( |$)", re.MULTILINE)  # by R Markdown and reprex
_BRACKETS = re.compile(r"\[\s*\[(?=\s*([-+]?[\d.]|-?inf|nan|np\.))", re.IGNORECASE)
_INNERMOST = re.compile(r"\[([^\[\]]*)\]")
_CONVERSION = re.compile(r"np\.\w+\(([^()]*)\)")  # np.float64(0.5), in a list
_FACTOR = re.compile(r"(?:1\.0+e|10\^?)([-+]?\d+) *[*×]")
_DECIMAL = re.compile(r"(?<![\w.])(\d+\.?\d*|\.\d+)(?![\w.])")
_COLUMNS = re.compile(r"\s*Columns? \d+( (through|and|to) \d+)?:?\s*", re.IGNORECASE)
_LEFT_OUT = re.compile(r"(?<=[ ,\[])(\.\.\.|[…⋯⋮])(?=[ ,\]])")
HEAD_CHARACTERS = 400  # within which a display starts, after a prompt and a title


def as_table(text: str) -> str:
    head = text[:HEAD_CHARACTERS]
    if _QUOTED_OUTPUT.match(head) and not re.search(r"^(?!##|#>).", text, re.MULTILINE):
        text = _QUOTED_OUTPUT.sub("", text)
    if start := _BRACKETS.search(text, 0, HEAD_CHARACTERS):
        lines = _bracketed_rows(text, start.start())
    else:
        lines = _joined_by_labels(_joined_by_headings(_scaled(text.split("\n"))))
    if ("..." in text or not text.isascii()) and (line := _shortened_line(lines)):
        raise InputError(
            f"line {line}: the display leaves out some of the entries",
            suggestion="save the array to a file, such as CSV or npy",
        )
    return "\n".join(lines)


def _bracketed_rows(text: str, start: int) -> list[str]:
    """Each innermost [...] is a row, however it was wrapped."""
    end = re.compile(r"\]\s*,?\s*\]").search(text, start)
    if end is None or _BRACKETS.search(text, end.end()):
        raise InputError("expected one array in brackets, and the whole of it")
    lines = [""] * text.count("\n", 0, start)
    body = _CONVERSION.sub(r"\1", text[start : end.end()])
    if _LEFT_OUT.search(body):
        return lines + body.split("\n")
    first, place = len(lines), 0
    for row in _INNERMOST.finditer(body):
        first += body.count("\n", place, place := row.start())
        lines += [""] * (first - len(lines)) + [" ".join(row[1].replace(",", " ").split())]
    factor = _FACTOR.search(text, 0, start)
    return _times_power_of_ten(lines, factor[1]) if factor else lines


def _scaled(lines: list[str]) -> list[str]:
    """MATLAB prints a common factor, such as `1.0e+03 *`, on a line above the entries."""
    for place, line in enumerate(lines):
        if line.rstrip().endswith(("*", "×")):
            plain = unicodedata.normalize("NFKC", line).replace("−", "-")
            if factor := _FACTOR.fullmatch(plain.strip()):
                return [""] * (place + 1) + _times_power_of_ten(lines[place + 1 :], factor[1])
    return lines


def _times_power_of_ten(lines: list[str], exponent: str) -> list[str]:
    return [
        line if _COLUMNS.fullmatch(line) else _DECIMAL.sub(rf"\1e{int(exponent)}", line)
        for line in lines
    ]


def _joined_by_headings(lines: list[str]) -> list[str]:
    """MATLAB and Octave wrap a wide matrix under headings such as `Columns 1 through 6`."""
    starts = [place for place, line in enumerate(lines) if _COLUMNS.fullmatch(line)]
    if len(starts) < 2:
        return lines
    blocks = [
        [place for place in range(start + 1, end) if re.match(r"\s*[-\dNI]", lines[place])]
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=True)
    ]
    joined, columns = [""] * len(lines), 0
    for start, block in zip(starts, blocks, strict=True):
        numbers = [*map(int, re.findall(r"\d+", lines[start]))]
        if numbers[0] != columns + 1 or len(block) != len(blocks[0]):
            raise InputError(f"line {start + 1}: these columns do not continue the ones before")
        columns = numbers[-1]
        for target, place in zip(blocks[0], block, strict=True):
            joined[target] += " " + lines[place]
    return joined


def _joined_by_labels(lines: list[str]) -> list[str]:
    """R and pandas wrap a wide matrix into blocks, each with a header and the same row labels."""
    filled = [place for place, line in enumerate(lines) if line.strip() not in ("", ">", "> ")]
    if filled and re.fullmatch(r"\[\d+ rows x \d+ columns\]\s*", lines[filled[-1]]):
        lines = lines[: filled.pop()]
    labels = [lines[place].split(None, 1)[0] for place in filled]
    repeats = (p for p in range(2, len(labels) // 2 + 1) if labels[-1 - p] == labels[-1])
    period = next((p for p in repeats if labels[1 - 2 * p : -p] == labels[1 - p :]), 0)
    if not period:
        return lines

    def cells(place: int) -> list[str]:
        return lines[place].rstrip(" \\").split()

    blocks: list[list[int]] = []
    for end in range(len(filled), period - 1, -period):
        header, *rows = block = filled[end - period : end]
        if (
            not lines[header].startswith(" ")
            or labels[end - period + 1 : end] != labels[1 - period :]
            or any(len(cells(row)) != len(cells(header)) + 1 for row in rows)
        ):
            break
        blocks.insert(0, block)
    if len(blocks) < 2:
        return lines
    joined = lines[: blocks[0][0]] + [""] * (len(lines) - blocks[0][0])
    for count, places in enumerate(zip(*blocks, strict=True)):
        label = cells(places[0])[0] if count else ""
        rest = (cell for place in places for cell in cells(place)[bool(count) :])
        joined[places[0]] = " ".join([label, *rest])
    return joined


def _shortened_line(lines: list[str]) -> int | None:
    """The number of the first line where dots stand for entries."""
    for number, line in enumerate(lines, 1):
        if _LEFT_OUT.search(line) and re.fullmatch(r"\s*\S*([-+\d.,e\s\[\]…⋯⋮⋱]*)", line):
            return number
    return None
