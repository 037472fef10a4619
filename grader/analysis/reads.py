"""What a value was made from, in terms of the state that an earlier pass left behind."""

import ast
from typing import NamedTuple

# How a value took part: copied as it was, calculated with, or only tested.
MOVED, COMBINED, TESTED = range(3)
ANY = "*"


class Read(NamedTuple):
    """A use of the variable `place`; with a `key`, of one of its elements."""

    place: str
    key: str | None = None
    use: int = MOVED


Value = frozenset[Read]
NOTHING: Value = frozenset()


def element(value: Value, key: str = ANY) -> Value:
    return frozenset([Read(place, ((old or "") + key)[-300:], use) for place, old, use in value])


def used(value: Value, use: int) -> Value:
    return frozenset([Read(place, key, max(old, use)) for place, key, old in value])


def combined(left: Value, right: Value) -> Value:
    """A number that is combined with itself, as in `bits | bits << k`, serves as a table."""
    both = {read.place for read in left if read.use != TESTED}
    both &= {read.place for read in right if read.use != TESTED}
    return frozenset(
        [
            Read(place, key or (ANY if place in both else None), max(use, COMBINED))
            for place, key, use in left | right
        ]
    )


def chosen(value: Value) -> Value:
    """`max(best, x)` only keeps a record, while `max(x, best + x)` extends an earlier answer."""
    return frozenset(
        [
            Read(place, key or ANY, max(use, COMBINED)) if key or use else Read(place)
            for place, key, use in value
        ]
    )


def key_of(index: ast.expr) -> str:
    """Equal for equal expressions."""
    if isinstance(index, ast.Name):
        return f"[{index.id}]"
    if isinstance(index, ast.Tuple):
        return "".join(map(key_of, index.elts))
    if isinstance(index, ast.BinOp):
        return f"({key_of(index.left)}{type(index.op).__name__}{key_of(index.right)})"
    if isinstance(index, ast.Constant):
        return f"[{hash(index.value)}]"
    return ast.dump(index) if isinstance(index, (ast.Subscript, ast.Call, ast.UnaryOp)) else ANY
