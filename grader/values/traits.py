"""This module describes a value by a few simple traits, so that random values can be counted.

Two shuffled packs are hardly ever equal, but their first cards often are. A trait is a number or
a piece of text, and its name completes the words "as its …". The value itself has the name "".
"""

import math
from binascii import crc32
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import Any

from grader.sandbox.child.standins import Array, Opaque, Scalar, Table, View, Yielded
from grader.values.text import is_float_in_full, number_value, split_at_numbers

Trait = bool | int | float | str

TYPE, WORDING = "type", "wording"
EMPTY_LIST = "an empty list"
_DIGITS = 6
_LARGEST = 10**300
_LONGEST_TEXT = 80
# A longer sequence is described by its ends, and by summaries of all that it holds.
_ITEMS_AT_EACH_END = 6
_MOST_KEYS = 20
_MOST_COUNTED = 13
_DEEPEST = 3


def traits_of(value: Any, in_any_order: bool = False) -> dict[str, Trait]:
    """Return a decoded value's traits by name, with the plainest first."""
    simple = _simplify(value)
    if in_any_order and isinstance(simple, list | tuple):
        simple = type(simple)(sorted(simple, key=repr))
    return dict(_traits(simple, "", 0))


def type_of(value: Any) -> str:
    """Return a decoded value's `TYPE` trait, which is far cheaper than all of them."""
    return _type_of(_simplify(value))


def _traits(value: Any, place: str, depth: int) -> Iterator[tuple[str, Trait]]:
    def named(trait: str) -> str:
        return f"{place}'s {trait}" if place else trait

    if not depth:
        yield TYPE, _type_of(value)
    if isinstance(value, int | float):
        yield place, value
        if type(value) is int and not depth:
            yield "remainder on halving", value % 2
        return
    yield place, _text_of(value)
    if isinstance(value, str):
        wording, numbers = _wording_and_numbers(value)
        yield named(WORDING), _text_of(wording)
        if len(numbers) == 1:
            yield named("number"), numbers[0]
        elif numbers:
            yield from _traits(numbers, named("numbers"), max(depth, _DEEPEST - 1))
    elif value is not None and depth < _DEEPEST:
        yield named("length"), len(value)
        for name, part in _parts(value):
            yield from _traits(part, named(name), depth + 1)
        if len(value) > 1 and not isinstance(value, dict):
            yield from ((named(name), trait) for name, trait in _summaries(value))


def _parts(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        yield from ((f"entry {key}", value[key]) for key in list(value)[:_MOST_KEYS])
        return
    for number, item in enumerate(value[:_ITEMS_AT_EACH_END], 1):
        yield f"item {number}", item
    for number, item in enumerate(reversed(value[_ITEMS_AT_EACH_END:][-_ITEMS_AT_EACH_END:]), 1):
        yield f"item {number} from the end" if number > 1 else "last item", item


def _summaries(items: Sequence[Any]) -> Iterator[tuple[str, Trait]]:
    """Sum up a sequence: what it holds, how often, and how each item follows the one before."""
    texts = [_spell(item) for item in items]
    counts = Counter(texts)
    yield "number of different items", len(counts)
    yield "number of items that repeat the one before", sum(a == b for a, b in pairwise(texts))
    yield "items in any order", _shorten(", ".join(sorted(texts)))
    # Items that seldom repeat would each give a trait of their own, which would tell nothing.
    for text in sorted(counts) if len(counts) <= min(_MOST_COUNTED, len(items) // 2) else ():
        yield f"count of {_shorten(text)}", counts[text]
    numbers: list[float] = []
    wordings = set()
    for leaf in _leaves(items):
        if isinstance(leaf, str):
            wording, found = _wording_and_numbers(leaf)
            wordings.add(wording)
            numbers += found
        elif leaf is not None:
            numbers.append(leaf)
    if wordings:
        yield "set of phrases", _text_of(sorted(wordings))
    if len(numbers) > 1:
        yield from ((name, _round_number(summary)) for name, summary in _statistics(numbers))


def _statistics(numbers: list[float]) -> Iterator[tuple[str, float]]:
    ordered, size = sorted(numbers), len(numbers)
    mean = math.fsum(number / size for number in numbers)
    yield "mean", mean
    yield "spread", math.hypot(*(number - mean for number in numbers)) / math.sqrt(size)
    yield "smallest number", ordered[0]
    yield "largest number", ordered[-1]
    yield "middle number", ordered[size // 2]
    yield "number of rises", sum(a < b for a, b in pairwise(numbers))


def _leaves(value: Any) -> Iterator[Any]:
    for item in value.values() if isinstance(value, dict) else value:
        if isinstance(item, list | tuple | dict):
            yield from _leaves(item)
        else:
            yield item


class _Set(tuple[Any, ...]):
    """A `_Set` holds a set's items in a fixed order."""


_TYPE_NAMES: dict[type, str] = {
    str: "text",
    list: "a list",
    tuple: "a tuple",
    _Set: "a set",
    dict: "a dictionary",
}


def _simplify(value: Any) -> Any:
    """Rewrite a value in None, numbers, text, lists, tuples and dicts, so that equals are alike."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int | float | Decimal | Fraction):
        return _round_number(value)
    if isinstance(value, list | deque | range):
        return [_simplify(item) for item in value]
    if isinstance(value, tuple):
        return tuple(map(_simplify, value))
    if isinstance(value, set | frozenset):
        return _Set(sorted(map(_simplify, value), key=_spell))
    if isinstance(value, dict):
        pairs = {_spell(_simplify(key)): _simplify(item) for key, item in value.items()}
        return dict(sorted(pairs.items()))
    return _simplify(_contents(value))


def _contents(value: Any) -> Any:
    """Return what an array, a table or an object holds."""
    if isinstance(value, Scalar):
        return value.value
    if isinstance(value, Array):
        return value.tolist()
    if isinstance(value, View | Yielded):
        return value.items
    if isinstance(value, Table) and value.type_name == "Series":
        return value.arrays[0]
    if isinstance(value, Table):
        return dict(zip(map(str, value.columns.cells), value.arrays, strict=False))
    return value.fields if isinstance(value, Opaque) and value.fields else repr(value)


def _round_number(number: Any) -> Any:
    """Round a number so that two ways of computing it agree. One that has no order is text."""
    if number != number:
        return "nan"
    if abs(number) > _LARGEST:
        return "a huge number" if number > 0 else "a huge negative number"
    if number == int(number):
        return int(number)
    rounded = float(f"{float(number):.{_DIGITS}g}")
    return int(rounded) if rounded.is_integer() else rounded


def _wording_and_numbers(text: str) -> tuple[str, list[Any]]:
    """Split a text into its words, with `#` in place of each number, and those numbers."""
    parts = split_at_numbers(text)
    numbers = (_round_number(number_value(numeral)) for numeral in parts[1::2])
    return "#".join(parts[::2]), [number for number in numbers if not isinstance(number, str)]


def _type_of(value: Any) -> str:
    if isinstance(value, int | float):
        return "a number"
    if not value and isinstance(value, list):
        return EMPTY_LIST
    return _TYPE_NAMES.get(type(value), "None")


def _spell(value: Any) -> str:
    """Write a simplified value out. As with `==`, `True` is 1."""
    if isinstance(value, str):
        parts = split_at_numbers(value) if "." in value else [value]
        parts[1::2] = [
            str(_round_number(float(n))) if is_float_in_full(n) else n for n in parts[1::2]
        ]
        return repr("".join(parts))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_spell(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        brackets = "[]" if isinstance(value, list) else "{}" if type(value) is _Set else "()"
        return brackets[0] + ", ".join(map(_spell, value)) + brackets[1]
    return repr(int(value) if isinstance(value, bool) else value)


def _text_of(value: Any) -> str:
    return _shorten(_spell(value))


def _shorten(text: str) -> str:
    """Cut a long text, and add a checksum so that it still differs from others."""
    if len(text) <= _LONGEST_TEXT:
        return text
    return f"{text[: _LONGEST_TEXT - 20]}… ({crc32(text.encode(errors='replace')):08x})"
