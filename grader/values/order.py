"""This module accepts another order of the items whose order the reference does not keep."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from grader.sandbox.child.standins import Array, Opaque, Table, Yielded
from grader.values.equality import Equality, type_name

# From the coarsest way to divide a text into items to the finest.
_SPLITTERS: tuple[Callable[[str], list[str]], ...] = (
    str.splitlines,
    re.compile(r"-?[\w.]*\w|\W").findall,
    list,
)


def is_reordering(equality: Equality, expected: Any, others: Sequence[Any], returned: Any) -> bool:
    """Return whether `returned` differs from `expected` only where that can change its order.

    `others` are the reference's own answers in other orders. They show which stretches of which
    sequences are free, at any depth.
    """
    if equality.difference(expected, returned) is None:
        return True
    others = [other for other in others if equality.difference(expected, other)]
    if not others:
        return False
    if isinstance(expected, Table):
        return all(equality.same_items(expected, table) for table in (*others, returned))
    if isinstance(expected, dict):
        return isinstance(returned, dict) and _same_values(equality, expected, others, returned)
    kinds = {type_name(expected), type_name(returned)}
    if len(kinds) > 1 and (equality.types or kinds != {"list", "ndarray"}):
        return False
    return any(
        _same_stretches(equality, wanted, moved, given)
        for wanted, given, *moved in _as_items([expected, returned, *others])
    )


def _same_values(
    equality: Equality, expected: dict[Any, Any], others: list[Any], returned: dict[Any, Any]
) -> bool:
    others = [other for other in others if isinstance(other, dict)]
    return expected.keys() == returned.keys() and all(
        is_reordering(equality, value, [other.get(key) for other in others], returned[key])
        for key, value in expected.items()
    )


def _as_items(values: list[Any]) -> Iterator[list[list[Any]]]:
    """Yield each way to see all the values as sequences of the same length."""
    if all(type(value) is str for value in values):
        ways = [[split(text) for text in values] for split in _SPLITTERS]
        ways = [way for way in ways if len(way[0]) > 1]
    else:
        ways = [list(map(_items_of, values))]
    return (way for way in ways if way[0] and len(set(map(len, way))) == 1)


def _items_of(value: Any) -> list[Any]:
    if isinstance(value, list | tuple | deque):
        return list(value)
    if isinstance(value, Array) and value.shape:
        return list(value.tolist())
    if isinstance(value, Opaque):
        return [value.fields or value.text]
    return value.items if isinstance(value, Yielded) else []


def _same_stretches(
    equality: Equality, expected: list[Any], others: list[list[Any]], returned: list[Any]
) -> bool:
    """Compare the shortest stretches within which the reference keeps the same items."""
    keys = list(map(_unordered, expected))
    keys_of_others = [list(map(_unordered, other)) for other in others]
    start = 0
    for end in _ends_of_stretches(keys, keys_of_others):
        twins = defaultdict(list)
        for other, its_keys in zip(others, keys_of_others, strict=True):
            for place in range(start, end):
                twins[its_keys[place]].append(other[place])
        spare = defaultdict(list)
        for item in returned[start:end]:
            spare[_unordered(item) if end - start > 1 else keys[start]].append(item)
        for item, key in zip(expected[start:end], keys[start:end], strict=True):
            # A twin that is one of the items, as an anagram is, shows no freedom inside the item.
            moved = [twin for twin in twins[key] if twin not in expected[start:end]]
            fits = (
                place
                for place, candidate in enumerate(spare[key])
                if is_reordering(equality, item, moved, candidate)
            )
            if (found := next(fits, None)) is None:
                return False
            del spare[key][found]
        start = end
    return start == len(expected)


def _ends_of_stretches(keys: list[Hashable], others: list[list[Hashable]]) -> Iterator[int]:
    """Yield each length at which every order has had the same items."""
    owed: Counter[tuple[int, Hashable]] = Counter()
    for place, key in enumerate(keys):
        for number, other in enumerate(others):
            for entry, change in (((number, key), 1), ((number, other[place]), -1)):
                owed[entry] += change
                if not owed[entry]:
                    del owed[entry]
        if not owed:
            yield place + 1


def _unordered(value: Any) -> Hashable:
    """Return a key that is the same for values which differ only in order, at any depth."""
    if type(value) is str:
        return "".join(sorted(value))
    if type(value) is float:
        return float(f"{value:.7g}") if value == value else "nan"
    if isinstance(value, dict):
        value = list(value.items())
    parts = list(value) if isinstance(value, set | frozenset) else _items_of(value)
    if parts or not isinstance(value, Hashable):
        return frozenset(Counter(map(_unordered, parts)).items())
    return value
