"""This module keeps the two processes' copies of a container alike, as they take turns."""

# ruff: noqa: B905 (Python 3.9 has no `strict`)
from __future__ import annotations

import sys
from collections import Counter, OrderedDict, defaultdict, deque
from operator import is_
from typing import Any

# A subclass comes before its base.
CONTAINERS = (list, OrderedDict, Counter, defaultdict, dict, set, deque, bytearray)


def is_array(value: Any) -> bool:
    return "numpy" in sys.modules and issubclass(type(value), sys.modules["numpy"].ndarray)


def is_table(value: Any) -> bool:
    """Return whether this is an array, a Series or a DataFrame, and no subclass of one."""
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if numpy and type(value) is numpy.ndarray:
        return bool(value.dtype.kind != "V")
    # By identity, since the mirror of such a class is equal to it.
    return pandas is not None and (type(value) is pandas.Series or type(value) is pandas.DataFrame)


def twin_of(value: Any) -> Twin:
    return TableTwin(value) if is_table(value) else Twin(value)


class Twin:
    """A `Twin` remembers what a container held when it last crossed to or from the other process.

    It calls no method that a subclass defines.
    """

    def __init__(self, value: Any) -> None:
        self.value = value
        self.fillings = 0
        self._base: Any = next((base for base in CONTAINERS if issubclass(type(value), base)), None)
        self.held: Any = self._now()

    def _now(self) -> Any:
        if issubclass(self._base, dict):
            return [*self._base.keys(self.value), *self._base.values(self.value)]
        return list(self._base.__iter__(self.value))

    def has_changed(self) -> bool:
        """Return whether the container has changed since it crossed, and remember its items."""
        now = self._now()
        if len(now) == len(self.held) and all(map(is_, now, self.held)):
            return False
        self.held = now
        return True

    def fill(self, items: Any) -> None:
        base, value = self._base, self.value
        if type(items) is not list:
            raise TypeError("no items")
        base.clear(value)
        if issubclass(base, dict):
            for key, item in zip(items, items[len(items) // 2 :]):
                base.__setitem__(value, key, item)
        else:
            (set.update if base is set else base.extend)(value, items)
        self.held = self._now()


class TableTwin(Twin):
    """A `TableTwin` is the twin of an array, a Series or a DataFrame."""

    def _now(self) -> Any:
        return self.value.copy()

    def has_changed(self) -> bool:
        value, held = self.value, self.held
        if hasattr(value, "equals"):
            same = value.equals(held) and value.index.names == held.index.names
        else:
            same = value.shape == held.shape and value.tobytes() == held.tobytes()
        if not same:
            self.held = self._now()
        return not same

    def fill(self, items: Any) -> None:
        if type(items) is not type(self.value):
            raise TypeError("another kind of table")
        if hasattr(items, "equals"):
            self.value._update_inplace(items)
        elif self.value.flags.writeable:
            if self.value.shape != items.shape:
                self.value.resize(items.shape, refcheck=self.value.size != items.size)
            self.value[...] = items
        self.held = self._now()
