"""This module walks through the parts of a decoded value."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from grader.sandbox.child.standins import Array, Opaque, Scalar, Table, View, Yielded
from grader.values.text import numbers_of

_PLAIN = frozenset({int, float, str, bool, type(None)})


def every_part(value: Any, into_arrays: bool = True) -> Iterator[Any]:
    """Yield a value and all that it holds, however deep."""
    waiting = [value]
    while waiting:
        yield (part := waiting.pop())
        if type(part) not in _PLAIN and (into_arrays or not isinstance(part, Array | Table)):
            waiting += reversed(list(_direct_parts(part)))


def floats_in(value: Any, in_text: bool = False) -> Iterator[float]:
    """Yield a value's finite floats. With `in_text`, those written in its strings count too."""
    for part in every_part(value):
        if type(part) is float and math.isfinite(part):
            yield part
        elif type(part) is complex and math.isfinite(abs(part)):
            yield from (part.real, part.imag)
        elif in_text and type(part) is str:
            yield from filter(math.isfinite, map(float, numbers_of(part)))


def first_object(value: Any, unseen: bool = False) -> Opaque | None:
    """Return the first part that is not data. With `unseen`, it must show nothing of itself."""
    objects = (part for part in every_part(value, False) if isinstance(part, Opaque))
    return next((part for part in objects if not (unseen and (part.text or part.fields))), None)


def _direct_parts(value: Any) -> Iterable[Any]:
    if isinstance(value, list | tuple | set | frozenset | deque):
        return value
    if isinstance(value, dict):
        return (part for pair in value.items() for part in pair)
    if isinstance(value, Opaque):
        return value.fields.values()
    if isinstance(value, View | Yielded):
        return value.items
    if isinstance(value, Array):
        return value.cells if value.dtype[0] in "fcOF" else ()
    if isinstance(value, Table):
        return [value.index, *value.arrays]
    return [value.value] if isinstance(value, Scalar) else ()
