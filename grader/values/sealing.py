"""This module seals a value, so that an answer can be checked against it without showing it.

A seal is a slow, salted digest. A float is hashed by the interval that it falls in. The seal says
how far to shift the intervals so that the right answer lies in the middle of one. So no boundary
lies within the tolerance of it.
"""

import hashlib
import json
import math
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from grader.sandbox.child.standins import Array, Scalar, Table
from grader.values.equality import Equality, type_name

# One of these gives each float's shift. With more of them, a shift would tell too much of it.
_SHIFTS = "0123456789abcdefghijklmnopqrstuv"
_EXACT = "."
# In units of the tolerance. It is a little over 2, since the shifts are rounded.
_INTERVAL = 2 * len(_SHIFTS) / (len(_SHIFTS) - 1.01)
_FEWEST_TRIES = 1000
_LONGEST_CHOICE = 20
_TRIES_FOR_A_CHOICE = 10
# Beside the largest number of a value, one that is this much smaller is rounding residue.
_RESIDUE = 1e-12
_WIDEST_TOLERANCE = 0.5
_NUMBER = "number"


class CannotSeal(Exception):
    """A value is of a type that has no single form to hash."""


def is_easy_to_guess(value: Any) -> bool:
    """Return whether trying a few values would find this one, as for a Boolean or a choice."""
    try:
        leaves = list(_leaves(_form(value, types=False)))
    except CannotSeal:
        return False
    tries = 1.0
    for leaf in leaves:
        if isinstance(leaf, int) or (isinstance(leaf, float) and leaf.is_integer()):
            tries *= min(abs(leaf) + 2, _FEWEST_TRIES)
        elif isinstance(leaf, float) and abs(leaf) > _RESIDUE:
            return False
        elif isinstance(leaf, str):
            tries *= _TRIES_FOR_A_CHOICE if len(leaf) < _LONGEST_CHOICE else _FEWEST_TRIES
    return tries < _FEWEST_TRIES


def can_seal(value: Any, equality: Equality, ignore_order: bool) -> bool:
    try:
        _form(value, equality.types, ignore_order)
    except CannotSeal:
        return False
    return (equality.tolerance or 0) < _WIDEST_TOLERANCE


def seal(value: Any, equality: Equality, ignore_order: bool) -> dict[str, Any]:
    """Return the seal of a value, as JSON data."""
    form = _form(value, equality.types, ignore_order)
    shifts = "".join(_shift(number, equality) for number in _numbers(form, equality))
    salt = os.urandom(16).hex()
    digest = _digest(form, shifts, salt, equality)
    return {"salt": salt, "shifts": shifts, "precision": equality.precision, "scrypt": digest}


def fits_seal(value: Any, sealed: dict[str, Any], equality: Equality, ignore_order: bool) -> bool:
    """Return whether a value is the one that was sealed, to within the tolerance."""
    equality = replace(equality, precision=sealed["precision"])
    try:
        form = _form(value, equality.types, ignore_order)
    except CannotSeal:
        return False
    if len(_numbers(form, equality)) != len(sealed["shifts"]):
        return False
    return bool(_digest(form, sealed["shifts"], sealed["salt"], equality) == sealed["scrypt"])


def _form(value: Any, types: bool, ignore_order: bool = False) -> Any:
    """Return a value as nested pairs of a kind and its parts, alike for values that are equal."""
    if isinstance(value, Array):
        kind, parts = "list", value.tolist() if value.shape else None
        if parts is None:
            return _form(value.cells[0], types)
    elif isinstance(value, Scalar):
        return _form(value.value, types)
    elif isinstance(value, Table) and not ignore_order:
        labels = list(value.columns.cells) if value.type_name == "DataFrame" else []
        cells = [[math.nan if cell is None else cell for cell in a.cells] for a in value.arrays]
        kind, parts = value.type_name, [labels, list(value.index.cells), cells]
    elif isinstance(value, dict):
        kind, parts, ignore_order = "dict", list(value.items()), True
    elif isinstance(value, set | frozenset):
        kind, parts, ignore_order = "set", list(value), True
    elif isinstance(value, list | tuple):
        kind, parts = "list" if isinstance(value, list) else "tuple", value
    elif value is None or isinstance(value, int | float | str):
        return (type_name(value), [value]) if types else value
    else:
        raise CannotSeal
    forms = [_form(part, types) for part in parts]
    return type_name(value) if types else kind, sorted(forms, key=_order) if ignore_order else forms


def _leaves(form: Any) -> Iterator[Any]:
    if isinstance(form, tuple):
        for part in form[1]:
            yield from _leaves(part)
    else:
        yield form


def _outline(form: Any) -> Any:
    """Return a form without its numbers."""
    if isinstance(form, tuple):
        return form[0], [_outline(part) for part in form[1]]
    return {_NUMBER: None} if isinstance(form, int | float) else form


def _order(form: Any) -> tuple[str, list[float], list[int]]:
    """Return a key for sorting, which the last digits of a float do not disturb."""
    numbers = [leaf for leaf in _leaves(form) if isinstance(leaf, int | float) and leaf == leaf]
    rough = [float(f"{n:.6g}") if abs(n) < 1e300 else math.inf for n in numbers]
    return json.dumps(_outline(form)), rough, [n for n in numbers if isinstance(n, int)]


def _numbers(form: Any, equality: Equality) -> list[int | float]:
    """Return a form's numbers in order, with any rounding residue as zero."""
    numbers = [leaf for leaf in _leaves(form) if isinstance(leaf, int | float)]
    if equality.tolerance is not None:
        return numbers
    largest = max((abs(n) for n in numbers if abs(n) < 1e300), default=0)
    return [0.0 if isinstance(n, float) and abs(n) < largest * _RESIDUE else n for n in numbers]


def _shift(number: int | float, equality: Equality) -> str:
    """Return the character that says how far to shift this number's intervals."""
    if isinstance(number, int) or not math.isfinite(number) or equality.tolerance == 0:
        return _EXACT
    fraction = _position(number, equality) % 1
    return _SHIFTS[round(fraction * len(_SHIFTS)) % len(_SHIFTS)]


def _position(number: int | float, equality: Equality) -> float:
    """Return a number's place on a scale whose unit is one interval."""
    size, tolerance = abs(number), equality.tolerance
    if tolerance is None:
        # Logarithms of floats lie above -1000, so zero stays apart from all others.
        distance = (math.log(size) + 1000) / equality.precision if size else 0.0
    elif size <= 1:
        distance = size / tolerance
    else:
        distance = 1 / tolerance - math.log(size) / math.log1p(-tolerance)
    return (distance if number > 0 else -distance) / _INTERVAL


def _token(number: int | float, shift: str, equality: Equality) -> str:
    """Return text that is the same for all numbers that pass for the sealed one."""
    if isinstance(number, float) and not math.isfinite(number):
        return repr(number)
    if shift != _EXACT:
        return str(round(_position(number, equality) - _SHIFTS.index(shift) / len(_SHIFTS)))
    whole = round(number)
    return repr(number) if equality.difference(whole, number) and whole != number else hex(whole)


def _digest(form: Any, shifts: str, salt: str, equality: Equality) -> str:
    pairs = zip(_numbers(form, equality), shifts, strict=True)
    tokens = [_token(number, shift, equality) for number, shift in pairs]
    return _scrypt(hashlib.sha256(json.dumps([_outline(form), tokens]).encode()).digest(), salt)


@lru_cache(maxsize=256)  # One value is compared several times in a check.
def _scrypt(message: bytes, salt: str) -> str:
    return hashlib.scrypt(message, salt=bytes.fromhex(salt), n=2**14, r=8, p=1, dklen=32).hex()
