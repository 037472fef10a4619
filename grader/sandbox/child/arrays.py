"""This module reads arrays and tables from tagged data, which may be forged.

Each tag has two readers: one checks its parts and gives a stand-in, and one gives the real thing.
"""

# ruff: noqa: B905 (Python 3.9 has no `strict`)
from __future__ import annotations

import math
from binascii import a2b_base64
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

from .encoding import LISTED_DTYPES, MAX_CELLS, ZONES
from .standins import Array, Scalar, Table

_DTYPES = r"b1|[iu][1248]|f[248]|c8|c16|O|[US]\d{1,7}|[Mm]8(\[\d{0,4}[a-zA-Z]{1,2}\])?"
_MOST_AXES = 32
_MOST_TEXT_CHARACTERS = 50 * MAX_CELLS
_SIDES = {"left": "[)", "right": "(]", "both": "[]", "neither": "()"}


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("not an array or table")


def _matching(pattern: str, text: str) -> str:
    import re

    _require(re.fullmatch(pattern, text, re.ASCII))
    return text


def _content(dtype: str, shape: list[int], cells: Any) -> Any:
    """Return an array's cells, or their bytes, once they are known to fit its dtype and shape."""
    kind = _matching(_DTYPES, dtype)[0]
    _require(type(shape) is list and len(shape) <= _MOST_AXES)
    _require(all(type(length) is int and 0 <= length <= MAX_CELLS for length in shape))
    _require(math.prod(filter(None, shape)) <= MAX_CELLS)
    size, width = math.prod(shape), int(dtype[1:].partition("[")[0] or 0)
    if type(cells) is list:
        wanted = {"b": bool, "i": int, "u": int, "f": float, "U": str, "S": bytes}.get(kind)
        _require(len(cells) == size and size * width <= _MOST_TEXT_CHARACTERS)
        _require(kind == "O" or all(type(cell) is wanted for cell in cells))
        return cells
    raw = a2b_base64(cells)
    widths = (
        [narrower for narrower in (1, 2, 4, 8) if narrower <= width] if kind in "iu" else [width]
    )
    _require(kind not in "OUS" and len(raw) in [size * narrower for narrower in widths])
    return raw


def _one_axis(column: Array, length: int | None = None, ranged: bool = False) -> Array:
    """Check that `column` has one axis and the right length, and return it.

    A range of any length costs nothing to send, so one is accepted only with `ranged`.
    """
    _require(type(column) is Array and len(column.shape) == 1)
    _require(length in (None, column.shape[0]) and (ranged or column.dtype != "range"))
    return column


def _pandas_array(dtype: str, cells: Sequence[Any]) -> Array:
    return Array("pandas array", dtype, [len(cells)], cells)


def _scalar(array: Array) -> Scalar:
    (cell,) = array.cells
    _require(array.dtype not in ("O", "category"))
    return Scalar(cell)


def _listed(dtype: str, cells: list[Any]) -> Array:
    _matching(LISTED_DTYPES, dtype)
    _require(set(map(type, cells)) <= {bool, int, float, str, type(None)})
    return _pandas_array(dtype, [math.nan if cell is None else cell for cell in cells])


def _categorical(categories: Array, codes: Array, ordered: bool) -> Array:
    known = _one_axis(categories, ranged=True).cells
    longest = 0 if type(known) is range else max(map(len, map(repr, known)), default=0)
    _require(longest * codes.shape[0] <= _MOST_TEXT_CHARACTERS)
    return _pandas_array(
        "category", [math.nan if code < 0 else known[code] for code in _one_axis(codes).cells]
    )


def _intervals(left: Array, right: Array, closed: str) -> Array:
    sides = _SIDES[closed]
    ends = zip(_one_axis(left).cells, _one_axis(right, left.shape[0]).cells)
    _require(all(side.dtype[0] in "iufMm" and side.dtype != "interval" for side in (left, right)))

    def end(bound: Any) -> Any:
        return int(bound) if type(bound) is float and bound.is_integer() else bound

    cells = [a if a != a else f"{sides[0]}{end(a)}, {end(b)}{sides[1]}" for a, b in ends]
    return _pandas_array("interval", cells)


def _zoned(times: Array, zone: str) -> Array:
    from datetime import datetime, timezone

    _require(_one_axis(times).dtype[0] == "M")
    cells = [t.replace(tzinfo=timezone.utc) if type(t) is datetime else t for t in times.cells]
    return _pandas_array(f"{times.dtype} in {_matching(ZONES, zone)}", cells)


def _index(names: list[Any], levels: list[Any], extras: Any) -> Array:
    _require(len(names) == len(levels) <= _MOST_AXES)
    if len(levels) == 1 and type(levels[0]) is range:
        return Array("Index", "range", [len(levels[0])], levels[0])
    first = _one_axis(levels[0])
    if len(levels) == 1:
        return Array("Index", first.dtype, first.shape, first)
    labels = zip(*(_one_axis(level, first.shape[0]).cells for level in levels))
    return Array("Index", "O", first.shape, list(labels))


def _table(type_name: str, index: Array, columns: Array, arrays: list[Any]) -> Table:
    (rows,) = _one_axis(index, ranged=True).shape
    _one_axis(columns, len(arrays), ranged=True)
    _require(rows * len(arrays) <= MAX_CELLS)
    return Table(type_name, index, columns, [_one_axis(array, rows) for array in arrays])


STAND_INS: dict[str, Callable[..., Any]] = {
    "array": lambda dtype, shape, cells: Array(
        "ndarray", dtype, shape, _content(dtype, shape, cells)
    ),
    "scalar": _scalar,
    "cell": _scalar,
    "missing": lambda name: Scalar({"NA": math.nan, "NaT": math.nan}[name]),
    "column": _listed,
    "categorical": _categorical,
    "intervals": _intervals,
    "zoned": _zoned,
    "index": _index,
    "series": lambda name, index, cells: _table(
        "Series", index, _pandas_array("O", [name]), [cells]
    ),
    "frame": lambda index, columns, arrays: _table("DataFrame", index, columns, arrays),
}


def _pandas() -> Any:
    return import_module("pandas")


def _real_array(dtype: str, shape: list[int], cells: Any) -> Any:
    numpy, content, size = import_module("numpy"), _content(dtype, shape, cells), math.prod(shape)
    if dtype == "O":
        flat = numpy.empty(size, object)
        for number, cell in enumerate(content):
            flat[number] = cell
    elif type(content) is list or not size:
        flat = numpy.array(list(content), dtype)
    else:
        stored = f"{dtype[0]}{len(content) // size}" if dtype[0] in "iu" else dtype
        flat = numpy.frombuffer(content, f"<{stored}").astype(dtype)
    return flat.reshape(shape)


def _real_level(cells: Any, name: Any = None) -> Any:
    dtype = getattr(cells, "dtype", None)
    return _pandas().Index(cells, dtype=dtype, name=name, tupleize_cols=False)


def _real_index(names: list[Any], levels: list[Any], extras: Any) -> Any:
    """Build a pandas index, with the frequency or nesting that `Encoder._index_extras` sent."""
    if len(levels) > 1 or extras is True:
        return _pandas().MultiIndex.from_arrays(list(map(_real_level, levels)), names=names)
    index = _real_level(levels[0], names[0])
    if extras and index.dtype.kind in "Mm":
        with suppress(ValueError):
            if type(extras) is list:
                step = _pandas().DateOffset(extras[0], **dict(extras[1]))
                return type(index)(index, freq=step)
            return type(index)(index, freq=_matching(r"[\w-]{1,20}", extras))
    return index


def _real_series(name: Any, index: Any, cells: Any) -> Any:
    return _pandas().Series(cells, index=index, name=name, dtype=cells.dtype)


def _real_frame(index: Any, columns: Any, arrays: list[Any]) -> Any:
    numbered = {number: _real_series(None, None, cells) for number, cells in enumerate(arrays)}
    frame = _pandas().DataFrame(numbered, index=range(len(index)))
    frame.index, frame.columns = index, columns
    return frame


def _real_zoned(times: Any, zone: str) -> Any:
    return _pandas().DatetimeIndex(times, tz="UTC").tz_convert(_matching(ZONES, zone)).array


def _real_listed(dtype: str, cells: list[Any]) -> Any:
    return _pandas().array(cells, dtype=_matching(LISTED_DTYPES, dtype))


REAL: dict[str, Callable[..., Any]] = {
    "array": _real_array,
    "scalar": lambda array: array[()],
    "cell": lambda column: _pandas().array(column)[0],
    "missing": lambda name: {"NA": _pandas().NA, "NaT": _pandas().NaT}[name],
    "column": _real_listed,
    "categorical": lambda categories, codes, ordered: _pandas().Categorical.from_codes(
        codes, categories, ordered
    ),
    "intervals": lambda *parts: _pandas().arrays.IntervalArray.from_arrays(*parts),
    "zoned": _real_zoned,
    "index": _real_index,
    "series": _real_series,
    "frame": _real_frame,
}
