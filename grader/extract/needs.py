"""This module finds the statements that a definition plainly uses.

It may miss some set-up, which the reading of the whole file has.
"""

import ast
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from grader.extract.bindings import (
    BUILTINS,
    Definition,
    Function,
    Import,
    Loop,
    always_binds,
    arity,
    is_data,
    is_immutable,
)
from grader.extract.cells import TooComplexError
from grader.extract.listing import Listing
from grader.extract.statements import Statement

MAX_STEPS = 200_000
SETTINGS = frozenset({"setrecursionlimit", "set_int_max_str_digits", "stack_size"})
_LIMIT = re.compile(r"setrecursionlimit\( *(\d[\d_]{0,12})(?: *\*\* *(\d))? *\)")
_MAX_MOMENTS = 3


class Cut(NamedTuple):
    """A `Cut` says at what point in a file the cases take their values.

    Each kind of value is taken as it stands above the statement with that index.
    """

    constants: int
    helpers: int
    changes: int


def _end_of_question(listing: Listing, graded: Iterable[Statement]) -> Cut:
    """Return the cut at the first heading below the graded definitions."""
    section = max((statement.section for statement in graded), default=0)
    end = next(
        (statement.index for statement in listing.statements if statement.section > section), None
    )
    return Cut(*[len(listing.statements) if end is None else end] * 3)


class Slice:
    """A `Slice` works out which statements of one listing the `graded` definitions need.

    `needed` maps each statement to whether it is guarded, and `broken` are needed and cannot run.
    `values` has the binding of each name that a case may look up; None is a builtin's, or none.
    `spare` are names that a case may or may not look up, such as a module's constants.
    """

    def __init__(
        self,
        listing: Listing,
        graded: dict[str, Statement],
        cut: Cut | None = None,
        unresolved: Iterable[str] = (),
        spare: Iterable[str] = (),
    ) -> None:
        self.listing, self.graded = listing, graded
        self.cut = cut or _end_of_question(listing, graded.values())
        self.needed: dict[Statement, bool] = {}
        self.broken: list[Statement] = []
        self.values: dict[str, Statement | None] = {}
        self.unresolved = set(unresolved)
        self._steps_left = MAX_STEPS + 20 * len(listing.statements)
        self._above: dict[Statement, list[Statement]] = defaultdict(list)
        self._moments: dict[Statement, set[int | None]] = defaultdict(set)
        self._waiting: list[tuple[Statement, int | None]] = []
        self._spans: list[tuple[str, int, int]] = []
        self._followed: dict[tuple[str, int], int] = {}
        self._usable = cache(self._find_usable)
        self._changes = cache(self._find_changes)
        for name, statement in graded.items():
            self._need(name, statement, None, None, guarded=False)
        for name in spare:
            last = listing.bindings(name)[-1]
            if not (_calls(last, self._callers) or isinstance(last.node, Loop)):
                self._need(name, last, None, None, guarded=True)
        for statement in _surroundings(listing):
            self._include(statement, statement.index, guarded=not _is_future(statement))
        self._follow()
        # Which of several supplies a name cannot be told here, so then each is guarded.
        stars = listing.bindings("*") if self.unresolved else []
        stars = [star for star in stars if star.index < self.cut.helpers] or stars
        for statement in stars:
            self._include(statement, statement.index, guarded=len(stars) > 1)

    def in_order(self, others: Iterable[Statement] = ()) -> Iterator[Statement]:
        """Yield the needed statements and `others` in the file's order, each after what it uses."""
        placed: set[Statement] = set()
        for root in as_written({*self.needed, *others}):
            path = [] if root in placed else [(root, iter(self._above.get(root, ())))]
            placed.add(root)
            while path:
                first = next((earlier for earlier in path[-1][1] if earlier not in placed), None)
                if first is None:
                    yield path.pop()[0]
                elif first in self.needed:
                    placed.add(first)
                    path.append((first, iter(self._above.get(first, ()))))

    def is_disturbed_by(self, statement: Statement) -> bool:
        """Return whether a statement that was left out would change a value that cases use."""
        node, is_late = statement.node, statement.index >= self.cut.changes
        if isinstance(node, ast.Delete):
            return bool(statement.words & self.values.keys())
        if isinstance(node, ast.Expr) and statement.words & SETTINGS:
            return True
        if is_late and ("*" in statement.binds or statement in self._all_changes):
            return True
        changed = statement.uses.sets | statement.uses.handles if is_late else set()
        return self.listing.is_late_stub(statement) or any(
            statement.index > getattr(self.values[name], "index", -1)
            for name in (statement.binds | changed) & self.values.keys()
        )

    @cached_property
    def _all_changes(self) -> set[Statement]:
        return {
            change for name, value in self.values.items() if value for change in self._changes(name)
        }

    @cached_property
    def _callers(self) -> set[str]:
        """Return the graded names, and the names of all that may call them."""
        return self._users(self.graded)

    def _spend(self, steps: int) -> None:
        """Count work, so that code built to make its reading slow is refused instead."""
        self._steps_left -= steps
        if self._steps_left < 0:
            raise TooComplexError(f"following what uses what takes over {MAX_STEPS:,} steps")

    def _mentions(self, name: str) -> list[Statement]:
        found = self.listing.mentions(name)
        self._spend(len(found))
        return found

    def _users(self, names: Iterable[str]) -> set[str]:
        """Return these names, and those of all the functions and objects that may call them."""
        found = set(names)
        waiting = list(found)
        while waiting:
            name = waiting.pop()
            for mention in self._mentions(name):
                fresh = mention.binds - found
                if (
                    fresh
                    and not isinstance(mention.node, Loop)
                    and name in self.listing.kept_by(mention)
                ):
                    found |= fresh
                    waiting += fresh
        return found

    def _include(self, statement: Statement, when: int | None, guarded: bool) -> None:
        """Add a statement to those that are needed.

        Its functions are called at the statement whose index is `when`, or by a case if that is
        None.
        """
        self._spend(1)
        if not statement.can_run:
            if not guarded or statement.conflict:
                self.broken.append(statement)
            return
        node = statement.node
        branches = hasattr(node, "body") and not isinstance(node, Definition)
        guarded = guarded or statement.asks_for_input
        was_guarded = self.needed.get(statement, True)
        self.needed[statement] = (guarded or branches) and was_guarded
        moments = self._moments[statement]
        if was_guarded and not self.needed[statement]:
            moments.clear()  # What it uses may so far be guarded too.
        # `when` matters only if this holds a function; a long chain of values would multiply.
        idle = when is not None and not statement.uses.functions and len(moments) >= _MAX_MOMENTS
        if when not in moments and not idle:
            moments.add(when)
            self._waiting.append((statement, when))

    def _follow(self) -> None:
        """Include what the included statements use, until nothing more is needed."""
        # Bindings go first, so that a call of the answer's own helper is not taken for set-up.
        while self._waiting or self._spans:
            if not self._waiting:
                self._take_changes(*self._spans.pop())
                continue
            statement, when = self._waiting.pop()
            uses, guarded = statement.uses, self.needed[statement]
            at_once = [statement.index] if uses.makes_calls else []
            kept = self.listing.kept_by(statement)
            for name in sorted(uses.now):
                for moment in dict.fromkeys([*at_once, when if name in kept else statement.index]):
                    self._need(name, statement, statement.index, moment, guarded)
            for moment in [when] if isinstance(statement.node, Definition) else [*at_once, when]:
                for name in sorted(uses.later):
                    self._need(name, statement, moment, moment, guarded)

    def _need(
        self, name: str, reader: Statement, at: int | None, when: int | None, guarded: bool
    ) -> None:
        """Include what gives `name` the value that it has at index `at`, or for the cases."""
        counts = reader.uses.calls.get(name)
        usable = self._usable(name, None if counts is None else frozenset(counts))
        graded = self.graded.get(name) if at is None else None
        if graded:
            usable = [*(binding for binding in usable if binding.index < graded.index), graded]
            limit = graded.index + 1
        elif at is None:
            is_helper = bool(usable) and isinstance(usable[0].node, Definition)
            limit = self.cut.helpers if is_helper else self.cut.constants
        else:
            limit = at
        stop = bisect_left(usable, limit, key=_index)
        # Cells are run in any order, so an import or a helper may stand below its first use.
        below = not stop and name not in BUILTINS and (at is None or name not in reader.binds)
        if below and usable and (at is None or not self._changes(name)):
            stop = 1
        start = max(stop - 1, 0)
        while start and (node := usable[start].node) and not always_binds(node, name):
            start -= 1
        bindings = usable[start:stop]
        if at is None:
            self.values[name] = bindings[-1] if bindings else None
        elif at == reader.index:
            self._above[reader] += bindings
        for binding in bindings:
            self._include(binding, when, guarded)
        if not bindings and name in BUILTINS:
            return
        if not bindings:
            self.unresolved.add(name)
        first = bindings[0].index if bindings else -1
        end = usable[stop].index if stop < len(usable) else len(self.listing.statements)
        if at is not None:
            end = min(end, at)
        elif first < self.cut.changes:
            end = min(end, self.cut.changes)
        self._spans.append((name, first, end))

    def _take_changes(self, name: str, start: int, end: int) -> None:
        """Include the statements between two indexes that change `name` in place."""
        changes = self._changes(name)
        first = bisect_right(changes, start, key=_index)
        done = self._followed.get((name, start), first)
        stop = bisect_left(changes, end, key=_index)
        self._followed[name, start] = max(done, stop)
        for change in changes[done:stop]:
            # A broken statement is to blame only where nothing else fills the value.
            self._include(change, change.index, guarded=change.can_run or len(changes) > 1)
            if change.can_run and not isinstance(change.node, Loop):
                # What it stores, such as a function in a table, may be called by a case.
                self._include(change, None, guarded=True)

    def _find_usable(self, name: str, counts: frozenset[int] | None) -> list[Statement]:
        """Return the real bindings of `name`, or else the least bad.

        `counts` are the numbers of arguments that it is called with.
        """
        found = self.listing.bindings(name)
        self._spend(len(found))
        if counts is not None:
            fitting = [statement for statement in found if _can_be_called(statement, name, counts)]
            found = fitting if fitting or name in BUILTINS else found
        if name in BUILTINS:
            found = [statement for statement in found if not statement.parse_fault]
        best = min(map(_shortcoming, found), default=0) if len(found) > 1 else None
        return [statement for statement in found if best is None or _shortcoming(statement) == best]

    def _find_changes(self, name: str) -> list[Statement]:
        """Return the statements that change `name` in place, directly or by a call.

        Trials of the answer are left out.
        """
        nodes = [binding.node for binding in self.listing.bindings(name)]
        # To call a module's function, or to hand on a function or a number, changes nothing.
        inert = bool(nodes) and all(
            node and (isinstance(node, Function | Import) or is_immutable(node)) for node in nodes
        )
        found, functions = set(), set[str]()
        for mention in self._mentions(name):
            if inert and not _may_store(mention, name):
                continue
            if (
                (mention.parse_fault and _looks_changed(mention.source, name))
                or name in mention.uses.sets
                or (name in mention.uses.handles and not inert)
            ):
                found.add(mention)
            elif name in mention.uses.changes_later and mention not in self.needed:
                functions |= mention.binds
        for caller in self._users(functions):
            found |= {
                mention for mention in self.listing.mentions(caller) if _calls(mention, {caller})
            }
        return sorted(
            (statement for statement in found if not _calls(statement, self._callers)), key=_index
        )


def as_written(statements: Iterable[Statement]) -> list[Statement]:
    """Sort statements into the file's order, but with `__future__` imports first.

    A notebook may have such an import in any cell.
    """
    return sorted(statements, key=lambda statement: (not _is_future(statement), statement.index))


def _index(statement: Statement) -> int:
    return statement.index


def _calls(statement: Statement, names: set[str]) -> bool:
    uses = statement.uses
    return uses.makes_calls and any(name in names for name in uses.now & uses.calls.keys())


def _is_future(statement: Statement) -> bool:
    return isinstance(statement.node, ast.ImportFrom) and statement.node.module == "__future__"


def _surroundings(listing: Listing) -> Iterator[Statement]:
    """Yield the statements that matter although nothing names them.

    One that raises the recursion limit is an example.
    """
    highest = 1000
    for statement in listing.statements:
        if _is_future(statement) and statement.can_run:
            yield statement
        elif any(name in statement.source for name in SETTINGS) and statement.uses.makes_calls:
            if given := _LIMIT.search(statement.source):
                limit = int(given[1].replace("_", "")) ** int(given[2] or 1)
                if not highest < limit < 2**31:
                    continue
                highest = limit
            yield statement


def _can_be_called(statement: Statement, name: str, counts: frozenset[int]) -> bool:
    """Return whether the statement lets `name` be called with these numbers of arguments."""
    node = statement.node
    if name in BUILTINS and isinstance(node, Function):
        # An earlier question's `def sum(a, b)` is not what `sum(values)` means.
        return all(count in arity(node) for count in counts)
    if name in BUILTINS and isinstance(node, ast.Assign | Loop):
        # Only `input = stdin.readline`, `print = partial(print, ...)` or a lambda stays callable.
        value = getattr(node, "value", None)
        wraps = isinstance(value, ast.Call) and name in statement.uses.now
        if not (wraps or isinstance(value, ast.Lambda | ast.Attribute | ast.Name)):
            return False
    return node is None or not is_data(node, name)


def _shortcoming(statement: Statement) -> int:
    """Rank a binding by how unfit it is for use, from 0 for a sound one to 3 for a stub."""
    if statement.conflict:
        return 0
    if statement.is_stub:
        return 3
    return 2 if not statement.is_valid else int(statement.aside or statement.asks_for_input)


def _may_store(statement: Statement, name: str) -> bool:
    """Return whether the text may store into `name`.

    This spares a study of every test that only calls it.
    """
    source, store = statement.source, rf"{re.escape(name)} *(\.|\[|[-+*/%&|^<>@]+=)"
    by_name = statement.words & {"global", "setattr"}
    return bool(by_name or not source.isascii() or re.search(store, source))


def _looks_changed(source: str, name: str) -> bool:
    change = rf"^[ \t]*{re.escape(name)}(\[.*\] *[-+*]?=(?!=)|\.(append|extend|add|update)\()"
    return not source.startswith(("def ", "class ", "@")) and bool(re.search(change, source, re.M))
