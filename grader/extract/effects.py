"""What a top-level statement does with global names: at once, and when its functions are called."""

import ast
from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

from grader.extract.bindings import Function, imported_name, target_names
from grader.extract.usage import (
    CALL_THEIR_ARGUMENTS,
    CHANGE_FIRST_ARGUMENT,
    CHANGING,
    HARMLESS,
    READING,
    Effects,
    Scope,
    roots,
)

# Kept as long as the node is, which `parse` shares between submissions.
_known: WeakKeyDictionary[ast.stmt, Effects] = WeakKeyDictionary()


def effects_of(node: ast.stmt) -> Effects:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return _Walk(node).resolved()  # These effects hold the node, which would never be freed.
    if node not in _known:
        _known[node] = _Walk(node).resolved()
    return _known[node]


class _Walk:
    """Visits nodes in the order they run. It keeps its own stack, as a tree may be very deep."""

    def __init__(self, node: ast.stmt) -> None:
        self.effects = Effects()
        self.scopes = [Scope(None, in_order=True)]
        self.effects.aliases = self.scopes[0].aliases
        self.waiting: list[tuple[Any, Scope]] = [(node, self.scopes[0])]
        while self.waiting:
            current, scope = self.waiting.pop()
            if visit := _VISITS.get(type(current)):
                visit(self, current, scope)
            elif isinstance(current, ast.AST) and current._fields:
                self.then(scope, *ast.iter_child_nodes(current))

    def then(self, scope: Scope, *nodes: object) -> None:
        self.waiting += [(node, scope) for node in reversed(nodes)]

    def enter(self, scope: Scope) -> Scope:
        self.scopes.append(scope)
        return scope

    def alias(self, scope: Scope, names: Iterable[str], value: ast.AST | None) -> None:
        if shared := set(roots(value)):
            for name in names:
                scope.aliases.setdefault(name, set()).update(shared)

    def name(self, node: ast.Name, scope: Scope) -> None:
        if not isinstance(node.ctx, ast.Load):
            scope.stores.add(node.id)
        elif not (scope.in_order and node.id in scope.stores):
            scope.used.reads.add(node.id)

    def part(self, node: ast.Attribute | ast.Subscript, scope: Scope) -> None:
        attribute = node.attr if isinstance(node, ast.Attribute) else ""
        if not isinstance(node.ctx, ast.Load) or attribute in CHANGING:
            scope.used.changes.update(roots(node.value))
        self.effects.attributes.add(attribute)
        self.then(scope, node.value, getattr(node, "slice", None))

    def call(self, node: ast.Call, scope: Scope) -> None:
        used, callee = scope.used, node.func
        owners = set(roots(callee))
        called = getattr(callee, "id", None) or getattr(callee, "attr", "")
        if isinstance(callee, ast.Name):
            used.calls.add(called)
        elif isinstance(callee, ast.Attribute):
            if isinstance(callee.value, ast.Call):
                used.invokes.update(roots(callee.value.func))
            if called not in READING:
                used.methods.update((owner, called) for owner in owners)
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        for keyword, argument in zip(
            [None] * len(node.args) + node.keywords, arguments, strict=True
        ):
            given, role = set(roots(argument)), keyword and keyword.arg
            used.passes.update((name, owner) for name in given for owner in owners)
            if role == "out" or (called in CHANGE_FIRST_ARGUMENT and argument is arguments[0]):
                used.changes |= given
            if isinstance(argument, ast.Name):
                used.invokes |= given
                takes_function = argument is arguments[-1 if called == "isinstance" else 0]
                if role in ("key", "dtype") or (called in CALL_THEIR_ARGUMENTS and takes_function):
                    used.calls |= given
        if isinstance(callee, ast.Name) or called not in CHANGING:
            used.invokes |= owners
        self.then(scope, callee, *arguments)

    def assign(self, node: ast.Assign | ast.AnnAssign | ast.NamedExpr, scope: Scope) -> None:
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        names = [name for target in targets for name in target_names(target)]
        self.alias(scope, names, node.value)
        for twin in targets if len(targets) > 1 else ():
            self.alias(scope, names, twin)
        holder = scope
        while isinstance(node, ast.NamedExpr) and holder.is_comprehension and holder.parent:
            holder = holder.parent
        self.then(holder, *targets)
        # The annotation of a local variable is never evaluated.
        self.then(scope, node.value, getattr(node, "annotation", None) if scope.in_order else None)

    def augment(self, node: ast.AugAssign, scope: Scope) -> None:
        if isinstance(node.target, ast.Name):
            self.name(ast.Name(node.target.id, ast.Load()), scope)
            scope.used.assigns.add(node.target.id)
            if isinstance(node.value, ast.List | ast.ListComp | ast.Dict | ast.Set):
                scope.used.changes.add(node.target.id)
        self.then(scope, node.value, node.target)

    def loop(self, node: ast.For | ast.AsyncFor, scope: Scope) -> None:
        self.alias(scope, target_names(node.target), node.iter)
        self.then(scope, node.iter, node.target, *node.body, *node.orelse)

    def comprehension(self, node: ast.ListComp | ast.DictComp, scope: Scope) -> None:
        inner = self.enter(Scope(scope, scope.deferred, is_comprehension=True))
        first, *others = node.generators
        results = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)
        self.alias(inner, target_names(first.target), first.iter)
        self.then(inner, first.target, *first.ifs, *others, *results)
        self.then(scope, first.iter)

    def function(self, node: Function | ast.Lambda, scope: Scope) -> None:
        given = node.args
        positional = [*given.posonlyargs, *given.args]
        everyone = [*positional, *given.kwonlyargs, *filter(None, (given.vararg, given.kwarg))]
        names = {one.arg for one in everyone}
        inner = self.enter(Scope(scope, deferred=True, parameters=names, stores=set(names)))
        self.effects.functions += 1
        for one, default in (
            *zip(positional[::-1], given.defaults[::-1], strict=False),
            *zip(given.kwonlyargs, given.kw_defaults, strict=True),
        ):
            self.alias(inner, [one.arg], default)
            self.alias(scope, [getattr(node, "name", "")], default)
        if isinstance(node, ast.Lambda):
            self.then(inner, node.body)
        else:
            self.then(inner, *node.body)
            self.definition(node, scope)
            self.then(scope, node.returns, *(one.annotation for one in everyone))
        self.then(scope, *given.defaults, *given.kw_defaults)

    def class_(self, node: ast.ClassDef, scope: Scope) -> None:
        self.definition(node, scope)
        self.then(self.enter(Scope(scope, scope.deferred, in_order=True)), *node.body)
        self.then(scope, *node.bases, *node.keywords)

    def definition(self, node: Function | ast.ClassDef, scope: Scope) -> None:
        decorations = (ast.Call(decorator, [], []) for decorator in node.decorator_list)
        self.then(scope, *decorations, ast.Name(node.name, ast.Store()))

    def import_(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        self.effects.imports.append(node)
        scope.stores.update(map(imported_name, node.names))

    def global_(self, node: ast.Global, scope: Scope) -> None:
        scope.declared.update(node.names)

    def capture(self, node: ast.AST, scope: Scope) -> None:
        scope.stores.update(filter(None, (vars(node).get("name"), vars(node).get("rest"))))
        self.then(scope, *ast.iter_child_nodes(node))

    def resolved(self) -> Effects:
        for scope in self.scopes:
            used, into = scope.used, self.effects.later if scope.deferred else self.effects.now
            reads = {name for name in used.reads if not scope.owner(name)}
            into.reads |= reads
            into.calls |= used.calls & reads
            into.invokes |= used.invokes & reads
            into.assigns |= scope.declared & scope.stores if scope.parent else used.assigns
            for name in used.changes:
                into.changes |= self.globals_behind(scope, name, changed=True)
            for name, method in used.methods:
                into.methods |= {(one, method) for one in self.globals_behind(scope, name, True)}
            for name, callee in used.passes:
                behind = self.globals_behind(scope, name, callee not in HARMLESS)
                into.passes |= {(one, callee) for one in behind}
        return self.effects

    def globals_behind(self, scope: Scope, name: str, changed: bool) -> set[str]:
        """The globals that `name` may stand for. Notes a parameter that may be `changed`."""
        found, seen, waiting = set(), {name}, [name]
        while waiting and len(seen) < 50:
            name = waiting.pop()
            owner = scope.owner(name)
            if owner is None:
                found.add(name)
            elif name in owner.parameters:
                self.effects.changes_arguments |= changed
                if name in owner.aliases.get(name, ()):  # A default, as in `table=table`.
                    found.add(name)
            fresh = (owner or self.scopes[0]).aliases.get(name, set()) - seen
            seen |= fresh
            waiting += fresh
        return found


_VISITS: dict[type, Any] = {
    kind: visit
    for visit, kinds in (
        (_Walk.name, [ast.Name]),
        (lambda *_: None, [ast.Constant]),
        (_Walk.part, [ast.Attribute, ast.Subscript]),
        (_Walk.call, [ast.Call]),
        (_Walk.assign, [ast.Assign, ast.AnnAssign, ast.NamedExpr]),
        (_Walk.augment, [ast.AugAssign]),
        (_Walk.loop, [ast.For, ast.AsyncFor]),
        (_Walk.comprehension, [ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp]),
        (_Walk.function, [ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda]),
        (_Walk.class_, [ast.ClassDef]),
        (_Walk.import_, [ast.Import, ast.ImportFrom]),
        (_Walk.global_, [ast.Global]),
        (_Walk.capture, [ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.MatchMapping]),
    )
    for kind in kinds
}
