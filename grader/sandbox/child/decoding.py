"""Rebuilding values from tagged JSON data, which may be forged."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable
from typing import Any

from .encoding import MAX_DEPTH

# Past these, building or comparing a value would take time out of proportion to its size.
_MAX_EQUAL_HASHES = 200
_MAX_FRACTION_BITS = 200_000
_MAX_DECIMAL_DIGITS = 50_000
_MAX_RANGE_LENGTH = 10**6


class Malformed(Exception):
    """The data is not something that the encoder writes."""


class Opaque:
    """Stands for an object that is not plain data. It equals nothing else."""

    def __init__(self, type_name: str) -> None:
        self.type_name = type_name

    def __repr__(self) -> str:
        return f"<{self.type_name} object>"


def decode(data: Any) -> Any:
    try:
        return _decode(data, 0)
    except (TypeError, ValueError, KeyError, ArithmeticError) as error:
        raise Malformed(type(error).__name__) from None


def _decode(data: Any, depth: int) -> Any:
    kind = type(data)
    if data is None or kind is int or kind is str or kind is bool:
        return data
    if depth > 2 * MAX_DEPTH + 4:
        raise ValueError("too deep")
    if kind is list:
        return [_decode(item, depth + 1) for item in data]
    if kind is not dict:
        raise TypeError("untagged")
    ((tag, content),) = data.items()
    if type(content) is str:
        return _FROM_TEXT[tag](content)
    if type(content) is not list:
        raise TypeError("no content")
    return _FROM_ITEMS[tag]([_decode(item, depth + 1) for item in content])


def _hashable(keys: list[Any]) -> list[Any]:
    if len(keys) > _MAX_EQUAL_HASHES and max(Counter(map(hash, keys)).values()) > _MAX_EQUAL_HASHES:
        raise ValueError("colliding keys")
    return keys


def _dict(pairs: list[Any]) -> dict[Any, Any]:
    _hashable([key for key, _ in pairs])
    return dict(pairs)


def _fraction(parts: list[Any]) -> Any:
    from fractions import Fraction

    numerator, denominator = parts
    if max(int.bit_length(numerator), int.bit_length(denominator)) > _MAX_FRACTION_BITS:
        return Opaque("Fraction")
    return Fraction(numerator, denominator)


def _range(parts: list[Any]) -> Any:
    if any(int.bit_length(part) > 64 for part in parts) or range(*parts)[_MAX_RANGE_LENGTH:]:
        return Opaque("range")
    return range(*parts)


def _decimal(text: str) -> Any:
    from decimal import Decimal

    number = Decimal(text)
    if number.is_snan() or max(len(text), abs(number.adjusted())) > _MAX_DECIMAL_DIGITS:
        return Opaque("Decimal")
    return number


_FROM_TEXT: dict[str, Callable[[str], Any]] = {
    "int": lambda text: int(text, 16),
    "float": float,
    "bytes": bytes.fromhex,
    "decimal": _decimal,
    "object": lambda name: Opaque(name[:100]),
}
_FROM_ITEMS: dict[str, Callable[[list[Any]], Any]] = {
    "tuple": tuple,
    "dict": _dict,
    "set": lambda items: set(_hashable(items)),
    "frozenset": lambda items: frozenset(_hashable(items)),
    "deque": deque,
    "complex": lambda parts: complex(*parts),
    "range": _range,
    "fraction": _fraction,
}
