"""Values as feedback shows them: short, and cut so that a difference stays in view."""

import math
import re
from collections import deque
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any

from grader.common.text import clip, one_line

_WIDTH = 160
_MOST_CHARACTERS = 200_000
_MOST_BITS = 100_000
_LONG_NUMBER = re.compile(r"\d{41,}")
_BRACKETS: dict[type, tuple[str, str]] = {
    list: ("[", "]"),
    tuple: ("(", ")"),
    set: ("{", "}"),
    frozenset: ("frozenset({", "})"),
    deque: ("deque([", "])"),
}


def show(value: Any) -> str:
    return _shorten(_spell(value), None)


def show_call(function: str, arguments: tuple[Any, ...]) -> str:
    return f"{function}({clip(', '.join(map(show, arguments)), 2 * _WIDTH)})"


def show_both(returned: Any, expected: Any) -> tuple[str, str]:
    one, other = _spell(returned), _spell(expected)
    unlike = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    difference = next(unlike, min(len(one), len(other)))
    return _shorten(one, difference), _shorten(other, difference)


def _spell(value: Any) -> str:
    """Like `repr`, but bounded, and with no limit on an integer's digits."""
    parts, size = [], 0
    for part in _parts(value):
        parts.append(part)
        size += len(part)
        if size > _MOST_CHARACTERS:
            return "".join(parts)[:_MOST_CHARACTERS] + "…"
    return "".join(parts)


def _parts(value: Any) -> Iterator[str]:
    kind = type(value)
    if kind is int:
        yield _integer(value)
    elif kind is Fraction:
        yield f"Fraction({_integer(value.numerator)}, {_integer(value.denominator)})"
    elif kind is dict and value:
        for number, (key, item) in enumerate(value.items()):
            yield ", " if number else "{"
            yield from (*_parts(key), ": ")
            yield from _parts(item)
        yield "}"
    elif kind in _BRACKETS and value:
        opening, closing = _BRACKETS[kind]
        # A set's own order changes from one process to the next.
        items = sorted(value, key=_spell) if kind in (set, frozenset) else value
        for number, item in enumerate(items):
            yield ", " if number else opening
            yield from _parts(item)
        yield ",)" if kind is tuple and len(value) == 1 else closing
    else:
        yield one_line(repr(value)[: _MOST_CHARACTERS + 1])


def _integer(number: int) -> str:
    if number.bit_length() > _MOST_BITS:
        return f"<an integer of about {int(math.log10(abs(number))) + 1:,} digits>"
    return str(Decimal(number))


def _shorten(text: str, difference: int | None) -> str:
    if difference is None:
        return clip(_short_numbers(text), _WIDTH)
    before, middle, after = text[:difference], "", text[difference:]
    for found in _LONG_NUMBER.finditer(text):
        if found.start() <= difference <= found.end():
            before, after = text[: found.start()], text[found.end() :]
            middle = _short_number(found.group(), difference - found.start())
            break
    before, after = _short_numbers(before), _short_numbers(after)
    if len(before + middle + after) <= _WIDTH:
        return before + middle + after
    before = before if len(before) <= 70 else f"{before[:25]}…{before[-40:]}"
    return before + middle + clip(after, 60)


def _short_numbers(text: str) -> str:
    return _LONG_NUMBER.sub(lambda found: _short_number(found.group(), 0), text)


def _short_number(digits: str, difference: int) -> str:
    """The first and last digits, and those around `difference`."""
    size = len(digits)
    if difference < 16:
        kept = f"{digits[: difference + 8]}…{digits[-6:]}"
    elif difference > size - 16:
        kept = f"{digits[:6]}…{digits[difference - 6 :]}"
    else:
        kept = f"{digits[:6]}…{digits[difference - 6 : difference + 6]}…{digits[-6:]}"
    return f"{kept} ({size:,} digits)"
