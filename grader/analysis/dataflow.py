"""This module follows values through one pass of a loop or a function, and into its helpers."""

import ast
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from grader.analysis.source import PieceScope, Source, called_name, last_name
from grader.extract.bindings import Comprehension

# How a value took part: copied as it was, calculated with, or only tested.
MOVED, COMBINED, TESTED = range(3)
ANY = "*"
RESULT = "<result>"
_DEEPEST_CALL = 5
_MOST_EXPRESSIONS = 5000

_ADDS = {"append", "appendleft", "add", "extend", "extendleft", "insert", "update", "setdefault"}
_TAKES = {"pop", "popleft"}
_IGNORES = {"len", "range", "print", "isinstance", "type"}
_COPIES = {"list", "tuple", "set", "dict", "deque", "copy", "deepcopy", "sorted", "reversed"}
_VIEWS = {"enumerate", "zip", "items", "values", "keys"}
_OF_SCALARS = {"int", "float", "bool", "str", "abs", "round", "pow", "gcd", "lcm", "divmod"}


class Read(NamedTuple):
    """A `Read` is a use of the variable `place` or, with a `key`, of one of its elements."""

    place: str
    key: str | None = None
    use: int = MOVED


Value = frozenset[Read]
NOTHING: Value = frozenset()


def element(value: Value, key: str = ANY) -> Value:
    """Return the value of one element of a value."""
    return frozenset([Read(place, ((old or "") + key)[-300:], use) for place, old, use in value])


def used(value: Value, use: int) -> Value:
    """Return a value whose reads have each taken part at least as far as `use` says."""
    return frozenset([Read(place, key, max(old, use)) for place, key, old in value])


def combined(left: Value, right: Value) -> Value:
    """Return the value of a calculation on two others.

    A number that is combined with itself, as in `bits | bits << k`, serves as a table.
    """
    both = {read.place for read in left if read.use != TESTED}
    both &= {read.place for read in right if read.use != TESTED}
    return frozenset(
        [
            Read(place, key or (ANY if place in both else None), max(use, COMBINED))
            for place, key, use in left | right
        ]
    )


def chosen(value: Value) -> Value:
    """Return the value of `max` or `min`.

    `max(best, x)` only keeps a record, while `max(x, best + x)` extends an earlier answer.
    """
    return frozenset(
        [
            Read(place, key or ANY, max(use, COMBINED)) if key or use else Read(place)
            for place, key, use in value
        ]
    )


def key_of(index: ast.expr) -> str:
    """Return a text for an index, which is the same for equal expressions."""
    if isinstance(index, ast.Name):
        return f"[{index.id}]"
    if isinstance(index, ast.Tuple):
        return "".join(map(key_of, index.elts))
    if isinstance(index, ast.BinOp):
        return f"({key_of(index.left)}{type(index.op).__name__}{key_of(index.right)})"
    if isinstance(index, ast.Constant):
        return f"[{hash(index.value)}]"
    with suppress(ValueError):  # An integer can be too long to be written out.
        if isinstance(index, (ast.Subscript, ast.Call, ast.UnaryOp)):
            return ast.dump(index)
    return ANY


class TooTangled(Exception):
    """The code is too large to follow."""


class Flow:
    """A `Flow` follows one pass of some code. Its `state` then says what each variable came from.

    `stores` are writes to elements, as (place, key, value). `self_calls` hold the arguments with
    which the function that is being followed calls itself.
    """

    def __init__(self, source: Source, scope: PieceScope) -> None:
        self.state: dict[str, Value] = {}
        self.rebound: set[str] = set()
        # Whether each container that is emptied gives up its newest item first.
        self.popped: dict[str, bool] = {}
        self.stores: list[tuple[str, str, Value]] = []
        self.self_calls: list[list[Value]] = []
        self.returned = NOTHING
        self._source, self._scopes = source, [scope]
        self._tests = self._sent = NOTHING
        self._calls_inlined, self._frames = 0, [""]
        self._fuel = _MOST_EXPRESSIONS

    def _place(self, node: ast.expr) -> str | None:
        """Return the variable that a node names.

        Attributes go by name alone, so `self.rows` is `game.rows`.
        """
        if isinstance(node, ast.Name):
            return self._scopes[-1].place(node.id)
        return f".{node.attr}" if isinstance(node, ast.Attribute) else None

    def _key(self, index: ast.expr) -> str:
        """Return the key for an index.

        The same words mean different things in two calls of a helper.
        """
        key = key_of(index)
        return key if key == ANY else self._frames[-1] + key

    def _value_at(self, place: str) -> Value:
        return self.state[place] if place in self.state else frozenset([Read(place)])

    def run(self, statements: Iterable[ast.AST]) -> None:
        """Follow these statements, taking every branch."""
        remaining = iter(statements)
        for node in remaining:
            if isinstance(node, ast.Assign):
                self._assign_all(node.targets, node.value)
            elif isinstance(node, ast.AnnAssign) and node.value:
                self._assign_all([node.target], node.value)
            elif isinstance(node, ast.AugAssign):
                self.assign(node.target, combined(self.value(node.target), self.value(node.value)))
            elif isinstance(node, ast.If) and isinstance(node.body[-1], ast.Continue):
                # The rest of the pass is this test's other branch.
                self._branch(self.value(node.test), node.body, [*node.orelse, *remaining])
            elif isinstance(node, (ast.If, ast.While)):
                self._branch(self.value(node.test), node.body, node.orelse)
            elif isinstance(node, ast.For):
                self.assign(node.target, element(self.value(node.iter)))
                self._branch(NOTHING, [*node.body, *node.orelse], [])
            elif isinstance(node, ast.Match):
                for case in node.cases:
                    self._branch(self.value(node.subject), case.body, [])
            elif isinstance(node, ast.ExceptHandler) and node.name:
                # What a generator returns arrives in StopIteration.
                self.state[self._scopes[-1].place(node.name)] = used(self._sent, COMBINED)
                self.run(node.body)
            elif isinstance(node, ast.Return) and node.value:
                self.returned |= self.value(node.value) | self._tests
            elif isinstance(node, ast.expr):
                self.value(node)
            elif not isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.Assert)):
                self.run(ast.iter_child_nodes(node))

    def run_function(self, scope: PieceScope) -> None:
        assert scope.node
        if isinstance(scope.node, ast.Lambda):
            self.returned |= self.value(scope.node.body)
        else:
            self.run(scope.node.body)

    def _branch(self, test: Value, body: list[ast.stmt], otherwise: Iterable[ast.AST]) -> None:
        """Follow both branches of a test, and merge what each leaves in the variables."""
        outer, before = self._tests, dict(self.state)
        self._tests |= used(test, TESTED)
        self.run(body)
        taken, self.state = self.state, before
        self.run(otherwise)
        for place in taken.keys() | self.state.keys():
            self.state[place] = self._value_at(place) | taken.get(place, frozenset([Read(place)]))
        self._tests = outer

    def _assign_all(self, targets: list[ast.expr], node: ast.expr) -> None:
        (first, *others), parts = targets, getattr(node, "elts", None)
        if parts and not others and isinstance(first, ast.Tuple) and len(first.elts) == len(parts):
            for target, value in zip(first.elts, [*map(self.value, parts)], strict=True):
                self.assign(target, value)
        else:
            value = self.value(node)
            for target in targets:
                self.assign(target, value)

    def assign(self, target: ast.expr, value: Value) -> None:
        """Record that `target` is given this value."""
        if isinstance(target, (ast.Tuple, ast.List)):
            for part in target.elts:
                self.assign(part.value if isinstance(part, ast.Starred) else part, element(value))
        elif isinstance(target, ast.Subscript):
            self._store(target.value, self._key(target.slice), value)
        elif place := self._place(target):
            self.state[place] = value | self._tests
            self.rebound.add(place)
            if isinstance(target, ast.Attribute) and isinstance(target.value, ast.Subscript):
                self._store(target.value, place, value)

    def _store(self, container: ast.expr, key: str, value: Value) -> None:
        """Record that an element of a container is given this value."""
        while isinstance(container, ast.Subscript):
            key = self._key(container.slice) + key
            container = container.value
        if place := self._place(container):
            value |= self._tests
            held = self._value_at(place)
            for alias in held:
                if alias.use == MOVED:
                    self.stores.append((alias.place, (alias.key or "") + key, value))
            self.state[place] = held | used(value, COMBINED)

    def value(self, node: ast.AST) -> Value:
        """Return the reads that an expression's value is made from."""
        self._fuel -= 1
        if self._fuel < 0:
            raise TooTangled
        if isinstance(node, ast.Constant):
            return NOTHING
        if isinstance(node, ast.Name):
            return self._value_at(self._scopes[-1].place(node.id))
        if isinstance(node, ast.Subscript):
            return element(self.value(node.value), self._key(node.slice))
        if isinstance(node, ast.BinOp):
            value = combined(self.value(node.left), self.value(node.right))
            return element(value) if isinstance(node.op, ast.MatMult) else value
        if isinstance(node, ast.Call):
            return self._call(node)
        if isinstance(node, ast.Attribute):
            return self._value_at(f".{node.attr}") | element(
                self.value(node.value), f".{node.attr}"
            )
        if isinstance(node, ast.IfExp):
            test = used(self.value(node.test), TESTED)
            return test | self.value(node.body) | self.value(node.orelse)
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.In, ast.NotIn)):
            found = element(self.value(node.comparators[0]), self._key(node.left))
            return used(found | self.value(node.left), COMBINED)
        if isinstance(node, Comprehension):
            return self._comprehension(node)
        if isinstance(node, ast.NamedExpr):
            self.assign(node.target, value := self.value(node.value))
            return value
        if isinstance(node, ast.Lambda):
            return self._inline(self._source.scopes[node], [], {})
        children = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
        value = NOTHING.union(*map(self.value, children))
        if isinstance(node, (ast.Yield, ast.YieldFrom)):
            self.returned |= value
        if isinstance(node, (ast.BoolOp, ast.UnaryOp, ast.Compare)):
            return used(value, COMBINED)
        return element(value) if isinstance(node, ast.Starred) else value

    def _comprehension(self, node: Comprehension) -> Value:
        """Return the reads that a comprehension's items are made from."""
        before, tests = dict(self.state), NOTHING
        for clause in node.generators:
            self.assign(clause.target, element(self.value(clause.iter)))
            tests = tests.union(*map(self.value, clause.ifs))
        parts = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)
        value = used(tests, TESTED).union(*map(self.value, parts))
        # Its variables are its own, whatever they share a name with.
        for clause in node.generators:
            for target in getattr(clause.target, "elts", [clause.target]):
                if (place := self._place(target)) and place in before:
                    self.state[place] = before[place]
                elif place:
                    self.state.pop(place, None)
        return value

    def _call(self, node: ast.Call) -> Value:
        """Return the reads that a call's result is made from, and record what it stores."""
        name, functions = called_name(node), self._source.functions
        arguments = [self.value(argument) for argument in node.args]
        keywords = {keyword.arg or "": self.value(keyword.value) for keyword in node.keywords}
        owner = node.func.value if isinstance(node.func, ast.Attribute) else None
        receiver = self.value(owner) if owner else NOTHING
        if (callee := functions.get(name)) and not (owner and self._is_built_in(name, callee)):
            if any(isinstance(argument, ast.Starred) for argument in node.args):
                arguments = [NOTHING.union(*arguments)] * (len(callee.parameters) + 1)
            is_method = owner and len(callee.parameters) > len(arguments) + len(keywords)
            return self._inline(
                callee, [receiver, *arguments] if is_method else arguments, keywords
            )
        given = NOTHING.union(*arguments, *keywords.values())
        for argument in node.args:
            if isinstance(argument, ast.Name) and (callee := functions.get(argument.id)):
                given |= self._inline(callee, [], {})
            elif last_name(argument) in ("get", "__getitem__"):
                given |= element(self.value(argument))
        if name == "send":
            self._sent |= given
        if name in _IGNORES:
            return NOTHING
        if owner and name in _ADDS:
            named = node.args and isinstance(node.args[0], (ast.Name, ast.Tuple))
            self._store(owner, self._key(node.args[0]) if named else "[new]", given)
            return element(receiver) | given if name == "setdefault" else NOTHING
        if owner and name in _TAKES:
            self.popped[self._place(owner) or ""] = name == "pop" and not node.args
            return element(receiver)
        if owner and name == "get" and node.args:
            return element(receiver, self._key(node.args[0])).union(*arguments[1:])
        if name in _COPIES or name in _VIEWS:
            return receiver | given
        if name in ("max", "min") and len(arguments) > 1:
            return chosen(given)
        value = used(receiver | given, COMBINED)
        return value if name in _OF_SCALARS else element(value, ANY)

    def _is_built_in(self, method: str, namesake: PieceScope) -> bool:
        """Return whether `x.get(k)` is a container's, though the student has a `get` too."""
        plausible = namesake.parameters[:1] == ["self"] and namesake not in self._scopes
        return method in {*_ADDS, *_TAKES, "get"} and not plausible

    def _inline(
        self, callee: PieceScope, arguments: list[Value], keywords: dict[str, Value]
    ) -> Value:
        """Follow a call into one of the student's own functions, and return what it gives back."""
        if callee is self._scopes[0]:
            by_name = {**dict(zip(callee.parameters, arguments, strict=False)), **keywords}
            self.self_calls.append([by_name.get(name, NOTHING) for name in callee.parameters])
            return frozenset([Read(RESULT)])
        if callee in self._scopes or len(self._scopes) > _DEEPEST_CALL:
            return NOTHING
        for name, value in (*zip(callee.parameters, arguments, strict=False), *keywords.items()):
            self.state[callee.place(name)] = value
        if callee.node and (rest := callee.node.args.vararg):
            self.state[callee.place(rest.arg)] = NOTHING.union(*arguments[len(callee.parameters) :])
        outer, self.returned = self.returned, NOTHING
        self._calls_inlined += 1
        self._frames.append(str(self._calls_inlined))
        self._scopes.append(callee)
        self.run_function(callee)
        self._frames.pop()
        self._scopes.pop()
        result, self.returned = self.returned, outer
        return result
