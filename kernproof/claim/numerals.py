"""Exact numbers as text: reading and writing them, and refusing huge ones."""

from __future__ import annotations

import math
import re
from decimal import Decimal
from fractions import Fraction

from kernproof.errors import InputError

MAX_DIGITS = 4000  # just under what Python converts between int and str
MAX_BITS = int(MAX_DIGITS / math.log10(2))
TOO_LARGE = f"this number is too large: the limit is {MAX_DIGITS:,} digits"

_FIRST_TOO_LARGE = 10**MAX_DIGITS
_DECIMAL = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE]([-+]?[0-9]+))?")


def read_rational(text: str) -> Fraction:
    """The value of "3", "-0.25", "1e-9" or "3/7"."""
    top, slash, bottom = text.partition("/")
    numerator, denominator = _read_decimal(top), _read_decimal(bottom if slash else "1")
    if denominator == 0:
        raise InputError(f"{text!r} divides by zero")
    value = numerator / denominator
    if max(abs(value.numerator), value.denominator) >= _FIRST_TOO_LARGE:
        raise InputError(TOO_LARGE)
    return value


def _read_decimal(text: str) -> Fraction:
    text = text.strip()
    match = _DECIMAL.fullmatch(text)
    if not match:
        raise InputError(f"{text[:40]!r} is not an exact number such as 3, 0.25 or 3/7")
    if len(text) > MAX_DIGITS or len(text) + abs(int(match[1] or 0)) > MAX_DIGITS:
        raise InputError(TOO_LARGE)
    return Fraction(text)


def write_rational(value: Fraction) -> str:
    """A decimal where there is a finite one, else a fraction."""
    twos = (value.denominator & -value.denominator).bit_length() - 1
    places = max(twos, round(math.log(value.denominator >> twos, 5)))
    if not 0 < places <= MAX_DIGITS or 10**places % value.denominator:
        return _write_fraction(value)
    digits = abs(value.numerator) * 10**places // value.denominator
    if digits.bit_length() > MAX_BITS:
        return _write_fraction(value)
    sign, text = "-" * (value < 0), str(digits)
    if places - len(text) >= 4 and places + len(text) + len("-e-4000") <= MAX_DIGITS:
        return f"{sign}{text}e-{places}"
    text = text.rjust(places + 1, "0")
    return f"{sign}{text[:-places]}.{text[-places:]}"


def _write_fraction(value: Fraction) -> str:
    """Multiplying out can pass the limit, and `str` would then raise even in an error message."""
    return "/".join(str(Decimal(whole)) for whole in value.as_integer_ratio()).removesuffix("/1")
