"""This module turns any value into tagged JSON data, from which `decoding` rebuilds it.

None, booleans, strings, lists and small integers stand for themselves. Everything else is an
object with one key, its tag. Only content travels, so no method of a student's class has a say
in a comparison.
"""

# ruff: noqa: B905 (Python 3.9 has no `strict`)
from __future__ import annotations

import json
import math
import sys
from binascii import b2a_base64
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .standins import Named, Opaque, StandIn, Yielded

MAX_DEPTH = 100
MAX_CELLS = 5_000_000
FACTORIES: dict[str, Any] = {
    kind.__name__: kind for kind in (int, float, str, bool, list, tuple, set, dict, deque, Counter)
}
# The dtypes that pandas can make from their name and a list of cells.
LISTED_DTYPES = r"U?Int\d\d?|Float\d\d|boolean|str|string|period\[[\w-]{1,12}\]"
ZONES = r"(?!dateutil)[\w+-]{1,30}(/[\w+-]{1,30}){0,2}|UTC[+-]\d\d:\d\d"
# Where the true classes are, when a test has put its own in `datetime` to stop the clock.
DATETIME = "_datetime"
to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_PLAIN_INTEGERS = 2**63
_READABLE_CELLS = 16
_DEEPEST_FIELDS = 60
_VIEWS = ("dict_keys", "dict_values", "dict_items", "odict_keys", "odict_values", "odict_items")

# The causes of `TooLarge` that have words of their own in feedback.
TOO_DEEP = f"holds itself or is nested more than {MAX_DEPTH} deep"
TOO_MANY_CELLS = f"has more than {MAX_CELLS:,} cells in one array or table"


class TooLarge(Exception):
    """This exception says that a value holds itself, is nested too deeply, or is too big."""


class NotCarried(Exception):
    """This exception names a value that a strict encoder could not send as it is."""


class Encoder:
    """An `Encoder` turns values into tagged data, and notes the NumPy types that it meets.

    It spends `room` (roughly, bytes) as it goes, and raises `TooLarge` when that runs out.

    `strict` refuses what cannot be rebuilt as it was. `other` gives the tagged data for an
    object that is not data, in place of its name and repr. With neither, the value is an answer
    to compare, and NumPy's numbers travel as Python's, which are a tenth of the size. An answer's
    objects also bring a dataclass's fields, and the attributes that `fields` lists for their class.
    """

    def __init__(
        self,
        room: int = sys.maxsize,
        *,
        strict: bool = False,
        other: Callable[[Any], Any] | None = None,
        fields: Mapping[str, list[str]] | None = None,
    ) -> None:
        self.room = room
        self.fields = fields or {}
        self._open_objects: set[int] = set()
        self.numpy_types: set[str] = set()
        self._strict, self._other = strict, other

    def encode(self, value: Any, depth: int = 0) -> Any:
        if depth > MAX_DEPTH:
            raise TooLarge(TOO_DEEP)
        self._spend(1)
        kind = type(value)
        if value is None or kind is bool:
            return value
        if kind is int:
            self._spend(value.bit_length() // 4)
            # Hexadecimal is linear in time, and has no limit on its digits.
            return value if abs(value) < _PLAIN_INTEGERS else {"int": hex(value)}
        if kind is str:
            self._spend(len(value))
            return value
        if kind is float:
            return {"float": repr(value)}
        if kind is list:
            return self._items(value, depth)
        if kind is tuple:
            return {"tuple": self._items(value, depth)}
        if issubclass(kind, Mapping):
            return self._mapping(value, depth)
        if kind is set or kind is frozenset:
            return {kind.__name__: sorted(self._items(value, depth), key=repr)}
        if _is_a(kind, "numpy", "generic", "ndarray"):
            return self._numpy(value, depth)
        if issubclass(kind, tuple) and isinstance(getattr(value, "_fields", None), tuple):
            return self._namedtuple(value, depth)
        for base, content in _CONTENT.items():
            if issubclass(kind, base):
                self._refuse_if_strict(value)
                return self.encode(content(value), depth)
        if _is_a(kind, "numbers", "Integral"):
            self._refuse_if_strict(value)
            return self.encode(int(value), depth + 1)
        return self._pandas(value, depth) or self._rarer(value, depth) or self._object(value, depth)

    def _mapping(self, value: Any, depth: int) -> Any:
        kind = type(value)
        trusted = kind is OrderedDict or not issubclass(kind, dict)
        items = [
            self._items(pair, depth) for pair in (value.items() if trusted else dict.items(value))
        ]
        if kind in (dict, Counter, OrderedDict):
            return {kind.__name__: items}
        if kind is defaultdict:
            factory = value.default_factory
            if factory is None or any(factory is known for known in FACTORIES.values()):
                return {"defaultdict": [factory and factory.__name__, *items]}
            if self._other not in (None, _described) and not self._strict:
                return {"defaultdict": [self._object(factory), *items]}
        self._refuse_if_strict(value, " with a factory of its own" if kind is defaultdict else "")
        return {"dict": items}

    def _namedtuple(self, value: Any, depth: int) -> Any:
        kind, items = type(value), self._items(tuple.__iter__(value), depth)
        name = value.type_name if kind is Named else kind.__name__
        names = " ".join(map(str, (name, *value._fields)))
        added = {attribute for attribute in vars(kind) if not attribute.startswith("_")} - set(
            names.split()
        )
        if added or kind.__bases__ != (tuple,):
            self._refuse_if_strict(value, " with methods of its own")
        fits = len(names.split()) == len(items) + 1
        return {"namedtuple": [names, *items]} if fits else {"tuple": items}

    def _rarer(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if str(kind.__module__).startswith("pandas") and kind.__name__ in ("NAType", "NaTType"):
            return {"missing": [kind.__name__[:-4]]}
        if kind is range:
            return {"range": self._items((value.start, value.stop, value.step), depth)}
        if issubclass(kind, deque):
            if kind is not deque or value.maxlen is not None:
                self._refuse_if_strict(value, " with a `maxlen`" if kind is deque else "")
            return {"deque": self._items(value, depth)}
        if kind.__module__ == "builtins" and kind.__name__ in _VIEWS:
            return {kind.__name__.lstrip("o"): self._items(value, depth)}
        tagged = self._standard(value, depth)
        if tagged is not None and not str(kind.__module__).startswith(_STANDARD_MODULES):
            self._refuse_if_strict(value)
        return tagged

    def _standard(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if issubclass(kind, (bytes, bytearray)):
            self._spend(2 * len(value))
            return {"bytes" if issubclass(kind, bytes) else "bytearray": bytes(value).hex()}
        if issubclass(kind, complex):
            return {"complex": self._items((value.real, value.imag), depth)}
        if _is_a(kind, "decimal", "Decimal"):
            return {"decimal": self.encode(str(value), depth)}
        if _is_a(kind, "numbers", "Rational"):
            return {"fraction": self._items((value.numerator, value.denominator), depth)}
        if _is_a(kind, "pathlib", "PurePath"):
            return {"path": self.encode(value.as_posix(), depth)}
        if _is_a(kind, DATETIME, "timedelta"):
            return {"timedelta": [value.days, value.seconds, value.microseconds]}
        for name in ("datetime", "date", "time"):
            if _is_a(kind, DATETIME, name):
                if type(getattr(value, "tzinfo", None)).__name__ not in ("NoneType", "timezone"):
                    self._refuse_if_strict(value, " in a named time zone")
                return {name: getattr(sys.modules[DATETIME], name).isoformat(value)}
        return None

    def _object(self, value: Any, depth: int = 0) -> Any:
        if isinstance(value, Yielded):
            return {"iterator": [value.type_name, *self._items(value.items, depth)]}
        if isinstance(value, StandIn) and not isinstance(value, Opaque):
            return value.data
        self._refuse_if_strict(value)
        data = (self._other or _described)(value)
        self._spend(len(str(data)))
        fields = [] if self._other else self._fields_of(value, depth)
        if not fields:
            return data
        name, text = data["object"] if type(data["object"]) is list else (data["object"], None)
        return {"object": [name, text, *fields]}

    def _fields_of(self, value: Any, depth: int) -> list[Any]:
        """Encode an object's fields as pairs, unless it lies inside itself or very deep."""
        if id(value) in self._open_objects or depth > _DEEPEST_FIELDS:
            return []
        names = self.fields.get(type(value).__name__) or _dataclass_fields(type(value))
        self._open_objects.add(id(value))
        try:
            present = (name for name in names if hasattr(value, name))
            return [[name, self.encode(getattr(value, name), depth + 2)] for name in present]
        finally:
            self._open_objects.discard(id(value))

    def _numpy(self, value: Any, depth: int) -> Any:
        numpy = sys.modules["numpy"]
        self.numpy_types.add(str(value.dtype))
        kind, scalar = value.dtype.kind, isinstance(value, numpy.generic)
        usual = kind in "biufcMmOUS" and value.dtype.char not in "gG"
        if not usual or not (scalar or type(value) is numpy.ndarray):
            self._refuse_if_strict(value, f" of {value.dtype}")
        elif not scalar:
            return self._array(value, depth)
        elif self._strict or self._other or kind in "Mm":
            return {"scalar": [self._array(numpy.asarray(value), depth)]}
        self._limit_cells(value.shape)
        content = value.tolist()
        return self.encode(float(content) if type(content) is type(value) else content, depth + 1)

    def _array(self, value: Any, depth: int) -> Any:
        self._limit_cells(value.shape)
        kind, dtype = value.dtype.kind, value.dtype.str[1:]
        if kind in "OUS" or (kind in "biuf" and value.size <= _READABLE_CELLS):
            return {"array": [dtype, list(value.shape), self._items(value.ravel().tolist(), depth)]}
        stored = dtype
        if kind in "iu":
            # Integers take the fewest bytes that hold them all.
            bits = max(int(value.max()), ~int(value.min())).bit_length() + (kind == "i")
            stored = f"{kind}{next(width for width in (1, 2, 4, 8) if bits <= 8 * width)}"
        value = value.astype(f"<{stored}", copy=False)
        self._spend(value.nbytes * 4 // 3)
        text = b2a_base64(value.tobytes(), newline=False).decode()
        return {"array": [dtype, list(value.shape), text]}

    def _pandas(self, value: Any, depth: int) -> Any:
        kind, pandas = type(value), sys.modules.get("pandas")
        if pandas is None or not _is_a(kind, "pandas", *_PANDAS_TYPES):
            extension = _is_a(kind, "pandas.api.extensions", "ExtensionArray")
            return self._column(value, depth) if extension else None
        if not str(kind.__module__).startswith("pandas"):
            self._refuse_if_strict(value)
        self._limit_cells(getattr(value, "shape", ()))
        if isinstance(value, pandas.DataFrame):
            labels = self._items((value.index, value.columns), depth)
            return {
                "frame": [*labels, [self._column(column, depth) for _, column in value.items()]]
            }
        if isinstance(value, pandas.Series):
            labels = self._items((value.name, value.index), depth)
            return {"series": [*labels, self._column(value, depth)]}
        if isinstance(value, pandas.Index):
            levels = [self._column(value.get_level_values(n), depth) for n in range(value.nlevels)]
            names = self._items(value.names, depth)
            return {"index": [names, levels, self._index_extras(value, depth)]}
        return {"cell": [self._column(pandas.Series([value]), depth)]}

    def _index_extras(self, index: Any, depth: int) -> Any:
        """Encode what an index has besides its labels: its frequency, or that they are tuples."""
        pandas = sys.modules["pandas"]
        if type(getattr(index, "freq", None)) is pandas.DateOffset:
            return self._items((index.freq.n, tuple(index.freq.kwds.items())), depth)
        if isinstance(index, pandas.MultiIndex) and index.nlevels == 1:
            return True
        return getattr(index, "freqstr", None)

    def _column(self, value: Any, depth: int) -> Any:
        """Encode the cells of a Series, of a level of an Index, or of one of pandas' own arrays."""
        import re

        pandas, dtype = sys.modules["pandas"], value.dtype
        self._limit_cells(value.shape)
        if isinstance(value, pandas.RangeIndex):
            return self.encode(range(value.start, value.stop, value.step), depth)
        cells = getattr(value, "array", value)
        if isinstance(dtype, pandas.CategoricalDtype):
            parts = (cells.categories, cells.codes, bool(cells.ordered))
            return {"categorical": self._items(parts, depth)}
        if isinstance(dtype, pandas.IntervalDtype):
            return {"intervals": self._items((cells.left, cells.right, cells.closed), depth)}
        if isinstance(dtype, pandas.DatetimeTZDtype):
            zone = str(dtype.tz)
            if not re.fullmatch(ZONES, zone):
                self._refuse_if_strict(value, f" in the time zone {zone}")
                zone = "UTC"
            return {"zoned": self._items((cells.tz_convert(None).to_numpy(), zone), depth)}
        if re.fullmatch(LISTED_DTYPES, str(dtype)):
            listed = cells.astype(str) if isinstance(dtype, pandas.PeriodDtype) else cells
            pairs = zip(listed.tolist(), cells.isna().tolist())
            items = self._items((None if absent else cell for cell, absent in pairs), depth)
            return {"column": [str(dtype), items]}
        if not _is_a(type(dtype), "numpy", "dtype"):
            self._refuse_if_strict(value, f" of {dtype}")
        return self.encode(cells.to_numpy(), depth + 1)

    def _items(self, items: Iterable[Any], depth: int) -> list[Any]:
        return [self.encode(item, depth + 1) for item in items]

    def _refuse_if_strict(self, value: Any, detail: str = "") -> None:
        """Refuse a value that will not arrive as it is, if this encoder is strict."""
        if self._strict:
            raise NotCarried(f"a `{type(value).__name__}` object{detail}")

    def _limit_cells(self, shape: Iterable[int]) -> None:
        if math.prod(filter(None, shape)) > MAX_CELLS:
            raise TooLarge(TOO_MANY_CELLS)

    def _spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise TooLarge("is too large")


_STANDARD_MODULES = ("builtins", "decimal", "fractions", "pathlib", "datetime")
_PANDAS_TYPES = ("DataFrame", "Series", "Index", "Timestamp", "Timedelta", "Period", "Interval")
# What a subclass holds, whatever its own methods say.
_CONTENT: dict[type, Callable[[Any], Any]] = {
    int: int.__int__,
    str: str.__str__,
    float: float.__float__,
    list: list.copy,
    tuple: lambda value: tuple(tuple.__iter__(value)),
    set: set,
    frozenset: frozenset,
}


def _described(value: Any) -> Any:
    """Describe an object by its class, and by its repr if that is the same in every run."""
    if isinstance(value, Opaque):
        return value.data
    try:
        text = str.__str__(repr(value))
    except (Exception, SystemExit):
        return Opaque(type(value).__name__).data
    passing = " at 0x" in text or f"{id(value):x}" in text.lower() or str(id(value)) in text
    return Opaque(type(value).__name__, None if passing else text).data


def _dataclass_fields(kind: type) -> list[str]:
    """Name a dataclass's public fields, unless it was given a repr, which then speaks for it."""
    if not hasattr(kind, "__dataclass_fields__"):
        return []
    # The repr that `dataclass` writes is wrapped, to guard against recursion.
    method: object = kind.__repr__
    if method is not object.__repr__ and not hasattr(method, "__wrapped__"):
        return []
    fields = sys.modules["dataclasses"].fields(kind)
    return [field.name for field in fields if field.repr and not field.name.startswith("_")]


def _is_a(kind: type, module: str, *names: str) -> bool:
    """Return whether `kind` is one of a module's classes, without importing that module."""
    bases = (getattr(sys.modules.get(module), name, None) for name in names)
    return module in sys.modules and any(
        isinstance(base, type) and issubclass(kind, base) for base in bases
    )


def encode(value: Any) -> Any:
    """Encode a value, keeping every type that can be kept."""
    return Encoder(other=_described).encode(value)
