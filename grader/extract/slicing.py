"""Working out the statements that a function needs."""

import ast
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from grader.extract.bindings import Import, Loop
from grader.extract.changes import Changes, Role, shows
from grader.extract.focus import BUILTINS, Focus
from grader.extract.listing import Listing, same_question
from grader.extract.rebinding import Ruling, Span, Spans
from grader.extract.settings import cannot_fail, configured_names, interpreter_settings
from grader.extract.statements import Statement

_MAX_MOMENTS = 3
_LOOK_UP_BY_NAME = frozenset({"globals", "eval", "exec", "vars", "locals"})


class Slice:
    """What `graded` needs of one listing.

    `needed` maps each statement to whether it is guarded. `held_back` are those that would touch
    a needed name, with whether a later reading may try them. `doubts` are (name, old, new).
    """

    def __init__(
        self,
        listing: Listing,
        graded: dict[str, Statement],
        is_own: Callable[[Statement], bool],
        unresolved: Iterable[str] = (),
    ) -> None:
        self.listing = listing
        self.focus = Focus(listing, graded)
        self.needed: dict[Statement, bool] = {}
        self.held_back: dict[Statement, tuple[str, Ruling | Role]] = {}
        self.doubts: list[tuple[str, Statement, Statement]] = []
        self.unresolved = set(unresolved)
        self.broken: list[Statement] = []
        self._spans = Spans(self.focus)
        self._changes = Changes(self.focus, self._spans)
        self._last = max(graded.values(), key=lambda one: one.index, default=None)
        self._after: dict[Statement, list[Statement]] = defaultdict(list)
        self._waiting: list[tuple[Statement, Statement | None, bool]] = []
        self._moments: dict[Statement, set[Statement]] = defaultdict(set)
        self._seen: set[tuple[object, ...]] = set()
        self._followed: dict[tuple[str, int, bool, bool], int] = {}
        for name, statement in graded.items():
            self._need_for_calls(name, statement, called=True, guarded=False)
        self._drain()
        self._add_surroundings(is_own)

    def in_order(self, others: list[Statement]) -> Iterator[Statement]:
        """The needed statements and `others` as written, but none above a name that it uses."""
        placed: set[Statement] = set()
        chosen = sorted({*self.needed, *others}, key=lambda one: (not _is_future(one), one.index))
        for root in chosen:
            if root in placed:
                continue
            placed.add(root)
            path = [(root, iter(self._after.get(root, ())))]
            while path:
                first = next((one for one in path[-1][1] if one not in placed), None)
                if first is None:
                    yield path.pop()[0]
                elif first in self.needed:
                    placed.add(first)
                    path.append((first, iter(self._after.get(first, ()))))

    def _include(self, statement: Statement, when: Statement | None, guarded: bool) -> None:
        """Its functions are called while `when` runs or, if that is None, by the grader."""
        self.listing.spend(1)
        if statement.fault:
            if not guarded:
                self.broken.append(statement)
            return
        guarded = guarded or (statement.stops and hasattr(statement.node, "orelse"))
        self.needed[statement] = guarded and self.needed.get(statement, True)
        if not statement.effects.functions and not statement.effects.now.reads:
            return
        if when and not statement.effects.functions:
            # `when` only matters if this holds a function; a long chain of values would multiply.
            self._moments[statement].add(when)
            when = when if len(self._moments[statement]) <= _MAX_MOMENTS else statement
        if (statement, when, guarded) not in self._seen:
            self._seen.add((statement, when, guarded))
            self._waiting.append((statement, when, guarded))

    def _drain(self) -> None:
        while self._waiting:
            statement, when, guarded = self._waiting.pop()
            now, later = statement.effects.now, statement.effects.later
            kept = self.listing.kept_by(statement)
            shared = {name for names in statement.effects.aliases.values() for name in names}
            for name in sorted(now.reads):
                moments = [when] if name in kept and when is not statement else []
                if name in now.invokes or not moments:
                    moments.append(statement)
                for moment in moments:
                    lasting = moment is None and name in shared
                    self._need_at(name, statement, moment, name in now.calls, guarded, lasting)
            names = set(later.reads)
            if (later.calls | now.calls) & _LOOK_UP_BY_NAME:
                names |= self.listing.spelt_in(statement)
            for name in sorted(names):
                called = name in later.calls
                unsure = guarded or name not in later.reads
                if when is None:
                    self._need_for_calls(name, statement, called, unsure)
                else:
                    self._need_at(name, when, when, called, unsure, lasting=False)

    def _need_at(
        self,
        name: str,
        reader: Statement,
        when: Statement | None,
        called: bool,
        guarded: bool,
        lasting: bool,
    ) -> None:
        """`reader` uses `name` as it runs. With `lasting`, it holds on to the value."""
        span = self._spans.at(name, reader.index, called)
        below = span.end < len(self.listing.statements) and name not in reader.binds
        if (
            not span.bindings
            and below
            and name not in BUILTINS
            and not self.listing.is_set_by_call(name)
        ):
            # Cells are run in any order, so an import or a helper may stand below its first use.
            span = self._spans.at(name, span.end + 1, called)
        self._take(name, span, when, guarded)
        self._after[reader] += span.bindings
        if lasting and self._last:
            anchor = max(self._last, reader, key=lambda one: one.index)
            self._take_changes(name, span, span.end, anchor, guarded)
        else:
            self._take_changes(name, span, reader.index, None, guarded)

    def _need_for_calls(self, name: str, user: Statement, called: bool, guarded: bool) -> None:
        """A function in `user` looks `name` up when the grader calls it."""
        anchor = max(self._last or user, user, key=lambda one: one.index)
        if (name, anchor, called, guarded) in self._seen:
            return
        self._seen.add((name, anchor, called, guarded))
        span = self._spans.for_calls(name, anchor, called)
        self._take(name, span, None, guarded)
        self.doubts += [(name, old, new) for old, new in span.doubts]
        for one in self.listing.bindings(name):
            if one.index > span.start and one not in span.bindings:
                self.held_back.setdefault(one, (name, span.refused.get(one, Ruling.REFUSE)))
        if span.bindings or not (called and name in BUILTINS):
            anchor = max([anchor, *span.bindings], key=lambda one: one.index)
            self._take_changes(name, span, span.end, anchor, guarded)
        if span.refused:
            for one, _ in self._changes.of(name, span):
                if one.index >= span.end:
                    self.held_back.setdefault(one, (name, Ruling.REFUSE))

    def _take(self, name: str, span: Span, when: Statement | None, guarded: bool) -> None:
        if not span.bindings and name not in BUILTINS:
            self.unresolved.add(name)
        for one in span.bindings:
            # A loop of trial runs may bind the name and then take for ever.
            unsure = isinstance(one.node, Loop) and self.focus.tries_it_out(one)
            self._include(one, when, guarded or unsure)

    def _take_changes(
        self, name: str, span: Span, end: int, anchor: Statement | None, guarded: bool
    ) -> None:
        if name in BUILTINS and not span.bindings:
            return
        changes = self._changes.of(name, span)
        first = bisect_right(changes, span.start, key=lambda pair: pair[0].index)
        stop = bisect_left(changes, end, key=lambda pair: pair[0].index)
        key = name, span.start, guarded, anchor is None
        done = self._followed.get(key, first)
        self._followed[key] = max(done, stop)
        for place in range(done, stop):
            statement, how = changes[place]
            above = anchor if anchor and statement.index > anchor.index else None
            role = self._changes.role(name, statement, how, above, place == first)
            if role in (Role.NEEDED, Role.GUARDED):
                self._include(statement, statement, guarded or role is Role.GUARDED)
                if above and self._changes.alters_constant(name, span):
                    self.doubts.append((name, span.bindings[-1], statement))
                # What it stores, such as a function in a table, may be called by the grader.
                if anchor and not isinstance(statement.node, Loop):
                    self._include(statement, None, guarded or role is Role.GUARDED)
            else:
                self.held_back.setdefault(statement, (name, role))

    def _add_surroundings(self, is_own: Callable[[Statement], bool]) -> None:
        """Add what matters without being named: settings, star imports and a module's set-up."""
        statements = self.listing.statements
        for one in statements:
            if _is_future(one) and not one.fault:
                self._include(one, one, guarded=False)
        for one in interpreter_settings(statements):
            self._include(one, one, guarded=not cannot_fail(one, self.listing.bindings("sys")))
        self._drain()
        self._add_star_imports()
        imports = [one for one in self.needed if isinstance(one.node, Import)]
        packages = set(map(package_of, imports))
        own = {name for one in imports if is_own(one) for name in one.binds}
        for one in statements if packages else ():
            if one in self.needed or one in self.held_back or not self._is_in_scope(one):
                continue
            subjects = configured_names(one)
            sources = [b for name in subjects for b in self._sources(name)]
            configures = any(package_of(source) in packages for source in sources)
            # One of the student's modules may read a setting from another.
            configures |= bool(own) and any(map(is_own, sources))
            if configures or (own and self._sets_up_module(one, own, is_own)):
                self._include(one, one, guarded=True)
        self._drain()
        self._add_star_imports()

    def _is_in_scope(self, statement: Statement) -> bool:
        last = self._last
        return last is None or statement.index < last.index or same_question(last, statement)

    def _sets_up_module(
        self, statement: Statement, own: set[str], is_own: Callable[[Statement], bool]
    ) -> bool:
        """Whether this is a call such as `tools.build(1000)`, into a module that is needed."""
        if not isinstance(statement.node, ast.Expr | ast.Assign | Loop) or shows(statement):
            return False
        now = statement.effects.now
        if now.changes & own:
            return True
        called = (now.calls - self.focus.names_used) | {
            owner for owner, method in now.methods if method not in self.focus.attributes
        }
        return isinstance(statement.node, ast.Expr) and any(
            is_own(source)
            for name in called - BUILTINS - self.focus.graded.keys()
            for source in self._sources(name)
        )

    def _sources(self, name: str) -> list[Statement]:
        return (self.listing.bindings(name) or self.listing.bindings("*"))[-5:]

    def _add_star_imports(self) -> None:
        """Which of several supplies a name cannot be told here, so then each is guarded."""
        stars = self.listing.bindings("*")
        stars = list(filter(self._is_in_scope, stars)) or stars
        for one in stars if self.unresolved else ():
            self._include(one, one, guarded=len(stars) > 1)


def _is_future(statement: Statement) -> bool:
    return isinstance(statement.node, ast.ImportFrom) and statement.node.module == "__future__"


def package_of(statement: Statement) -> str | None:
    node = statement.node
    if not isinstance(node, Import):
        return None
    return (getattr(node, "module", None) or node.names[0].name).partition(".")[0]
