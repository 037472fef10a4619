"""Which of a name's bindings the graded function is meant to see."""

import ast
import re
from bisect import bisect_left
from dataclasses import dataclass, field
from enum import Enum
from functools import cache, cached_property

from grader.extract.bindings import (
    Function,
    Import,
    Loop,
    always_binds,
    arity,
    is_blank,
    is_data,
    is_stub,
)
from grader.extract.focus import BUILTINS, Focus
from grader.extract.listing import same_question
from grader.extract.statements import Statement


class Ruling(Enum):
    TAKE = "take"
    REFUSE = "refuse"
    RETRY = "left out, unless the function raises without it"


@dataclass(eq=False, repr=False)
class Span:
    """The bindings that give a name its value, and where a later one takes the name over."""

    bindings: list[Statement]
    end: int
    refused: dict[Statement, Ruling] = field(default_factory=dict)
    doubts: list[tuple[Statement, Statement]] = field(default_factory=list)

    @property
    def start(self) -> int:
        return self.bindings[0].index if self.bindings else -1


class Spans:
    def __init__(self, focus: Focus) -> None:
        self._focus = focus
        self._listing = focus.listing
        self._candidates: dict[tuple[str, bool], tuple[list[Statement], list[int]]] = {}
        self._is_ever_changed = cache(self._find_any_change)

    def _usable(self, name: str, called: bool) -> tuple[list[Statement], list[int]]:
        """The real bindings of `name`, or else the least bad; and which of them always bind it."""
        if (name, called) not in self._candidates:
            found = self._listing.bindings(name)
            self._listing.spend(sum(len(one.source) // 100 for one in found))
            if called:
                usable = [one for one in found if self._suits_calls(one, name)]
                found = usable if usable or name in BUILTINS else found
            if name in BUILTINS:
                found = [one for one in found if not one.parse_fault]
            if len(found) > 1:
                best = min(map(_shortcoming, found))
                found = [one for one in found if _shortcoming(one) == best]
            certain = [
                place
                for place, one in enumerate(found)
                if one.node is None or always_binds(one.node, name)
            ]
            self._candidates[name, called] = found, certain
        return self._candidates[name, called]

    def _suits_calls(self, statement: Statement, name: str) -> bool:
        node = statement.node
        if name in BUILTINS and isinstance(node, Function):
            # An earlier question's `def sum(a, b)` is not what `sum(values)` means.
            return all(given in arity(node) for given in self._argument_counts.get(name, ()))
        return not _cannot_be_called(statement, name)

    @cached_property
    def _argument_counts(self) -> dict[str, set[int]]:
        counts: dict[str, set[int]] = {}
        code = self._focus.core | self._focus.fillers
        for node in (node for one in code if one.node for node in ast.walk(one.node)):
            match node:
                case ast.Call(ast.Name(name), given, []) if ast.Starred not in map(type, given):
                    counts.setdefault(name, set()).add(len(given))
        return counts

    def at(self, name: str, index: int, called: bool) -> Span:
        """What `name` holds just before statement `index` runs."""
        found, certain = self._usable(name, called)
        stop = bisect_left(found, index, key=lambda one: one.index)
        passed = bisect_left(certain, stop)
        end = found[stop].index if stop < len(found) else len(self._listing.statements)
        bindings = found[certain[passed - 1] if passed else 0 : stop]
        self._listing.spend(len(bindings))
        return Span(bindings, end)

    def for_calls(self, name: str, anchor: Statement, called: bool) -> Span:
        """What `name` should hold when the grader calls the function, for the code in `anchor`."""
        size = len(self._listing.statements)
        if name in self._focus.graded:
            graded = self._focus.graded[name]
            certain = graded.node is None or always_binds(graded.node, name)
            fallback = [] if certain else self.at(name, graded.index, called).bindings
            return Span([*fallback, graded], size)
        span = self.at(name, anchor.index + 1, called)
        span.end = size
        later = [one for one in self._usable(name, called)[0] if one.index > anchor.index]
        self._listing.spend(len(later))
        for place, one in enumerate(later):
            ruling, doubt = Ruling.TAKE, False
            if span.bindings:
                ruling, doubt = self._rule(name, span.bindings[-1], one, anchor)
                span.doubts += [(span.bindings[-1], one)] * doubt
            elif name in BUILTINS:
                ruling = self._rule_on_builtin(name, one, anchor, called)
            if ruling is not Ruling.TAKE:
                span.end = one.index
                span.refused = dict.fromkeys(later[place:], Ruling.REFUSE) | {one: ruling}
                break
            if one.node is None or always_binds(one.node, name):
                span.bindings = []
            span.bindings.append(one)
        return span

    def _rule_on_builtin(
        self, name: str, new: Statement, anchor: Statement, called: bool
    ) -> Ruling:
        if not same_question(anchor, new) or self._focus.serves_other_work(name, new):
            return Ruling.REFUSE
        meant = isinstance(new.node, Function) or not called
        fresh = self._focus.used_after(new.index) and not self._focus.used_between(
            anchor.index, new.index
        )
        return Ruling.TAKE if meant and fresh else Ruling.RETRY

    def _rule(
        self, name: str, old: Statement, new: Statement, anchor: Statement
    ) -> tuple[Ruling, bool]:
        """Whether `new`, below the function, replaces `old`; and whether that is in doubt."""
        since = max(anchor, old, key=lambda one: one.index)
        if old.node is None or new.node is None or not same_question(since, new):
            return Ruling.REFUSE, False
        builds_on = name in new.effects.now.reads
        if is_blank(old.node) and not self._is_ever_changed(name):
            return Ruling.TAKE, False
        if isinstance(old.node, Function) and builds_on:
            return Ruling.TAKE, False  # A wrapper, as in `helper = cache(helper)`.
        if (
            self._focus.serves_other_work(name, new)
            or new.effects.now.invokes & self._focus.graded.keys()
        ):
            return Ruling.REFUSE, False
        before, after = (
            self._focus.used_between(since.index, new.index),
            self._focus.used_after(new.index),
        )
        if old.gist == new.gist:
            return (Ruling.REFUSE if before else Ruling.TAKE), False
        if isinstance(new.node, Import):
            submodule = isinstance(old.node, ast.Import) and not always_binds(new.node, name)
            return (Ruling.TAKE if submodule else Ruling.RETRY), False
        if isinstance(old.node, Function) and isinstance(new.node, Function):
            if arity(new.node).start not in arity(old.node):
                return Ruling.RETRY, False
            revised = _looks_revised(old, new)
            if after and (revised or len(new.gist) > len(old.gist)):
                return Ruling.TAKE, not revised
            adjacent = not before and since.section == new.section
            # If nothing else has a use for it, it was written for this function.
            ours = after or self._focus.served_earlier_work(name, old)
            if adjacent and ours and not self._focus.tried_alone(name, new):
                return Ruling.TAKE, True
            doubt = revised or after or adjacent
            return (Ruling.TAKE if revised and adjacent else Ruling.RETRY), doubt
        if isinstance(new.node, Loop):
            return (Ruling.TAKE if builds_on and not before else Ruling.RETRY), False
        if before:
            return Ruling.RETRY, after
        # A literal is more likely an experiment than a correction, which would be made in place.
        computed = bool(new.effects.now.reads)
        return (Ruling.TAKE if builds_on or (after and computed) else Ruling.RETRY), True

    def _find_any_change(self, name: str) -> bool:
        for one in self._listing.mentions(name):
            for usage in (one.effects.now, one.effects.later):
                passed = {given for given, callee in usage.passes if callee not in BUILTINS}
                if name in usage.changes | usage.assigns | passed:
                    return True
        return False


def _cannot_be_called(statement: Statement, name: str) -> bool:
    node = statement.node
    if node is None:
        return False
    if name in BUILTINS and isinstance(node, ast.Assign | Loop):
        # Only `input = stdin.readline`, `print = partial(print, ...)` or a lambda stays callable.
        value = getattr(node, "value", None)
        wraps = isinstance(value, ast.Call) and name in statement.effects.now.reads
        if not (wraps or isinstance(value, ast.Lambda | ast.Attribute | ast.Name)):
            return True
    return is_data(node, name)


def _shortcoming(statement: Statement) -> int:
    if statement.node and is_stub(statement.node):
        return 3
    if not statement.is_valid:
        return 2
    return int(statement.aside or statement.stops)


def _looks_revised(old: Statement, new: Statement) -> bool:
    """Whether `new` keeps most of the words of `old`, as a corrected or fuller version would."""
    heading = re.findall(r"\w+", old.source.partition("\n")[0])
    own = old.words - {*heading, "return"}
    return len(own & new.words) >= 0.7 * len(own)
