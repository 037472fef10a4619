"""Recognising the common slips behind a wrong value.

A hint speaks of types and shapes, never of the expected value, so a hidden case can have one.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from grader.grading.judge.compare import same_items
from grader.sandbox.child.decoding import Opaque

_EXACT_IN_A_FLOAT = 2**53
_WORD_SIZES = (64, 32)
_NAMES = {
    "bool": "True or False",
    "int": "an integer",
    "float": "a float",
    "str": "a string",
    "NoneType": "None",
    "dict": "a dictionary",
}


@dataclass(frozen=True)
class Wrong:
    expected: Any
    returned: Any
    printed: bool = False
    numpy_types: tuple[str, ...] = ()


def slip_hint(wrong: Wrong) -> str:
    """What probably went wrong, or an empty string."""
    if wrong.returned is None:
        return _nothing_returned(wrong.printed)
    for expected, returned in _differences(wrong.expected, wrong.returned):
        part = Wrong(expected, returned, wrong.printed, wrong.numpy_types)
        for recognise in _SLIPS:
            if hint := recognise(part):
                return hint
    return ""


def _differences(expected: Any, returned: Any) -> Iterator[tuple[Any, Any]]:
    """The two values, then the first parts in which they differ, and so on inwards."""
    yield expected, returned
    if type(expected) is not type(returned):
        return
    if isinstance(expected, list | tuple) and len(expected) == len(returned):
        pairs = list(zip(expected, returned, strict=True))
    elif isinstance(expected, dict) and expected.keys() == returned.keys():
        pairs = [(expected[key], returned[key]) for key in expected]
    else:
        return
    for one, other in pairs:
        if one != other:
            yield from _differences(one, other)
            return


def _nothing_returned(printed: bool) -> str:
    if printed:
        return "The function printed something but returned None. Use `return`, not `print`."
    return (
        "A function returns None when it ends without reaching a `return`. Check that every "
        "path through it returns a value."
    )


def _an_object(wrong: Wrong) -> str:
    if not isinstance(wrong.returned, Opaque):
        return ""
    return {
        "generator": "That is a generator. Use `return` rather than `yield`, or make it a list.",
        "coroutine": "That is a coroutine. Define the function with `def`, not `async def`.",
        "function": "That is a function itself. Call it, with brackets, and return its result.",
    }.get(
        wrong.returned.type_name,
        f"Only plain data can be compared. Return {_kind(wrong.expected)} instead.",
    )


def _overflow(wrong: Wrong) -> str:
    expected, returned = wrong.expected, wrong.returned
    if type(expected) is not int or type(returned) is not int:
        return ""
    wrapped = any(
        expected.bit_length() >= bits and (expected - returned) % 2**bits == 0
        for bits in _WORD_SIZES
        if returned.bit_length() <= bits
    )
    too_big = expected.bit_length() >= 64 and any("int" in one for one in wrong.numpy_types)
    if not (wrapped or too_big):
        return ""
    return (
        "The number overflowed: fixed-size integers, such as NumPy's, wrap round when they grow "
        "too large. Python's own integers, in a plain list, never do."
    )


def _lost_digits(wrong: Wrong) -> str:
    expected, returned = wrong.expected, wrong.returned
    if type(expected) is not int or abs(expected) < _EXACT_IN_A_FLOAT:
        return ""
    nearly = type(returned) is int and abs(expected - returned) * 10**12 < abs(expected)
    if type(returned) is not float and not (nearly and returned % 2 == 0):
        return ""
    return (
        "A float keeps only about 16 digits, and this answer has more. Stay with integers "
        "throughout: start from 1 rather than 1.0, and divide with `//`."
    )


def _rounding(wrong: Wrong) -> str:
    expected, returned = wrong.expected, wrong.returned
    if type(expected) is not float or not math.isfinite(expected):
        return ""
    if type(returned) is int and returned == math.floor(expected):
        return "The fraction is missing: `//` and `int()` round down, and `/` does not."
    if type(returned) is float and returned in (round(expected, places) for places in range(1, 7)):
        return "The value looks rounded. Return it in full."
    return ""


def _another_type(wrong: Wrong) -> str:
    expected, returned = wrong.expected, wrong.returned
    numbers = isinstance(expected, int | float) and isinstance(returned, int | float)
    if type(expected) is type(returned) or numbers or expected is None:
        return ""
    hint = f"It gave {_kind(returned)} where {_kind(expected)} is wanted"
    if isinstance(expected, tuple) and isinstance(returned, list):
        return f"{hint}: write (a, b), not [a, b], or wrap it in `tuple()`."
    return f"{hint}."


def _shape(wrong: Wrong) -> str:
    expected, returned = wrong.expected, wrong.returned
    if same_items(expected, returned):
        return "The items are right, but their order is not."
    if type(expected) is tuple is type(returned) and len(expected) != len(returned):
        return "The tuple has the wrong number of items."
    return ""


def _spelling(wrong: Wrong) -> str:
    expected, returned = wrong.expected, wrong.returned
    if type(expected) is str is type(returned) and (
        expected.lower().split() == returned.lower().split()
    ):
        return "Only capitals or spaces differ, but they must match exactly."
    return ""


def _kind(value: Any) -> str:
    name = type(value).__name__
    return _NAMES.get(name, f"a {name}")


_SLIPS: tuple[Callable[[Wrong], str], ...] = (
    _an_object,
    _overflow,
    _lost_digits,
    _rounding,
    _another_type,
    _shape,
    _spelling,
)
