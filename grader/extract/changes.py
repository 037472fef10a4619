"""Statements that change a value in place, and whether the function relies on them."""

import ast
import re
from enum import Enum

from grader.extract.bindings import Function, Import, Loop, is_blank, returns_value
from grader.extract.focus import BUILTINS, Focus
from grader.extract.listing import same_question
from grader.extract.rebinding import Span, Spans
from grader.extract.statements import Statement
from grader.extract.usage import Usage


class How(Enum):
    DIRECT = "in the statement itself"
    PROCEDURE = "by calling a function that returns nothing"
    PERHAPS = "by some other call"


class Role(Enum):
    NEEDED = "needed"
    GUARDED = "may matter"
    WARM_UP = "left out, unless the function raises without it"
    DOUBTFUL = "left out, and tried last"


def shows(statement: Statement) -> bool:
    """Whether the statement is there to print or check something."""
    return isinstance(statement.node, ast.Assert) or bool(
        statement.effects.now.calls & {"print", "display"}
    )


class Changes:
    def __init__(self, focus: Focus, spans: Spans) -> None:
        self._spans = spans
        self._focus = focus
        self._listing = focus.listing
        self._found: dict[tuple[str, bool], list[tuple[Statement, How]]] = {}
        self._self_filled: set[str] = set()
        self._overwritten: set[str] = set()

    def of(self, name: str, span: Span) -> list[tuple[Statement, How]]:
        """All that may change `name`, in order, given the kind of value that it has in `span`."""
        node = span.bindings[-1].node if span.bindings else None
        if isinstance(node, Function | Import):
            return self._of_attributes(name) if isinstance(node, Function) else []
        key = name, bool(span.bindings) and span.bindings[-1].assigns_immutable
        if node and key[1] and not is_blank(node):
            self._overwritten.add(name)  # A constant is not filled in, only replaced.
        if key not in self._found:
            found = self._search(*key)
            self._found[key] = sorted(found.items(), key=lambda pair: pair[0].index)
        return self._found[key]

    def role(
        self, name: str, statement: Statement, how: How, anchor: Statement | None, first: bool
    ) -> Role:
        """`anchor` is given where the change stands below the code that uses the value."""
        focus = self._focus
        trial = focus.tries_it_out(statement)
        methods = {method for owner, method in statement.effects.now.methods if owner == name}
        fills_itself = name in self._self_filled
        if (trial and fills_itself) or (how is How.PERHAPS and methods & focus.attributes):
            return Role.DOUBTFUL if shows(statement) else Role.WARM_UP
        if how is How.PERHAPS and shows(statement) and (methods or fills_itself):
            return Role.DOUBTFUL
        if anchor:
            if not same_question(anchor, statement):
                return Role.DOUBTFUL
            if fills_itself and not methods and _borrows_memo(statement, how):
                return Role.DOUBTFUL
            fills = isinstance(statement.node, Loop) or how is not How.DIRECT
            fills = fills and name not in self._overwritten
            if not (fills and first and not fills_itself):
                tested = focus.used_between(anchor.index, statement.index)
                finished = tested and (fills_itself or not focus.used_after(statement.index))
                if finished or (not fills and focus.serves_other_work(name, statement)):
                    return Role.DOUBTFUL
        certain = first or (how is How.DIRECT and not anchor)
        doubtful = how is How.PERHAPS or trial or statement.stops
        return Role.NEEDED if certain and not doubtful else Role.GUARDED

    def alters_constant(self, name: str, span: Span) -> bool:
        """Whether a change to this value is more likely an experiment than part of building it."""
        node = span.bindings[-1].node if span.bindings else None
        if node is None or is_blank(node) or name in self._self_filled:
            return False
        changes = self.of(name, span)
        simple = len(changes) < 5 and all(
            how is How.DIRECT and not hasattr(one.node, "body") for one, how in changes
        )
        return simple and not span.bindings[-1].effects.now.reads

    def _of_attributes(self, name: str) -> list[tuple[Statement, How]]:
        """Settings such as `helper.memo = {}`, which are all that can change a function."""
        return [
            (one, How.DIRECT)
            for one in self._listing.mentions(name)
            if (f"{name}." in one.source or "setattr" in one.source)
            and name in one.effects.now.changes
        ]

    def _search(self, name: str, immutable: bool) -> dict[Statement, How]:
        found: dict[Statement, How] = {}
        functions: set[str] = set()
        for alias, start, end in [(name, -1, None)] if immutable else self._aliases(name):
            for one in self._listing.mentions(alias):
                if one.index < start or (end is not None and one.index >= end):
                    continue
                if one.parse_fault and _looks_changed(one.source, alias):
                    found[one] = How.DIRECT
                now, later = one.effects.now, one.effects.later
                if alias == name and name in now.assigns:
                    found[one] = How.DIRECT
                elif not immutable and (how := self._how(now, alias, alias != name)):
                    found[one] = how
                if (alias == name and name in later.assigns) or (
                    not immutable and self._how(later, alias, alias != name)
                ):
                    functions |= one.binds
                    if one in self._focus.core:
                        self._self_filled.add(name)
        for caller in sorted(self._listing.users(functions - {name})):
            for one in self._listing.mentions(caller):
                if caller in one.effects.now.invokes and one not in found:
                    found[one] = self._kind_of_call(caller, one.effects.now)
        return found

    def _aliases(self, name: str) -> list[tuple[str, int, int | None]]:
        """`name` and the other names for its value, each with the stretch in which it is one."""
        found: list[tuple[str, int, int | None]] = [(name, -1, None)]
        seen = set()
        for known, _, _ in found:
            for one in self._listing.mentions(known):
                if isinstance(one.node, Function):
                    continue
                for alias, shared in sorted(one.effects.aliases.items()):
                    if known in shared and alias != name and (alias, one) not in seen:
                        seen.add((alias, one))
                        end = self._spans.at(alias, one.index + 1, called=False).end
                        found.append((alias, one.index, end))
        return found

    def _how(self, usage: Usage, name: str, is_alias: bool) -> How | None:
        if name in usage.changes:
            return How.DIRECT
        for given, callee in sorted(usage.passes):
            if given == name and self._may_change_arguments(callee):
                return self._kind_of_call(callee, usage)
        if any(owner == name for owner, _ in usage.methods) or (is_alias and name in usage.calls):
            return How.PERHAPS
        return None

    def _may_change_arguments(self, callee: str) -> bool:
        return any(
            one.effects.changes_arguments or _imports_own_name(one, callee)
            for one in self._listing.bindings(callee)[-3:]
        )

    def _kind_of_call(self, callee: str, usage: Usage) -> How:
        for one in self._listing.bindings(callee)[-1:]:
            procedure = isinstance(one.node, Function) and not returns_value(one.node)
            if procedure and callee in usage.calls and "input" not in one.effects.later.calls:
                return How.PROCEDURE
        return How.PERHAPS


def _borrows_memo(statement: Statement, how: How) -> bool:
    """Whether this empties a memo, or runs some other function that keeps its results there."""
    if isinstance(statement.node, Function):  # Its decorator may register it.
        return False
    return how is How.PERHAPS or statement.source.endswith(".clear()")


def _imports_own_name(statement: Statement, callee: str) -> bool:
    """Whether `callee` is imported under a name that suggests set-up, so its code is unseen."""
    setting_up = re.search("fill|build|init|comput|populat|extend|setup|load", callee)
    return isinstance(statement.node, Import) and callee not in BUILTINS and bool(setting_up)


def _looks_changed(source: str, name: str) -> bool:
    if source.startswith(("def ", "class ", "@")):
        return False
    change = rf"^[ \t]*{re.escape(name)}(\[.*\] *[-+*]?=(?!=)|\.(append|extend|add|update)\()"
    return bool(re.search(change, source, re.M))
