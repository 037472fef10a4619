"""This module finds where two decoded values first differ, if they do."""

import cmath
import math
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Number
from typing import Any
from zlib import crc32

from grader.common.text import count
from grader.sandbox.child.standins import (
    FIRST_ITEMS,
    Array,
    Named,
    Opaque,
    Scalar,
    Table,
    View,
    Yielded,
)
from grader.values.show import show
from grader.values.text import is_float_in_full, number_value, split_at_numbers

# Two floats that agree to nine significant digits differ by less than this share of their size.
NINE_DIGITS = 5e-9
# A 32-bit float has seven digits, and a calculation loses one or two.
FIVE_DIGITS = 5e-5
_FAMILIES = (list, tuple, deque, dict, set, frozenset, Array, Table, View)


@dataclass(frozen=True)
class Mismatch:
    """A `Mismatch` holds the innermost parts of two values that differ, and their `place`.

    `words` describe the difference, unless the two parts speak for themselves.
    """

    expected: Any
    returned: Any
    words: str = ""
    place: str = ""

    def inside(self, place: str) -> "Mismatch":
        return replace(self, place=place + self.place)

    def __str__(self) -> str:
        words = self.words or f"has {show(self.returned)}, not {show(self.expected)}{self._gap()}"
        return f"at {self.place} it {words}" if self.place else f"it {words}"

    def _gap(self) -> str:
        if {type(self.expected), type(self.returned)} <= {int, float}:
            with suppress(OverflowError):
                gap = self.returned - self.expected
                if gap and math.isfinite(gap):
                    return f" ({abs(gap):.3g} too {'high' if gap > 0 else 'low'})"
        return ""


@dataclass(frozen=True)
class Equality:
    """An `Equality` compares values as a person would judge "the same".

    That is `==`, except that floats need agree only to a `precision`, NaN equals NaN, an array
    equals its list, and an object goes by what its class shows of it. `tolerance` and `types` are
    the rubric's. With `in_text`, the numbers inside strings are compared as numbers.
    `is_rounding` says whether two floats that differ both stand for zero.
    """

    tolerance: float | None = None
    types: bool = False
    precision: float = NINE_DIGITS
    in_text: bool = False
    is_rounding: Callable[[complex, complex], bool] = lambda expected, returned: False

    def difference(self, expected: Any, returned: Any) -> Mismatch | None:
        """Return where two values first differ, or None if they count as the same."""
        if not self.types and expected == returned:
            return None
        if isinstance(expected, Opaque) or (type(expected) is Named and type(returned) is Opaque):
            return self._compare_objects(expected, returned)
        if isinstance(expected, Yielded):
            return self._compare_iterators(expected, returned)
        if self.in_text and type(expected) is str is type(returned):
            return None if self._same_text(expected, returned) else Mismatch(expected, returned)
        expected, returned = self._in_like_form(expected, returned)
        if self.types and type_name(expected) != type_name(returned):
            return Mismatch(expected, returned)
        if isinstance(expected, Number) and isinstance(returned, Number):
            return None if self._are_close(expected, returned) else Mismatch(expected, returned)
        family = _family(expected)
        if family is None or family is not _family(returned):
            return None if expected == returned else Mismatch(expected, returned)
        if family is Table:
            return self._compare_tables(expected, returned)
        if family is Array:
            return self._compare_arrays(expected, returned)
        if family is dict:
            return self._compare_dicts(expected, returned)
        if family in (list, tuple, deque):
            return self._compare_sequences(expected, returned)
        return None if self.same_items(expected, returned) else Mismatch(expected, returned)

    def same_items(self, expected: Any, returned: Any) -> bool:
        """Return whether two collections of one type hold the same items as often, in any order."""
        expected, returned = self._in_like_form(expected, returned)
        if isinstance(expected, Yielded) and isinstance(returned, Yielded):
            return self._pair_off(expected.items, returned.items)
        family = _family(expected)
        if family in (None, dict) or family is not _family(returned):
            return False
        if (self.types or family in (Table, View)) and type_name(expected) != type_name(returned):
            return False
        if family in (Table, Array) and expected.shape != returned.shape:
            return False
        if family is Table:
            return self._same_rows(expected, returned)
        return self._pair_off(_items(expected), _items(returned))

    def _in_like_form(self, expected: Any, returned: Any) -> tuple[Any, Any]:
        """Unwrap NumPy's scalars, and turn an array into a list if it is set against one."""
        expected, returned = _unwrapped(expected), _unwrapped(returned)
        if self.types:
            return expected, returned
        if isinstance(expected, Array) and type(returned) is list:
            return expected.tolist(), returned
        if type(expected) is list and isinstance(returned, Array) and returned.type_name != "Index":
            return expected, returned.tolist()
        return expected, returned

    def _are_close(self, expected: Any, returned: Any) -> bool:
        if expected == returned or (expected != expected and returned != returned):
            return True
        inexact = float | complex | Decimal
        if self.tolerance is None and not isinstance(expected, float | complex):
            return False
        if not (isinstance(expected, inexact) or isinstance(returned, inexact)):
            return False
        try:
            wanted, given = complex(expected), complex(returned)
            if cmath.isinf(wanted):  # Perhaps a Decimal that is too large for a float.
                wanted, given = 1, complex(returned / expected)
        except (ArithmeticError, TypeError):
            return False
        if self.tolerance is None:
            return cmath.isclose(wanted, given, rel_tol=self.precision) or self.is_rounding(
                wanted, given
            )
        return cmath.isclose(wanted, given, rel_tol=self.tolerance, abs_tol=self.tolerance)

    def _same_text(self, expected: str, returned: str) -> bool:
        """Return whether two texts differ only in numbers that are near enough."""
        wanted, given = split_at_numbers(expected), split_at_numbers(returned)
        if wanted[::2] != given[::2]:
            return False
        return all(map(self._same_numeral, wanted[1::2], given[1::2]))

    def _same_numeral(self, expected: str, returned: str) -> bool:
        if expected == returned:
            return True
        is_loose = self.tolerance is not None or any(map(is_float_in_full, (expected, returned)))
        wanted, given = number_value(expected), number_value(returned)
        # Two ways of writing one integer, such as 007 and 7, are different text.
        return is_loose and float in (type(wanted), type(given)) and self._are_close(wanted, given)

    def _compare_objects(self, expected: Any, returned: Any) -> Mismatch | None:
        """Compare an object by its class's name, and then by its fields or else its repr."""
        name, fields = expected.type_name, _fields_of(expected)
        if not isinstance(returned, Opaque | Named | Yielded):
            return Mismatch(expected, returned)
        # Python's own names, such as `function` and `map`, tell only how the reference is written.
        is_asked_for = name[:1].isupper()
        if is_asked_for and name != returned.type_name:
            return Mismatch(expected, returned)
        if not fields:
            text = expected.text
            same = text is None or self._same_text(text, _repr_of(returned))
            return None if same else Mismatch(expected, returned)
        given = _fields_of(returned)
        for field, value in fields.items():
            if field not in given:
                return Mismatch(expected, returned, f"has no attribute `{field}`")
            if mismatch := self.difference(value, given[field]):
                return mismatch.inside(f".{field}")
        return None

    def _compare_iterators(self, expected: Yielded, returned: Any) -> Mismatch | None:
        if isinstance(returned, Yielded):
            return self._compare_sequences(expected.items, returned.items)
        if type(returned) in (list, tuple, range) and not self.types:
            return self._compare_sequences(expected.items, returned[:FIRST_ITEMS])
        return Mismatch(expected, returned)

    def _first_mismatch(
        self, expected: Iterable[Any], returned: Iterable[Any]
    ) -> tuple[int, Mismatch] | None:
        """Return the index of the first pair of items that differ, and how they do."""
        # Most cells are floats, which need none of the general path.
        near, bound = math.isclose, self.tolerance or 0.0
        share = self.precision if self.tolerance is None else bound
        for number, (wanted, given) in enumerate(zip(expected, returned, strict=False)):
            if type(wanted) is float is type(given) and near(
                wanted, given, rel_tol=share, abs_tol=bound
            ):
                continue
            if found := self.difference(wanted, given):
                return number, found
        return None

    def _compare_sequences(
        self, expected: Sequence[Any], returned: Sequence[Any]
    ) -> Mismatch | None:
        if len(expected) != len(returned):
            words = f"has length {len(returned):,}, not {len(expected):,}"
            return Mismatch(expected, returned, words)
        first = self._first_mismatch(expected, returned)
        return first[1].inside(f"[{first[0]}]") if first else None

    def _compare_dicts(self, expected: dict[Any, Any], returned: dict[Any, Any]) -> Mismatch | None:
        keys = list(expected), list(returned)
        alike = expected.keys() == returned.keys()
        if (self.types or not alike) and not self._pair_off(*keys):
            return Mismatch(expected, returned, _describe_labels("key", *keys))
        if self.types and type(expected) is OrderedDict and self._first_mismatch(*keys):
            return Mismatch(expected, returned, "has its keys in another order")
        if not alike:  # Objects and nearly equal floats cannot be looked up.
            same = self._pair_off(list(expected.items()), list(returned.items()))
            return None if same else Mismatch(expected, returned)
        first = self._first_mismatch(expected.values(), map(returned.get, expected))
        return first[1].inside(f"[{show(keys[0][first[0]])}]") if first else None

    def _compare_arrays(self, expected: Array, returned: Array) -> Mismatch | None:
        if expected.shape != returned.shape:
            words = f"has shape {returned.shape}, not {expected.shape}"
            return Mismatch(expected, returned, words)
        first = self._first_mismatch(expected.cells, returned.cells)
        if first is None:
            return None
        shape = expected.shape
        place = [
            first[0] // math.prod(shape[axis + 1 :]) % shape[axis] for axis in range(len(shape))
        ]
        return first[1].inside(str(place))

    def _compare_tables(self, expected: Table, returned: Table) -> Mismatch | None:
        if expected.type_name != returned.type_name:
            return Mismatch(expected, returned)
        rows, columns = expected.index.cells, expected.columns.cells
        framed = expected.type_name == "DataFrame"
        if framed and self._compare_sequences(columns, returned.columns.cells):
            words = _describe_labels("column", columns, returned.columns.cells)
            return Mismatch(expected, returned, words)
        if self._compare_sequences(rows, returned.index.cells):
            return Mismatch(expected, returned, _describe_labels("row", rows, returned.index.cells))
        for label, wanted, given in zip(columns, expected.arrays, returned.arrays, strict=True):
            if (self.types or wanted != given) and (
                first := self._first_mismatch(_cells(wanted), _cells(given))
            ):
                column = f", {show(label)}" if framed else ""
                return first[1].inside(f".loc[{show(rows[first[0]])}{column}]")
        return None

    def _same_rows(self, expected: Table, returned: Table) -> bool:
        """Return whether two tables hold the same rows, with rows and columns in any order.

        Rows that are only numbered go by their cells alone.
        """
        labels = list(expected.columns.cells), list(returned.columns.cells)
        if expected.type_name == "DataFrame" and not self._pair_off(*labels):
            return False
        numbered = expected.index.dtype == "range"

        def rows(table: Table) -> list[Any]:
            pairs = zip(table.columns.cells, table.arrays, strict=True)
            arrays = [array for _, array in sorted(pairs, key=lambda pair: _weight(pair[0]))]
            return list(
                zip(*map(_cells, arrays if numbered else [table.index, *arrays]), strict=True)
            )

        return self._pair_off(rows(expected), rows(returned))

    def _pair_off(self, wanted: list[Any], spare: list[Any]) -> bool:
        """Return whether each wanted item has an equal partner of its own among `spare`."""
        if len(wanted) != len(spare):
            return False
        with suppress(TypeError):
            if not self.types and Counter(wanted) == Counter(spare):
                return True
        # Sorted by weight, each item meets its partner first, or nearly.
        spare = sorted(spare, key=_weight, reverse=True)
        for item in sorted(
            wanted, key=lambda value: (isinstance(value, Opaque) and not value.text, _weight(value))
        ):
            places = range(len(spare) - 1, -1, -1)
            place = next((at for at in places if not self.difference(item, spare[at])), None)
            if place is None:
                return False
            del spare[place]
        return True


def type_name(value: Any) -> str:
    """Return the name of the class that `value` had in the process that sent it."""
    return str(getattr(value, "type_name", type(value).__name__))


def _family(value: Any) -> type | None:
    """Return the kind of container that a value is, or None if it is not one."""
    return next((family for family in _FAMILIES if isinstance(value, family)), None)


def _unwrapped(value: Any) -> Any:
    if isinstance(value, Scalar):
        return value.value
    return _unwrapped(value.cells[0]) if isinstance(value, Array) and not value.shape else value


def _repr_of(value: Any) -> str:
    return (value.text or "") if isinstance(value, Opaque) else show(value, width=None)


def _fields_of(value: Any) -> dict[str, Any]:
    if isinstance(value, Named):
        return dict(zip(value._fields, value, strict=True))
    return value.fields if isinstance(value, Opaque) else {}


def _items(value: Any) -> list[Any]:
    if isinstance(value, Array):
        return list(value.tolist())
    return list(value.items if isinstance(value, View) else value)


def _cells(column: Array) -> Sequence[Any]:
    """Return a column's cells with None as NaN, since both stand for a missing value."""
    if column.dtype != "O":
        return column.cells
    return [math.nan if cell is None else cell for cell in column.cells]


def _describe_labels(noun: str, expected: Sequence[Any], returned: Sequence[Any]) -> str:
    """Say how two lists of keys, rows or columns differ."""
    sizes = f"has {count(len(returned), noun)}, not {len(expected):,}"
    if len(returned) > 2 * len(expected) + 1000:
        return sizes
    wanted, given = ({_weight(label): label for label in labels} for labels in (expected, returned))
    said = [sizes] if len(expected) != len(returned) else []
    for verb, some, others in (("lacks", wanted, given), ("should not have", given, wanted)):
        if odd := [label for weight, label in some.items() if weight not in others]:
            said.append(f"{verb} the {noun} {show(odd[0])}")
    return "; it ".join(said) or f"has its {noun}s in another order"


def _weight(value: Any) -> float:
    """Return a number to sort by, which is close for close values, and otherwise seldom is."""
    if type(value) is float:
        return math.asinh(value) if math.isfinite(value) else 0.0
    if type(value) is str:
        return crc32(value.encode(errors="replace")) / 1000
    value = _unwrapped(value)
    if isinstance(value, Number):
        try:
            number = complex(value)  # type: ignore[call-overload]
        except OverflowError:
            return float(hash(value))
        weight = math.asinh(number.real) + math.e * math.asinh(number.imag)
        return weight if math.isfinite(weight) else 0.0
    if isinstance(value, dict):
        return math.fsum(
            (2 + math.sin(_weight(key))) * _weight(value[key]) + _weight(key) for key in value
        )
    if isinstance(value, set | frozenset | View):
        return math.fsum(map(_weight, _items(value)))
    if isinstance(value, Table):
        return _weight(value.arrays)
    if isinstance(value, Array) and value.dtype == "range":
        return 0.0
    if _family(value):
        return math.fsum(
            (2 + math.sin(n * n)) * _weight(item) for n, item in enumerate(_items(value))
        )
    if fields := _fields_of(value):
        return _weight(tuple(fields.values()))
    return _weight(str(value.text if isinstance(value, Opaque) else value))
