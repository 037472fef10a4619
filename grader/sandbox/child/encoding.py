"""Turning any value into tagged JSON data; `decoding` rebuilds it.

None, booleans, strings, lists and small integers stand for themselves. Everything else is an
object with one key, its tag. Only content travels, so no method of a student's class has a say
in a comparison.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any

MAX_DEPTH = 100
_PLAIN_INTEGERS = 2**63


class TooLarge(Exception):
    """The value holds itself, is nested too deeply, or is over its size limit."""


class Encoder:
    """Spends `room` (roughly, bytes) as it goes, and notes the NumPy types that it meets."""

    def __init__(self, room: int = sys.maxsize) -> None:
        self.room = room
        self.numpy_types: set[str] = set()

    def encode(self, value: Any, depth: int = 0) -> Any:
        if depth > MAX_DEPTH:
            raise TooLarge(f"holds itself or is nested more than {MAX_DEPTH} deep")
        self._spend(1)
        kind = type(value)
        if value is None or kind is bool:
            return value
        if issubclass(kind, int):
            number = int.__int__(value)
            self._spend(number.bit_length() // 4)
            # Hexadecimal is linear in time, and has no limit on its digits.
            return number if abs(number) < _PLAIN_INTEGERS else {"int": hex(number)}
        if issubclass(kind, str):
            self._spend(str.__len__(value))
            return str.__str__(value)
        if issubclass(kind, float):
            return {"float": float.__repr__(value)}
        if issubclass(kind, list):
            return self._items(list.__iter__(value), depth)
        if issubclass(kind, tuple):
            return {"tuple": self._items(tuple.__iter__(value), depth)}
        if issubclass(kind, Mapping):
            pairs = dict.items(value) if issubclass(kind, dict) else value.items()
            return {"dict": [self._items(pair, depth) for pair in pairs]}
        for base in (set, frozenset):
            if issubclass(kind, base):
                return {base.__name__: sorted(self._items(value, depth), key=repr)}
        return self._rarer(value, depth)

    def _rarer(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if issubclass(kind, (bytes, bytearray)):
            self._spend(2 * len(value))
            return {"bytes": bytes(value).hex()}
        if issubclass(kind, complex):
            return {"complex": self._items((value.real, value.imag), depth)}
        if kind is range:
            return {"range": self._items((value.start, value.stop, value.step), depth)}
        if issubclass(kind, deque):
            return {"deque": self._items(value, depth)}
        if _is_a(kind, "decimal", "Decimal"):
            return {"decimal": self.encode(str(value), depth)}
        if _is_a(kind, "numpy", "generic") or _is_a(kind, "numpy", "ndarray"):
            self._spend(value.size)
            self.numpy_types.add(str(value.dtype))
            plain = value.tolist()
            return self.encode(float(plain) if type(plain) is kind else plain, depth + 1)
        if _is_a(kind, "numbers", "Integral"):
            return self.encode(int(value), depth + 1)
        if _is_a(kind, "numbers", "Rational"):
            return {"fraction": self._items((value.numerator, value.denominator), depth)}
        return {"object": str(kind.__name__)[:100]}

    def _items(self, items: Iterable[Any], depth: int) -> list[Any]:
        return [self.encode(item, depth + 1) for item in items]

    def _spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise TooLarge("is too large")


def _is_a(kind: type, module: str, name: str) -> bool:
    """Without importing `module`: a value of its class cannot exist unless it is loaded."""
    base = getattr(sys.modules.get(module), name, None)
    return isinstance(base, type) and issubclass(kind, base)


def encode(value: Any) -> Any:
    return Encoder().encode(value)
