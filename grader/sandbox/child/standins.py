"""This module has what the grading process holds in place of objects, arrays and tables.

They need neither NumPy nor pandas, and can be encoded again without loss.
"""

# ruff: noqa: B905 (Python 3.9 has no `strict`)
from __future__ import annotations

import array
import math
import struct
from binascii import crc32
from collections import deque
from collections.abc import Sequence
from functools import cached_property
from typing import Any

# How many of an iterator's items are compared.
FIRST_ITEMS = 100
_LONGEST_TEXT = 10_000
_MOST_EMPTY_ROWS = 1000
_NOT_A_TIME = -(2**63)
_NANOSECONDS = {"W": 7 * 86400 * 10**9, "D": 86400 * 10**9, "h": 3600 * 10**9, "m": 60 * 10**9}
_NANOSECONDS.update(s=10**9, ms=10**6, us=1000, ns=1)


class StandIn:
    """A stand-in takes the place of a value whose class cannot be rebuilt here.

    `data` is what it was decoded from, and `type_name` the class that it stands for.
    """

    data: Any = None
    type_name = ""


class Opaque(StandIn):
    """An `Opaque` stands for an object that is not data.

    `text` is its repr, if its class defines a lasting one. `fields` are those of a dataclass, and
    any attributes that were asked for.
    """

    def __init__(
        self, type_name: str, text: str | None = None, fields: dict[str, Any] | None = None
    ) -> None:
        self.fields = fields or {}
        if text is not None and len(text) > _LONGEST_TEXT:
            checksum = crc32(text.encode("utf-8", "replace"))
            text = f"{text[: _LONGEST_TEXT - 30]}… (checksum {checksum:08x})"
        self.type_name, self.text = type_name[:100], text
        self.data = {"object": self.type_name if text is None else [self.type_name, text]}

    def __repr__(self) -> str:
        return f"<{self.type_name} object>" if self.text is None else self.text


class Scalar(StandIn):
    """A `Scalar` stands for one NumPy or pandas value, and equals the plain `value`."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return bool(self.value == other)

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return repr(self.value)


class View(StandIn):
    """A `View` stands for a dictionary's keys, values or items, which cannot be copied."""

    def __init__(self, type_name: str, items: list[Any]) -> None:
        self.type_name, self.items = type_name, items

    def __repr__(self) -> str:
        return f"{self.type_name}({self.items!r})"


class Yielded(StandIn):
    """A `Yielded` stands for an iterator, and holds its first items."""

    def __init__(self, type_name: str, items: list[Any]) -> None:
        self.type_name, self.items = type_name[:100], items

    def __repr__(self) -> str:
        return f"<{self.type_name} of {self.items!r}>"


class Named(tuple[Any, ...]):
    """A `Named` stands for a namedtuple, without the cost of making its class."""

    type_name: str
    _fields: Sequence[str]


class Shaped(StandIn):
    """A `Shaped` stands for an array or a table.

    `==` holds only for exact copies. Any looser comparison is the judge's work.
    """

    shape: tuple[int, ...]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shaped) and self.data is not None and self.data == other.data

    def __repr__(self) -> str:
        return f"<{self.type_name} of shape {self.shape}>"


class Array(Shaped):
    """An `Array` stands for an ndarray, an Index or a table's column.

    Its `cells` run row by row, and a missing one is NaN.
    """

    def __init__(self, type_name: str, dtype: str, shape: Sequence[int], content: Any) -> None:
        """Make an array whose `content` is its cells, their bytes, or another Array."""
        self.dtype, self.shape, self.type_name = dtype, tuple(shape), type_name
        self._content = content

    @cached_property
    def cells(self) -> Sequence[Any]:
        content: Sequence[Any] | Array = self._content
        if isinstance(content, Array):
            return content.cells
        if not isinstance(content, bytes):
            return content
        return _unpack(self.dtype, content, math.prod(self.shape)) if content else []

    def tolist(self) -> Any:
        rows = list(self.cells)
        if not rows and math.prod(filter(None, self.shape)) > _MOST_EMPTY_ROWS:
            return rows
        for axis in range(len(self.shape) - 1, 0, -1):
            width = self.shape[axis]
            rows = [rows[n * width : (n + 1) * width] for n in range(math.prod(self.shape[:axis]))]
        return rows if self.shape else rows[0]


class Table(Shaped):
    """A `Table` stands for a DataFrame, or for a Series as one column.

    `arrays` has an `Array` for each of `columns`.
    """

    def __init__(self, type_name: str, index: Array, columns: Array, arrays: list[Array]) -> None:
        self.type_name, self.index, self.columns, self.arrays = type_name, index, columns, arrays
        self.shape = index.shape if type_name == "Series" else index.shape + columns.shape


def plain(value: Any) -> Any:
    """Copy a value into built-in types: arrays as lists, a Counter as a dict, and so on.

    A table is a dict of `index`, `columns` and `data`, as from pandas' `to_dict("split")`.
    """
    if isinstance(value, Scalar):
        return value.value
    if isinstance(value, Array):
        if value.dtype == "range":
            return value.cells
        return plain(value.tolist()) if value.dtype == "O" else value.tolist()
    if isinstance(value, Table):
        columns = plain(value.arrays)
        data = columns[0] if value.type_name == "Series" else list(map(list, zip(*columns)))
        return {"index": plain(value.index), "columns": plain(value.columns), "data": data}
    if isinstance(value, Yielded):
        return plain(value.items)
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    for base in (list, tuple, set, frozenset, deque):
        if isinstance(value, base):
            return base(map(plain, value))
    return bytes(value) if isinstance(value, bytearray) else value


def _unpack(dtype: str, raw: bytes, size: int) -> Sequence[Any]:
    kind, width = dtype[0], len(raw) // size
    if kind == "b":
        return list(map(bool, raw))
    if kind == "c":
        parts = _unpack("f", raw, 2 * size)
        return list(map(complex, parts[::2], parts[1::2]))
    if kind == "f" and width == 2:
        return struct.unpack(f"<{size}e", raw)
    code = {"f": "..fd", "u": "BHIQ"}.get(kind, "bhiq")[width.bit_length() - 1]
    numbers = array.array(code, raw)
    return _times(kind, dtype[3:-1], numbers) if kind in "Mm" else numbers


def _times(kind: str, unit: str, counts: Sequence[int]) -> list[Any]:
    """Turn counts of any unit into datetimes or timedeltas, or text where Python has none."""
    from datetime import datetime, timedelta

    start: Any = datetime(1970, 1, 1) if kind == "M" else timedelta()

    def time(count: int) -> Any:
        try:
            if kind == "M" and unit in ("Y", "M"):
                years, months = divmod(count * 12 if unit == "Y" else count, 12)
                return datetime(1970 + years, 1 + months, 1)
            micro, rest = divmod(count * _NANOSECONDS[unit], 1000)
            whole = start + timedelta(microseconds=micro)
        except (KeyError, OverflowError, ValueError):
            return f"{count} [{unit}]"
        return f"{whole} and {rest} ns" if rest else whole

    return [math.nan if count == _NOT_A_TIME else time(count) for count in counts]
