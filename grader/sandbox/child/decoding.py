"""This module rebuilds values from tagged JSON data, which may be forged."""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from importlib import import_module
from typing import Any

from . import arrays
from .encoding import DATETIME, FACTORIES, MAX_CELLS, MAX_DEPTH
from .standins import Named, Opaque, StandIn, View, Yielded

__all__ = ["Malformed", "Opaque", "decode", "packages_needed", "rebuild"]

# Past these, building or comparing a value would take time out of proportion to its size.
_MAX_EQUAL_HASHES = 200
_MAX_FRACTION_BITS = 200_000
_MAX_DECIMAL_DIGITS = 50_000

Readers = Mapping[str, Callable[[Any], Any]]


class Malformed(Exception):
    """This exception says that the data is not something that the encoder writes."""


def decode(data: Any) -> Any:
    """Decode a value for the grading process, with stand-ins for arrays and tables."""
    return _read(data, _FROM_TEXT, _STAND_INS)


def rebuild(data: Any, tags: Readers | None = None) -> Any:
    """Decode a value in its real types. This may load pandas, so only a sandbox calls it.

    `tags` are the caller's own. Each is given its content: text, or a list of rebuilt values.
    """
    if tags:
        return _read(data, {**_FROM_TEXT, **tags}, {**_REAL, **tags})
    return _read(data, _FROM_TEXT, _REAL)


def packages_needed(data: Any) -> list[str]:
    """List what `rebuild` will import. `data` may also be JSON text, which is quicker."""
    if not isinstance(data, str):
        data = import_module("json").dumps(data)
    # Inside a string, the quotes would have backslashes before them.
    found = {tag for tag in arrays.REAL if f'{{"{tag}":' in data}
    return ["numpy", "pandas"] if found - {"array", "scalar"} else ["numpy"] if found else []


def _read(data: Any, from_text: Readers, from_items: Readers) -> Any:
    try:
        return _value(data, from_text, from_items, 0)
    except (MemoryError, ImportError):
        raise
    except Exception as error:
        raise Malformed(type(error).__name__) from None


def _value(data: Any, from_text: Readers, from_items: Readers, depth: int) -> Any:
    kind = type(data)
    if data is None or kind is int or kind is str or kind is bool:
        return data
    if depth > 2 * MAX_DEPTH + 4:
        raise ValueError("too deep")
    if kind is list:
        return [_value(item, from_text, from_items, depth + 1) for item in data]
    if kind is not dict:
        raise TypeError("untagged")
    ((tag, content),) = data.items()
    if type(content) is str:
        value = from_text[tag](content)
    elif type(content) is list:
        value = from_items[tag](
            [_value(item, from_text, from_items, depth + 1) for item in content]
        )
    else:
        raise TypeError("no content")
    if issubclass(type(value), StandIn):
        value.data = data
    return value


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
        return Opaque("Fraction", f"Fraction({numerator:#x}, {denominator:#x})")
    return Fraction(numerator, denominator)


def _range(parts: list[Any]) -> Any:
    if any(int.bit_length(part) > 64 for part in parts) or range(*parts)[MAX_CELLS:]:
        return Opaque("range", f"range({', '.join(map(hex, parts))})")
    return range(*parts)


def _decimal(text: str) -> Any:
    from decimal import Decimal

    number = Decimal(text)
    if number.is_snan() or max(len(text), abs(number.adjusted())) > _MAX_DECIMAL_DIGITS:
        return Opaque("Decimal", f"Decimal({text!r})")
    return number


def _defaultdict(parts: list[Any]) -> Any:
    """Rebuild a defaultdict. Its factory is one of `FACTORIES`, or comes from a caller's tag.

    Nothing else that the sender can write is callable.
    """
    factory = FACTORIES[parts[0]] if type(parts[0]) is str else parts[0]
    return defaultdict(factory, _dict(parts[1:]))


def _named(parts: list[Any]) -> Named:
    name, *fields = str.split(parts[0])
    value = Named(parts[1:])
    if len(fields) != len(parts) - 1:
        raise ValueError("fields do not fit")
    value.type_name, value._fields = name, tuple(fields)
    return value


def _object(parts: list[Any]) -> Opaque:
    name, text, *fields = parts
    named = {str.__str__(field): value for field, value in fields}
    return Opaque(str.__str__(name), None if text is None else str.__str__(text), named)


@lru_cache(256)
def _namedtuple_class(names: str) -> Any:
    name, *fields = names.split()
    return namedtuple(name, fields, rename=True)


def _moment(name: str, text: str) -> Any:
    return getattr(import_module(DATETIME), name).fromisoformat(text)


def _spread(readers: Mapping[str, Callable[..., Any]]) -> Readers:
    return {
        tag: partial(lambda reader, parts: reader(*parts), reader)
        for tag, reader in readers.items()
    }


_FROM_TEXT: Readers = {
    "int": lambda text: int(text, 16),
    "float": float,
    "bytes": bytes.fromhex,
    "bytearray": bytearray.fromhex,
    "decimal": _decimal,
    "path": lambda text: import_module("pathlib").Path(text),
    "object": Opaque,
    **{name: partial(_moment, name) for name in ("datetime", "date", "time")},
}
_FROM_ITEMS: Readers = {
    "tuple": tuple,
    "dict": _dict,
    "Counter": lambda pairs: Counter(_dict(pairs)),
    "OrderedDict": lambda pairs: OrderedDict(_dict(pairs)),
    "defaultdict": _defaultdict,
    "set": lambda items: set(_hashable(items)),
    "frozenset": lambda items: frozenset(_hashable(items)),
    "deque": deque,
    "complex": lambda parts: complex(*parts),
    "range": _range,
    "fraction": _fraction,
    "timedelta": lambda parts: import_module(DATETIME).timedelta(*parts),
    "object": _object,
}
_STAND_INS: Readers = {
    **_FROM_ITEMS,
    **_spread(arrays.STAND_INS),
    **{name: partial(View, name) for name in ("dict_keys", "dict_values", "dict_items")},
    "namedtuple": _named,
    "iterator": lambda parts: Yielded(str.__str__(parts[0]), parts[1:]),
}
_REAL: Readers = {
    **_FROM_ITEMS,
    **_spread(arrays.REAL),
    "dict_keys": lambda keys: dict.fromkeys(_hashable(keys)).keys(),
    "dict_values": lambda values: dict(enumerate(values)).values(),
    "dict_items": lambda pairs: _dict(pairs).items(),
    "namedtuple": lambda parts: _namedtuple_class(parts[0])(*parts[1:]),
}
