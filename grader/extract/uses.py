"""This module finds the global names that a top-level statement reads and plainly changes."""

import ast
from collections import defaultdict
from dataclasses import dataclass, field

from grader.common.scopes import Scope, walk
from grader.extract.bindings import BUILTINS, Import

_CHANGING = frozenset({"append", "extend", "add", "update", "setdefault", "pop", "register"})
_LEAVE_ARGUMENTS = BUILTINS - {"setattr"}
_NOTHING_TO_NOTE = frozenset(
    {ast.Constant, ast.BinOp, ast.Compare, ast.Tuple, ast.If, ast.IfExp, ast.Return, ast.arg}
)
_CALL_THEIR_FIRST = frozenset({"map", "filter", "reduce", "defaultdict"})


@dataclass(eq=False, repr=False)
class Uses:
    """`Uses` records what one top-level statement does with global names."""

    # The names that it reads as it runs, and those that its functions read when they are called.
    now: set[str] = field(default_factory=set)
    later: set[str] = field(default_factory=set)
    # The numbers of arguments that each name is called with, where they can be counted.
    calls: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    # The names that it changes at once by a store, and by a call whose result is thrown away.
    sets: set[str] = field(default_factory=set)
    handles: set[str] = field(default_factory=set)
    changes_later: set[str] = field(default_factory=set)
    # All the names that it may bind, at once or through `global`.
    stores: set[str] = field(default_factory=set)
    imports: list[Import] = field(default_factory=list)
    functions: int = 0
    makes_calls: bool = False
    # Whether it sets an attribute of something other than `self`.
    patches: bool = False


@dataclass(eq=False, repr=False)
class _ScopeUses:
    """This records the names that one scope reads and changes, be they global or not."""

    reads: set[str] = field(default_factory=set)
    sets: set[str] = field(default_factory=set)
    handles: set[str] = field(default_factory=set)


def uses_of(statement: ast.stmt) -> Uses:
    """Work out which global names a top-level statement reads and changes."""
    uses = Uses()
    by_scope: dict[Scope, _ScopeUses] = defaultdict(_ScopeUses)
    for node, scope in walk(statement, Scope()):
        if type(node) is ast.Name:
            if type(node.ctx) is ast.Load:
                _note_read(node.id, scope, by_scope[scope])
        elif type(node) not in _NOTHING_TO_NOTE:
            _note(node, scope, by_scope[scope], uses)
    for scope, local in by_scope.items():
        rebound = scope.declared_global & scope.bound
        reads, sets, handles = (
            set(filter(scope.is_global, names))
            for names in (local.reads, local.sets | rebound, local.handles)
        )
        uses.stores |= rebound if scope.parent else scope.bound
        if scope.is_deferred:
            uses.later |= reads
            uses.changes_later |= sets | handles
        else:
            uses.now |= reads
            uses.sets |= sets
            uses.handles |= handles
    return uses


def _note_read(name: str, scope: Scope, local: _ScopeUses) -> None:
    if not (scope.binds_in_order and name in scope.bound):
        local.reads.add(name)


def _note(node: ast.AST, scope: Scope, local: _ScopeUses, uses: Uses) -> None:
    """Note what one node changes, imports or calls."""
    match node:
        case ast.Call():
            _note_call(node, scope, uses)
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
            local.sets.add(_root(node))
            uses.patches |= isinstance(node, ast.Attribute) and _root(node) != "self"
        case ast.Attribute(attr=method) if method in _CHANGING:
            local.handles.add(_root(node))
        case ast.Expr(ast.Call(ast.Attribute() as method)):
            local.handles.add(_root(method))
        case ast.Expr(ast.Call(ast.Name(name), arguments)) if name not in _LEAVE_ARGUMENTS:
            local.handles.update(map(_root, arguments))
        case ast.AugAssign(ast.Name(name)):
            _note_read(name, scope, local)
            local.sets.add(name)
        case ast.Import() | ast.ImportFrom():
            uses.imports.append(node)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda() | ast.ClassDef():
            uses.functions += not isinstance(node, ast.ClassDef)
            for decorator in getattr(node, "decorator_list", ()):
                _note_call(ast.Call(decorator, [], []), scope, uses)


def _note_call(call: ast.Call, scope: Scope, uses: Uses) -> None:
    """Note the function that is called, and any that it is handed to call, such as a `key`."""
    uses.makes_calls |= not scope.is_deferred
    handed = [keyword.value for keyword in call.keywords if keyword.arg in ("key", "dtype")]
    if isinstance(call.func, ast.Name):
        name, arguments = call.func.id, call.args
        is_countable = not call.keywords and ast.Starred not in map(type, arguments)
        uses.calls[name].update([len(arguments)] * is_countable)
        handed += arguments[:1] if name in _CALL_THEIR_FIRST else ()
        handed += arguments[1:] if name == "isinstance" else ()
    for function in handed:
        uses.calls.setdefault(getattr(function, "id", ""), set())


def _root(node: ast.AST) -> str:
    """Return `a` for `a.b[0].c`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return getattr(node, "id", "")
