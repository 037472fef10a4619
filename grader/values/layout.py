"""This module tells whether two tables hold the same data, and are only laid out differently."""

from collections.abc import Iterator, Sequence
from typing import Any

from grader.sandbox.child.standins import Array, Table, plain
from grader.values.equality import Equality


def differ_only_in_layout(expected: Any, returned: Any, equality: Equality) -> bool:
    """Return whether two tables are equal but for their rows' numbers or their columns' order.

    The rows may be in another order too, if the expected ones were left in that of their numbers.
    A DataFrame may stand for a Series.
    """
    if not (isinstance(expected, Table) and isinstance(returned, Table)):
        return False
    if expected.type_name == "Series" != returned.type_name and len(returned.arrays) in (1, 2):
        # `as_index=False` leaves the labels in a column.
        *_, labels, cells = returned.index, *returned.arrays
        returned = Table("Series", labels, expected.columns, [cells])
    if expected.shape != returned.shape:
        return False
    wanted, given = _with_sorted_columns(expected), _with_sorted_columns(returned)
    return any(equality.difference(wanted, table) is None for table in _layouts(given, wanted))


def _layouts(given: Table, wanted: Table) -> Iterator[Table]:
    """Yield a table as it is, with the wanted one's row numbers, and in the order of its own."""
    yield given
    own, others = list(plain(given.index)), list(plain(wanted.index))
    if any(type(number) is not int for number in (*own, *others)):
        return
    if list(range(len(own))) in (own, others):
        yield Table(given.type_name, wanted.index, given.columns, given.arrays)
    if others == sorted(own):
        rows = sorted(range(len(own)), key=own.__getitem__)
        arrays = [_in_order(array, rows) for array in given.arrays]
        yield Table(given.type_name, wanted.index, given.columns, arrays)


def _with_sorted_columns(table: Table) -> Table:
    order = sorted(range(len(table.arrays)), key=lambda at: repr(table.columns.cells[at]))
    arrays = [table.arrays[at] for at in order]
    return Table(table.type_name, table.index, _in_order(table.columns, order), arrays)


def _in_order(array: Array, order: Sequence[int]) -> Array:
    return Array(array.type_name, array.dtype, array.shape, [array.cells[at] for at in order])
