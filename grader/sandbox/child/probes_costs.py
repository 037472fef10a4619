"""This module counts the items that built-ins go through, which take no step of student code.

`analysis/built_in_work.py` rewrites a program so that its calls, searches and copies pass through
a `Meter`. Each is given its `site`, a number that stands for its place in the program.
"""

from __future__ import annotations

import math
import operator
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import BuiltinFunctionType, MethodDescriptorType, MethodWrapperType
from typing import Any

METER_NAME = "__meter__"

_SEQUENCES = (list, tuple, deque)
_TEXTS = (str, bytes, bytearray)
_CONTAINERS = (*_SEQUENCES, *_TEXTS, dict, set, frozenset)
_DICT_VALUES = type({0: 0}.values())
_NATIVE = (BuiltinFunctionType, MethodDescriptorType, MethodWrapperType)
_LIBRARIES = frozenset(
    {"builtins", "collections", "copy", "heapq", "itertools", "statistics", "numpy", "pandas"}
)
# A library's function is taken to go through all that it is given, unless it is one of these.
_CHEAP = frozenset(
    {"len", "type", "id", "bool", "isinstance", "callable", "iter", "next", "reversed", "range"}
    | {"super", "locals", "globals", "vars", "dir", "eval", "exec", "print", "write", "memoryview"}
    | {"getattr", "setattr", "hasattr", "getitem", "setitem", "__getitem__", "__setitem__"}
    | {"append", "appendleft", "popleft", "popitem", "add", "discard", "get", "setdefault"}
    | {"keys", "values", "items", "startswith", "endswith", "isdisjoint", "repeat", "__len__"}
    | {"heappush", "heappop", "heappushpop", "heapreplace", "searchsorted", "shape", "size", "item"}
    | {"bisect_left", "bisect_right", "match", "__init__", "__new__", "__setattr__"}
)
_TAKE_ITEMS_AS_NEEDED = ("any", "all", "map", "filter", "zip", "enumerate")
_READ_ALL_OF_THEIR_OBJECT = ("copy", "reverse", "remove", "most_common", "__contains__")


class Meter:
    """A `Meter` counts, by site, the items that built-ins go through during one call.

    Items that were `examined` are counted exactly: a loop written by hand would take a step for
    each. The others are `estimated`, as for a copy or a sort.
    """

    def __init__(self) -> None:
        self.examined: Counter[int] = Counter()
        self.estimated: Counter[int] = Counter()

    def clear(self) -> None:
        self.examined.clear()
        self.estimated.clear()

    def summary(self) -> list[int]:
        """Return the items examined, the items estimated, and the site with most, or -1."""
        both = self.examined + self.estimated
        busiest = max(both, key=both.__getitem__, default=-1)
        return [sum(self.examined.values()), sum(self.estimated.values()), busiest]

    def copied(self, site: int, value: Any) -> Any:
        """Count a slice, or what `*` unpacks. A slice of an array is only a view."""
        if isinstance(value, _CONTAINERS):
            self.estimated[site] += _size(value)
        return value

    def combined(self, site: int, value: Any) -> Any:
        """Count the result of an operator. Python can usually extend a string where it lies."""
        if not isinstance(value, (int, float, *_TEXTS)):
            self.estimated[site] += _size(value)
        return value

    def container(self, site: int, value: Any) -> Any:
        """Return what to use on the right of `in`, or to delete an item from."""
        is_scanned = isinstance(value, (*_SEQUENCES, *_TEXTS, _DICT_VALUES)) or _is_array(value)
        return _MeteredContainer(self, site, value) if is_scanned else value

    def function(self, site: int, function: Any) -> Any:
        """Return what to call in place of `function`. The student's own is returned as it is."""
        is_native = isinstance(function, _NATIVE)
        if not (is_native or _package(function) in _LIBRARIES):
            return function
        if getattr(function, "__name__", "") in _CHEAP:
            return function
        return partial(self._call, site, function)

    def _call(self, site: int, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """Call a library's function, and count the items that it went through."""
        name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
        is_lazy = name in _TAKE_ITEMS_AS_NEEDED or _package(function) == "itertools"
        # A built-in may be handed another to call, as in `max(xs, key=xs.count)`.
        given = [self._handed_on(site, value, is_lazy) for value in arguments]
        keywords = {key: self._handed_on(site, value, False) for key, value in keywords.items()}
        call = partial(function, *given, **keywords)
        if isinstance(owner, _CONTAINERS) or _is_array(owner):
            return self._call_method(site, call, name, owner, arguments)
        if is_lazy or (name in ("min", "max") and len(arguments) > 1):
            return call()
        size = max(map(_size, arguments), default=0)
        result = call()
        if name in ("sum", "min", "max"):
            self.examined[site] += size
        elif name == "sorted":
            self.estimated[site] += _sorting(len(result))
        elif not any(result is value for value in arguments):
            self.estimated[site] += max(size, _size(result))
        return result

    def _call_method(
        self, site: int, call: Callable[[], Any], name: str, owner: Any, arguments: tuple[Any, ...]
    ) -> Any:
        """Call a method of a built-in container, and count the items that it went through."""
        size, is_ordered = _size(owner), isinstance(owner, (*_SEQUENCES, *_TEXTS))
        if name in ("index", "find") and is_ordered:
            start, found = _offset(arguments[1:2], size, 0), -1
            try:
                found = call()
                return found
            finally:
                self._count_search(site, (found + 1 if found >= 0 else size) - start, arguments[2:])
        result = call()
        if name == "count" and is_ordered:
            self._count_search(site, size, arguments[1:])
        elif name in ("pop", "insert"):
            if isinstance(owner, list):
                self.estimated[site] += size - _offset(arguments[:1], size, size)
        elif name == "sort":
            self.estimated[site] += _sorting(size)
        elif name in _READ_ALL_OF_THEIR_OBJECT or _is_array(owner):
            is_by_hash = name in ("remove", "__contains__") and not is_ordered
            self.estimated[site] += 0 if is_by_hash else size
        elif name == "intersection":
            self.estimated[site] += min([size, *map(_size, arguments)])
        else:
            self.estimated[site] += max(map(_size, (result, *arguments)))
        return result

    def _count_search(self, site: int, items: int, bounds: tuple[Any, ...]) -> None:
        """Count a search. One that was given `bounds` may have stopped sooner."""
        (self.estimated if bounds else self.examined)[site] += max(items, 0)

    def _handed_on(self, site: int, value: Any, is_lazy: bool) -> Any:
        if isinstance(value, _NATIVE):
            return self.function(site, value)
        return self._counting(site, value) if is_lazy and _size(value) else value

    def _counting(self, site: int, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self.examined[site] += 1
            yield item


class _MeteredContainer:
    """This class stands for a list or the like while `in` searches it or an item is deleted."""

    def __init__(self, meter: Meter, site: int, items: Any) -> None:
        self._meter, self._site, self._items = meter, site, items

    def __contains__(self, item: Any) -> bool:
        items = self._items
        is_found = item in items
        if type(items) in (*_SEQUENCES, *_TEXTS):
            self._meter.examined[self._site] += items.index(item) + 1 if is_found else len(items)
        elif not isinstance(items, _CONTAINERS):  # A subclass may have a search of its own.
            self._meter.estimated[self._site] += _size(items)
        return is_found

    def __delitem__(self, index: Any) -> None:
        if isinstance(self._items, list):
            size, start = len(self._items), index.start if isinstance(index, slice) else index
            self._meter.estimated[self._site] += size - _offset((start,), size, 0)
        del self._items[index]


def _package(value: Any) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]


def _is_array(value: Any) -> bool:
    return _package(type(value)) in ("numpy", "pandas") and hasattr(value, "size")


def _size(value: Any) -> int:
    """Return how many items a built-in container, array or iterator has, and 0 for all else."""
    if _is_array(value):
        return value.size if isinstance(value.size, int) else 0
    if isinstance(value, _CONTAINERS) or _package(type(value)) == "builtins":
        try:
            return operator.length_hint(value)
        except (OverflowError, TypeError):
            return 0
    return 0


def _offset(index: tuple[Any, ...], size: int, default: int) -> int:
    """Return the place that an optional index means, which may count from the end."""
    if not index or not isinstance(index[0], int):
        return default
    return min(size, index[0]) if index[0] >= 0 else max(0, size + index[0])


def _sorting(items: int) -> int:
    return round(items * math.log2(items)) if items else 0
