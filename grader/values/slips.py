"""This module recognises the common slips behind a wrong answer.

A hint speaks of types and shapes, never of the expected value, so a hidden case can have one.
"""

import builtins
import math
from dataclasses import dataclass, field, replace
from typing import Any

from grader.sandbox.child.standins import Opaque, Shaped, Table, View
from grader.values.equality import Equality, type_name

_EXACT_IN_A_FLOAT = 2**53
_MOST_CELLS_REORDERED = 20_000
_WORD_SIZES = (64, 32)
_KNOWN_TYPES = {*vars(builtins), "NoneType", "ndarray", "Series", "DataFrame", "deque", "Counter"}
_NAMES = {
    "bool": "True or False",
    "int": "an integer",
    "float": "a float",
    "str": "a string",
    "NoneType": "None",
    "dict": "a dictionary",
    "ndarray": "an array",
}


@dataclass(frozen=True)
class WrongValue:
    """This holds a wrong value and the expected one, with what else may explain the slip."""

    expected: Any
    returned: Any
    printed: bool = False
    numpy_types: tuple[str, ...] = ()
    equality: Equality = field(default_factory=Equality)


def slip_hint(wrong: WrongValue) -> str:
    """Return a hint at what probably went wrong, or an empty string."""
    if wrong.returned is None:
        return _hint_at_none(wrong.printed)
    parts = [wrong]
    if found := wrong.equality.difference(wrong.expected, wrong.returned):
        parts.append(replace(wrong, expected=found.expected, returned=found.returned))
    return next(filter(None, (recognise(part) for part in parts for recognise in _SLIPS)), "")


def _hint_at_none(printed: bool) -> str:
    if printed:
        return "The function printed something but returned None. Use `return`, not `print`."
    return (
        "A function returns None when it ends without reaching a `return`. Check that every "
        "path through it returns a value."
    )


def _hint_at_object(wrong: WrongValue) -> str:
    expected, returned = wrong.expected, wrong.returned
    if isinstance(returned, Opaque) and returned.type_name == "method":
        return "That is a method itself. Call it, with brackets, or make it a `@property`."
    if isinstance(expected, Opaque) and isinstance(returned, Opaque):
        unseen = expected.type_name == returned.type_name and not (returned.text or expected.fields)
        return "Objects of this class are compared by `repr`. Define `__repr__`." if unseen else ""
    if isinstance(expected, Opaque | View) or not isinstance(returned, Opaque | View):
        return ""
    if isinstance(returned, View):
        return "That is a view of a dictionary. `list()` makes a list of it."
    return {
        "generator": "That is a generator. Use `return` rather than `yield`, or make it a list.",
        "coroutine": "That is a coroutine. Define the function with `def`, not `async def`.",
        "function": "That is a function itself. Call it, with brackets, and return its result.",
    }.get(returned.type_name, "")


def _hint_at_overflow(wrong: WrongValue) -> str:
    expected, returned = wrong.expected, wrong.returned
    if type(expected) is not int or type(returned) is not int:
        return ""
    wrapped = any(
        expected.bit_length() >= bits and (expected - returned) % 2**bits == 0
        for bits in _WORD_SIZES
        if returned.bit_length() <= bits
    )
    too_big = expected.bit_length() >= 64 and any("int" in name for name in wrong.numpy_types)
    if not (wrapped or too_big):
        return ""
    return (
        "The number overflowed: fixed-size integers, such as NumPy's, wrap round when they grow "
        "too large. Python's own integers, in a plain list, never do."
    )


def _hint_at_lost_digits(wrong: WrongValue) -> str:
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


def _hint_at_rounding(wrong: WrongValue) -> str:
    expected, returned = wrong.expected, wrong.returned
    if type(expected) is not float or not math.isfinite(expected):
        return ""
    if type(returned) is int and returned == int(expected) and wrong.numpy_types:
        return "The fraction is missing: an array of integers drops it. Use `dtype=float`, and `/`."
    if type(returned) is int and returned == math.floor(expected):
        return "The fraction is missing: `//` and `int()` round down, and `/` does not."
    if type(returned) is float and returned in (round(expected, places) for places in range(1, 7)):
        return "The value looks rounded. Return it in full."
    return ""


def _hint_at_type(wrong: WrongValue) -> str:
    expected, returned = wrong.expected, wrong.returned
    numbers = isinstance(expected, int | float) and isinstance(returned, int | float)
    names = {type_name(expected), type_name(returned)}
    alike = numbers or names == {"list", "ndarray"}
    alike |= any(
        isinstance(expected, base) and isinstance(returned, base) for base in (tuple, dict)
    )
    if len(names) == 1 or (alike and not wrong.equality.types) or expected is None:
        return ""
    if _type_in_words(returned) == _type_in_words(expected):
        return "It gave an object of another class than the one that is wanted."
    hint = f"It gave {_type_in_words(returned)} where {_type_in_words(expected)} is wanted"
    if isinstance(expected, tuple) and isinstance(returned, list):
        return f"{hint}: write (a, b), not [a, b], or wrap it in `tuple()`."
    return f"{hint}."


def _hint_at_shape(wrong: WrongValue) -> str:
    expected, returned = wrong.expected, wrong.returned
    large = isinstance(expected, Shaped) and math.prod(expected.shape) > _MOST_CELLS_REORDERED
    if not large and wrong.equality.same_items(expected, returned):
        return "The items are right, but their order is not."
    if type(expected) is tuple is type(returned) and len(expected) != len(returned):
        return "The tuple has the wrong number of items."
    if isinstance(expected, Shaped) and isinstance(returned, Shaped):
        if len(expected.shape) != len(returned.shape):
            return "The number of dimensions is wrong. Look at `.shape` after each step."
        if expected.shape != returned.shape:
            return "The shape is wrong. Check each `axis`, transpose and selection."
    if isinstance(expected, Table) and isinstance(returned, Table):
        for part in ("columns", "index") if expected.type_name == "DataFrame" else ("index",):
            if wrong.equality.difference(*(getattr(table, part) for table in (expected, returned))):
                return f"The labels count too, in their order. Look at `.{part}`."
    return ""


def _hint_at_spelling(wrong: WrongValue) -> str:
    expected, returned = wrong.expected, wrong.returned
    if type(expected) is str is type(returned) and (
        expected.lower().split() == returned.lower().split()
    ):
        return "Only capitals or spaces differ, but they must match exactly."
    return ""


def _type_in_words(value: Any) -> str:
    """Name a value's type in ordinary words, such as "an integer"."""
    name = type_name(value)
    if name not in _KNOWN_TYPES:
        return "an object of another class"  # A student chooses its name.
    return _NAMES.get(name, f"{'an' if name[:1].lower() in 'aeio' else 'a'} {name}")


_SLIPS = (
    _hint_at_object,
    _hint_at_overflow,
    _hint_at_lost_digits,
    _hint_at_rounding,
    _hint_at_type,
    _hint_at_shape,
    _hint_at_spelling,
)
