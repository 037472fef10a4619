"""This module writes values for feedback: short, and cut so that a difference stays in view."""

import math
import re
from collections import deque
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from grader.common.text import one_line
from grader.sandbox.child.standins import Array, Named, Opaque, Scalar, Shaped, Table, View, Yielded

_WIDTH = 160
_NARROWEST = 40
_MOST_CELLS = 40
_MOST_CHARACTERS = 200_000
_MOST_BITS = 100_000
_LONG_NUMBER = re.compile(r"\d{41,}")
_NUMBER = re.compile(r"(?<![\w.])-?\d{1,40}(\.\d{1,40})?(e[+-]\d+)?(?![\w.])")
_BRACKETS: dict[type, tuple[str, str]] = {
    list: ("[", "]"),
    tuple: ("(", ")"),
    set: ("{", "}"),
    frozenset: ("frozenset({", "})"),
    deque: ("deque([", "])"),
}


def show(value: Any, width: int | None = _WIDTH) -> str:
    """Write a value as `repr` would, in about `width` characters, or with None in full."""
    return _spell(value) if width is None else _clip(_short_numbers(_spell(value)), width)


def is_whole(shown: str) -> bool:
    """Return whether `show` left nothing out of this text."""
    return "…" not in shown and " of shape (" not in shown


def show_call(function: str, arguments: tuple[Any, ...]) -> str:
    """Write a call as Python source.

    Long arguments share one width, so that the short ones and the answer stay in view.
    """
    texts = list(map(show, arguments))
    long = sum(len(text) > _NARROWEST for text in texts)
    if long > 1:
        texts = [show(argument, max(_NARROWEST, _WIDTH // long)) for argument in arguments]
    return f"{function}({_clip(', '.join(texts), 2 * _WIDTH)})"


def show_both(returned: Any, expected: Any) -> tuple[str, str]:
    """Write both values, each shortened around the first place where they differ."""
    returned_text, expected_text = _spell(returned), _spell(expected)
    difference = alike_for(returned_text, expected_text)
    return _shorten(returned_text, difference), _shorten(expected_text, difference)


def alike_for(first: Sequence[str], second: Sequence[str]) -> int:
    """Count the characters, or lines, that two sequences have in common at their start."""
    unlike = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(unlike, min(len(first), len(second)))


def _spell(value: Any) -> str:
    """Write a value as `repr` would, but bounded, and with no limit on an integer's digits."""
    parts, size = [], 0
    for part in _spell_in_parts(value):
        parts.append(part)
        size += len(part)
        if size > _MOST_CHARACTERS:
            return "".join(parts)[:_MOST_CHARACTERS] + "…"
    return "".join(parts)


def _spell_in_parts(value: Any) -> Iterator[str]:
    kind = type(value)
    if kind is int:
        yield _spell_integer(value)
    elif kind is Fraction:
        yield f"Fraction({_spell_integer(value.numerator)}, {_spell_integer(value.denominator)})"
    elif kind is Scalar:
        yield from _spell_in_parts(value.value)
    elif isinstance(value, Shaped):
        yield _spell_array_or_table(value)
    elif kind is Named:
        fields = zip(value._fields, map(_spell, value), strict=True)
        yield one_line(f"{value.type_name}({', '.join(map('='.join, fields))})")
    elif kind is Opaque and value.text is None and value.fields:
        fields = zip(value.fields, map(_spell, value.fields.values()), strict=True)
        yield one_line(f"{value.type_name}({', '.join(map('='.join, fields))})")
    elif kind is Yielded:
        yield f"<{one_line(value.type_name)} of {_spell(value.items)}>"
    elif kind is View or (kind is not dict and isinstance(value, dict)):
        name, content = (
            (value.type_name, value.items) if kind is View else (kind.__name__, dict(value))
        )
        yield f"{name}({_spell(content)})"
    elif kind is dict and value:
        for number, (key, item) in enumerate(value.items()):
            yield ", " if number else "{"
            yield from (*_spell_in_parts(key), ": ")
            yield from _spell_in_parts(item)
        yield "}"
    elif kind in _BRACKETS and value:
        opening, closing = _BRACKETS[kind]
        # A set's own order changes from one process to the next.
        items = sorted(value, key=_spell) if kind in (set, frozenset) else value
        for number, item in enumerate(items):
            yield ", " if number else opening
            yield from _spell_in_parts(item)
        yield ",)" if kind is tuple and len(value) == 1 else closing
    else:
        yield one_line(repr(value)[: _MOST_CHARACTERS + 1])


def _spell_array_or_table(value: Shaped) -> str:
    """Write all of a small array or table, and only the shape of a large one."""
    name = "array" if value.type_name == "ndarray" else value.type_name
    content = ""
    if math.prod(max(length, 1) for length in value.shape) <= _MOST_CELLS:
        if isinstance(value, Array):
            content = _spell(value.tolist())
        elif isinstance(value, Table):
            columns = [_spell(column.tolist()) for column in value.arrays]
            labelled = zip(map(_spell, value.columns.cells), columns, strict=True)
            data = columns[0] if name == "Series" else f"{{{', '.join(map(': '.join, labelled))}}}"
            content = f"{data}, index={_spell(value.index.tolist())}"
    fits = 0 < len(content) <= _WIDTH - 20
    return f"{name}({content})" if fits else f"<{name} of shape {value.shape}>"


def _spell_integer(number: int) -> str:
    if number.bit_length() > _MOST_BITS:
        return f"<an integer of about {int(math.log10(abs(number))) + 1:,} digits>"
    return str(Decimal(number))


def _shorten(text: str, difference: int) -> str:
    """Shorten a text, keeping what stands around the index `difference`."""
    before, middle, after = text[:difference], "", text[difference:]
    for found in _LONG_NUMBER.finditer(text):
        if found.start() <= difference <= found.end():
            before, after = text[: found.start()], text[found.end() :]
            middle = _short_number(found.group(), difference - found.start())
            break
    before, after = _short_numbers(before), _short_numbers(after)
    if len(before + middle + after) <= _WIDTH:
        return before + middle + after
    text, at = before + middle + after, len(before + middle)
    if len(after) > 60:
        text = _cut(text, at + 40, len(text) - 20)
    return _cut(text, 25, len(before) - 40) if len(before) > 70 else text


def _clip(text: str, width: int) -> str:
    return text if len(text) <= width else _cut(text, width * 2 // 3, len(text) - width // 3)


def _cut(text: str, start: int, end: int) -> str:
    """Take out `text[start:end]`, with whatever would be left of a number at either end."""

    def around(at: int) -> tuple[int, int]:
        near = _NUMBER.finditer(text, max(at - 90, 0), at + 90)
        return next(
            (number.span() for number in near if number.start() < at < number.end()), (at, at)
        )

    return f"{text[: around(start)[0]]}…{text[around(end)[1] :]}"


def _short_numbers(text: str) -> str:
    return _LONG_NUMBER.sub(lambda found: _short_number(found.group(), 0), text)


def _short_number(digits: str, difference: int) -> str:
    """Shorten a long number to its first and last digits, and those around `difference`."""
    size = len(digits)
    if difference < 16:
        kept = f"{digits[: difference + 8]}…{digits[-6:]}"
    elif difference > size - 16:
        kept = f"{digits[:6]}…{digits[difference - 6 :]}"
    else:
        kept = f"{digits[:6]}…{digits[difference - 6 : difference + 6]}…{digits[-6:]}"
    return f"{kept} ({size:,} digits)"
